"""Puts a question to a model through `claude --print`."""

import importlib.util
import json
import os
import shlex
from collections.abc import Mapping
from pathlib import Path

from verifier.hosts.asking import PREFACE, failure_of, printed_rows, program_on_path, running_program
from verifier.hosts.claude_code.agents import user_config_folder
from verifier.hosts.claude_code.session_settings import SessionSettings, SettingsSource
from verifier.hosts.rows import string, table
from verifier.model.aliases import Json
from verifier.model.asking import ModelCall, NoReply, Question, Usage
from verifier.model.diagnosis import Diagnosis

_PROGRAM = r"/(claude(\.exe)?|claude/versions/[^/]+|claude-(code|agent-sdk)/cli\.js)$"
_CENT = 0.01
_OPTIONS = (
    "--print",
    # The shape of `json` depends on the user's `verbose` setting.
    "--output-format=stream-json",
    "--verbose",
    "--no-session-persistence",
    "--safe-mode",
    "--strict-mcp-config",
    "--disable-slash-commands",
    # This drops every settings file, since a rule or an added folder in the user's own would open the rest of the disk.
    "--restricted",
    "--tools=Read,Grep,Glob",
    "--permission-mode=dontAsk",
)
_SWITCHES = {
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # or `@path` in the prompt attaches that file
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS": "1",  # or it is shown the status of a repository around the folder
    "CLAUDE_CODE_MAX_RETRIES": "2",
}
_OF_THE_OUTER_SESSION = (
    "CLAUDECODE",
    "CLAUDE_PID",
    "CLAUDE_PROJECT_DIR",
    "CLAUDE_ENV_FILE",
    "CLAUDE_PLUGIN_",
    "CLAUDE_CODE_CHILD_",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_MESSAGING_",
    "CLAUDE_CODE_RETRY_WATCHDOG",
    "CLAUDE_CODE_SDK_",
    "CLAUDE_CODE_SESSION_ATTENDED",
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_CODE_SSE_PORT",
)
_LOGIN_COMMANDS = ("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "proxyAuthHelper")
_KEPT_SETTINGS = (*_LOGIN_COMMANDS, "forceLoginMethod", "forceLoginOrgUUID", "model", "modelOverrides")


def find_program(environment: Mapping[str, str], host_pid: int | None) -> list[str]:
    return running_program(host_pid, _PROGRAM) or program_on_path("claude", environment) or bundled_program()


def bundled_program() -> list[str]:
    sdk = importlib.util.find_spec("claude_agent_sdk")  # importing it takes over a second
    if sdk and sdk.origin and (binary := Path(sdk.origin).with_name("_bundled") / "claude").is_file():
        return [str(binary)]
    return []


def prepare(question: Question, environment: Mapping[str, str], host_pid: int | None, scratch: Path) -> ModelCall:
    folder = Path(question.folder).resolve()
    session = SessionSettings(environment.get("CLAUDE_PROJECT_DIR") or str(scratch), host_pid, environment)
    sources = [source for source in session.sources if not Path(source.name).is_relative_to(folder)]
    settings = scratch / "settings.json"
    home = os.path.realpath(environment.get("HOME") or Path.home())
    permissions = {"deny": _denied_reads(sources, session.start, home, folder)}
    content = _kept_settings(sources, session.start) | {"permissions": permissions}
    settings.write_text(json.dumps(content), encoding="utf-8")
    arguments = [*_OPTIONS, f"--settings={settings}", f"--json-schema={json.dumps(question.schema)}"]
    arguments.append(f"--max-budget-usd={question.max_cost}")
    if question.model:
        arguments.append(f"--model={question.model}")
    variables = _variables(sources, environment) | _SWITCHES | {"CLAUDE_CODE_TMPDIR": str(scratch)}
    return ModelCall(arguments, folder, variables, PREFACE + question.prompt)


def _kept_settings(sources: list[SettingsSource], start: str) -> Json:
    """Return the settings that choose the login and the model."""
    kept: Json = {}
    for source in reversed(sources):
        kept |= {key: source.content[key] for key in _KEPT_SETTINGS if key in source.content}
    for key in kept.keys() & _LOGIN_COMMANDS:
        # A relative path must not name a script in the folder that the model is shown.
        kept[key] = f"cd {shlex.quote(start)} && {kept[key]}"
    return kept


def _denied_reads(sources: list[SettingsSource], start: str, home: str, folder: Path) -> list[str]:
    """Return the rules that keep files from the session's model, with the folder in the project's place."""
    rules = []
    for source in sources:
        for rule in source.texts("permissions.deny"):
            if rule.startswith("Read(/") and not rule.startswith("Read(//"):
                rule = rule.replace("Read(", f"Read(/{source.base}", 1)
            rule = rule.replace("Read(~/", f"Read(/{home}/", 1)
            if rule.partition("(")[0] == "Read":
                rules.append(rule.replace(f"Read(/{start}/", f"Read(/{folder}/", 1))
    return rules


def _variables(sources: list[SettingsSource], environment: Mapping[str, str]) -> dict[str, str]:
    own: dict[str, str] = {}
    for source in sources:
        if source.scope == "user":
            own = {name: str(value) for name, value in table(source.get("env")).items()}
    variables = {**environment, **own}
    if "CLAUDE_PROJECT_DIR" in environment:
        # A hook's environment has the variables of all settings already, in their order, except for a login's token.
        variables |= environment
    return {name: value for name, value in variables.items() if not name.startswith(_OF_THE_OUTER_SESSION)}


def diagnose_login(environment: Mapping[str, str]) -> Diagnosis | None:
    has_key = environment.get("ANTHROPIC_API_KEY") or environment.get("ANTHROPIC_AUTH_TOKEN")
    has_stored_login = os.path.exists(f"{user_config_folder(environment)}/.credentials.json")
    if has_key or has_stored_login or not environment.get("CLAUDE_CODE_OAUTH_TOKEN"):
        return None
    message = "Claude Code keeps CLAUDE_CODE_OAUTH_TOKEN from its hooks. With no other login, no model can be asked."
    return Diagnosis("warned", message, "Run `claude auth login`, or set ANTHROPIC_API_KEY.")


def read_answer(question: Question, output: str) -> tuple[str, Usage]:
    results = printed_rows(output, "result")
    if not results:
        raise NoReply(failure_of("claude", output))
    result = results[-1]
    costs = {name: table(used).get("costUSD", 0) for name, used in table(result.get("modelUsage")).items()}
    usage = Usage(max(costs, key=costs.__getitem__, default=None), result.get("total_cost_usd"))
    said = string(result.get("result"))
    if result.get("structured_output") is not None:
        return json.dumps(result["structured_output"]), usage
    if result.get("subtype") == "error_max_budget_usd":
        budget = f"{question.max_cost:.2f}" if question.max_cost >= _CENT else f"{question.max_cost:g}"
        raise NoReply(f"over its budget of ${budget}", usage)
    if not result.get("is_error"):
        return said, usage
    if said.startswith("Not logged in"):
        raise NoReply("claude is not logged in", usage)
    raise NoReply(failure_of("claude", said or " ".join(map(str, result.get("errors", ())))), usage)
