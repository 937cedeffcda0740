"""Reads the ways in which a user of Copilot CLI denies an agent the shell or some commands, or turns its sandbox on."""

from collections.abc import Mapping
from pathlib import Path

from verifier.hosts.copilot.agents import user_config_folder
from verifier.hosts.processes import arguments_of, last_value, option_values
from verifier.hosts.rows import table
from verifier.hosts.tool_rules import command_patterns, may_run_code, parse_rule, split_rules
from verifier.model.contract import MAIN
from verifier.model.permissions import EVERY_COMMAND, Permissions, Sandbox, prefix_patterns
from verifier.model.project import Project
from verifier.model.run import RunRecord
from verifier.store.files import read_bytes
from verifier.store.user_files import as_commented_object

_NO_TOOL = "Copilot CLI has no command that runs a program in its sandbox"
_SHELL_NAMES = {"bash", "builtin:bash", "builtin:*", "*"}


def permissions(project: Project, run: RunRecord, environment: Mapping[str, str]) -> Permissions:
    arguments = arguments_of(run.host_pid)
    denied = _denied_by_rules(arguments)
    name: str | None = run.agent_type
    if name == MAIN:
        name = last_value(arguments, "--agent")
    if setting := _tool_list(arguments) or _definition(Path(project.root), name, environment):
        denied.setdefault(EVERY_COMMAND, setting)
    if _has_sandbox(arguments, environment):
        return Permissions(denied=denied, sandbox=Sandbox(host="copilot", problem=_NO_TOOL).to_json())
    return Permissions(denied=denied, unapproved=_unasked(arguments, environment))


def _denied_by_rules(arguments: list[str]) -> dict[str, str]:
    denied: dict[str, str] = {}
    for rule in split_rules(option_values(arguments, "--deny-tool") or ()):
        tool, command = parse_rule(rule)
        if tool != "shell":
            continue
        if not command:
            patterns = [EVERY_COMMAND]
        elif command.endswith(":*"):
            patterns = command_patterns(command)
        elif "*" not in command:
            patterns = prefix_patterns(command)
        else:  # The host takes any other star as text.
            continue
        denied |= dict.fromkeys(patterns, f"`{rule}` in --deny-tool")
    return denied


def _tool_list(arguments: list[str]) -> str | None:
    if _SHELL_NAMES.intersection(split_rules(option_values(arguments, "--excluded-tools") or ())):
        return "--excluded-tools"
    available = option_values(arguments, "--available-tools")
    if available and _SHELL_NAMES.isdisjoint(split_rules(available)):
        return "--available-tools"
    return None


def _unasked(arguments: list[str], environment: Mapping[str, str]) -> str | None:
    """Return why no command can be approved, if so.

    With `--prompt` nobody is asked, so what is not allowed is denied.
    """
    if option_values(arguments, "-p", "--prompt") is None or environment.get("COPILOT_ALLOW_ALL"):
        return None
    if option_values(arguments, "--allow-all-tools", "--allow-all", "--yolo") is not None:
        return None
    rules = map(parse_rule, split_rules(option_values(arguments, "--allow-tool") or ()))
    if any(tool == "shell" and may_run_code(command) for tool, command in rules):
        return None
    return "--prompt, with no option that allows `shell`,"


def _definition(root: Path, name: str | None, environment: Mapping[str, str]) -> str | None:
    if not name:
        return None
    from verifier.hosts.copilot.roles import lacks_shell

    if lacks_shell(root, name, environment):
        return f"`tools` in the definition of {name}"
    return None


def _has_sandbox(arguments: list[str], environment: Mapping[str, str]) -> bool:
    if "--sandbox" in arguments or "--no-sandbox" in arguments:
        return "--sandbox" in arguments
    path = f"{user_config_folder(environment)}/settings.json"
    data = read_bytes(path) or b""
    if b'"sandbox"' not in data:
        return False
    return table(as_commented_object(data, path).get("sandbox")).get("enabled") is True
