"""Reads the ways in which a user of Claude Code denies an agent the shell, or some commands."""

import os
from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from verifier.hosts.claude_code.sandbox import sandbox_of, unreadable_paths
from verifier.hosts.claude_code.session_settings import SessionSettings
from verifier.hosts.commands import is_ours
from verifier.hosts.processes import last_value, option_values
from verifier.hosts.rows import string, table
from verifier.hosts.tails import last_row_anywhere
from verifier.hosts.tool_rules import command_patterns, may_run_code, parse_rule, split_rules
from verifier.model.contract import MAIN
from verifier.model.permissions import EVERY_COMMAND, Permissions, Sandbox
from verifier.model.project import Project
from verifier.model.run import RunRecord
from verifier.store.files import read_bytes
from verifier.store.user_files import as_object

_SHELL = "Bash"
_ASKING_MODES = ("default", "acceptEdits")
_HEADLESS_OPTIONS = ("--print", "-p", "--input-format", "--allowedTools", "--allowed-tools", "--sdk-cwd")
_UNSEEN_SANDBOX = (
    "Its rules are in no settings file or option that a hook can read. Put `sandbox` in a settings file as well"
)


def permissions(project: Project, run: RunRecord, environment: Mapping[str, str]) -> Permissions:
    settings = SessionSettings(project.root, run.host_pid, environment)
    sandbox = sandbox_of(settings, run)
    denied = _denied_by_rules(settings)
    setting = _tool_list(settings) or _definition(settings, project, run)
    unapproved = None
    if not sandbox:  # In its sandbox, the host runs commands unasked.
        unapproved = _unasked_mode(settings, run)
    # A subagent's transcript also shows what plugins, an SDK's `agents` and an organisation's server have set.
    if run.agent_type != MAIN and run.transcript != run.main_transcript:
        setting = setting or _offered_tools(run)
        if not sandbox and last_row_anywhere(run.transcript, b'"attachment":{"type":"sandbox_instructions"'):
            sandbox = Sandbox(host="claude_code", problem=_UNSEEN_SANDBOX)
    if setting:
        denied.setdefault(EVERY_COMMAND, setting)
    sandbox_json = sandbox.to_json() if sandbox else None
    unreadable = unreadable_paths(settings, run)
    return Permissions(denied=denied, unapproved=unapproved, sandbox=sandbox_json, unreadable=unreadable)


def _denied_by_rules(settings: SessionSettings) -> dict[str, str]:
    denied: dict[str, str] = {}
    for source in settings.sources:
        where = f"permissions.deny of {source.name}"
        if source.name == "--disallowedTools":
            where = source.name
        for rule in source.texts("permissions.deny"):
            tool, argument = parse_rule(rule)
            if not fnmatchcase(_SHELL, tool):
                continue
            patterns = [EVERY_COMMAND]
            if argument is not None:
                patterns = command_patterns(argument)
            for pattern in patterns:
                denied.setdefault(pattern, f"`{rule}` in {where}")
    return denied


def _tool_list(settings: SessionSettings) -> str | None:
    listed = option_values(settings.arguments, "--tools")
    tools = split_rules(listed or ())
    if "--restricted" in settings.arguments and _SHELL not in tools:
        return "--restricted"
    if listed is not None and _SHELL not in tools and "default" not in tools:
        return "--tools"
    return None


def _definition(settings: SessionSettings, project: Project, run: RunRecord) -> str | None:
    name = run.agent_type
    if name == MAIN:
        name = string(settings.get("agent"))
    if not name:
        return None
    from verifier.hosts.claude_code.agent_files import definition_of, definitions

    if given := last_value(settings.arguments, "--agents"):
        data: bytes | None = os.fsencode(given)
        if not given.lstrip().startswith("{"):
            data = read_bytes(os.path.join(settings.start, given))
        if fields := table(as_object(data or b"{}", "--agents").get(name)):
            key = definition_of(Path(), fields).key_against_shell
            return f"`{key}` of {name} in --agents" if key else None
    for root in dict.fromkeys([settings.start, project.root]):
        if agent := definitions(Path(root), settings.environment)[0].get(name):
            key = agent.key_against_shell
            return f"`{key}` in {agent.file}" if key else None
    return None


def _unasked_mode(settings: SessionSettings, run: RunRecord) -> str | None:
    """Return why no command can be approved, if so. Where nobody is asked, what no rule allows is denied."""
    if "--dangerously-skip-permissions" in settings.arguments:
        return None
    for source in settings.sources:
        for tool, command in map(parse_rule, source.texts("permissions.allow")):
            if tool == _SHELL and may_run_code(command):
                return None
    mode = run.permission_mode or settings.get("permissions.defaultMode")
    if mode == "dontAsk":
        return f"the permission mode dontAsk, with no rule that allows {_SHELL},"
    if mode in _ASKING_MODES and _is_headless(settings) and not _has_approver(settings):
        return f"a headless session, with no rule that allows {_SHELL},"
    return None


def _is_headless(settings: SessionSettings) -> bool:
    # Only the command line shows what is allowed, so without it nothing is concluded.
    has_options = option_values(settings.arguments, *_HEADLESS_OPTIONS) is not None
    return has_options and settings.environment.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")


def _has_approver(settings: SessionSettings) -> bool:
    """Return whether a program or a hook of the user's may approve a call."""
    if option_values(settings.arguments, "--permission-prompt-tool") is not None:
        return True
    for source in settings.sources:
        for event in ("PreToolUse", "PermissionRequest"):
            for group in source.items(f"hooks.{event}"):
                if not all(map(is_ours, table(group).get("hooks", ()))):
                    return True
    return False


def _offered_tools(run: RunRecord) -> str | None:
    tools = table(last_row_anywhere(run.transcript, b'{"type":"api-request-shape"').get("shape")).get("tools")
    if not isinstance(tools, list) or not tools or any(table(tool).get("name") == _SHELL for tool in tools):
        return None
    return f"the list of tools that Claude Code gave {run.agent_type}"
