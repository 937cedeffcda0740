"""Keeps our hooks in a file of their own under `.github/hooks/`."""

import os
from pathlib import Path

from verifier.errors import ConfigError
from verifier.hosts import commands, json_files
from verifier.hosts.copilot.events import KINDS
from verifier.model.aliases import Json
from verifier.model.limits import HOOK_TIMEOUT
from verifier.model.project import Project
from verifier.store.folders import prepare
from verifier.store.installation import write_launcher

FILE = ".github/hooks/verifier.json"
HOW_TO_TRUST = "Start `copilot` here and trust the folder for future sessions. With --prompt, pass --trust-folder."
# Copilot's cloud agent runs this file too. It keeps no session log, and has nobody to ask.
_ONLY_IN_THE_CLI = '[ -n "${COPILOT_PROJECT_DIR-}" ] && [ -z "${COPILOT_AGENT_PROMPT-}" ] || exit 0; '
# When verifier is gone, it is said at these events.
_TELLING_EVENTS = {"sessionStart": "", "postToolUse": '"toolName": ?"(task|read_agent)"'}


def entries(*, fail_closed: bool = False) -> dict[str, Json]:
    return {event: _entry(event, fails_closed=fail_closed and event == "preToolUse") for event in KINDS}


def hooks_in(root: Path) -> dict[str, list[Json]]:
    found = {event: list(filter(_is_ours, hooks)) for event, hooks in _read(root / FILE).get("hooks", {}).items()}
    return {event: hooks for event, hooks in found.items() if hooks}


def fails_closed(hooks: dict[str, list[Json]]) -> bool:
    return hooks.get("preToolUse") == [_entry("preToolUse", fails_closed=True)]


def install(project: Project, *, mcp: bool, fail_closed: bool | None) -> list[str]:
    root = Path(project.root)
    earlier = hooks_in(root)
    if fail_closed is None:
        fail_closed = fails_closed(earlier)
    wanted = entries(fail_closed=fail_closed)
    prepare(project)
    write_launcher(project)
    with json_files.editing(root / FILE, _read) as content:
        content["version"] = 1
        hooks = content.setdefault("hooks", {})
        for event, hook in wanted.items():
            if earlier.get(event) != [hook]:
                theirs = [entry for entry in hooks.get(event, []) if not _is_ours(entry)]
                hooks[event] = [*theirs, hook]
    done = [f"Registered the hooks in {os.path.relpath(root / FILE)}. Copilot CLI runs them only in a trusted folder"]
    if mcp:
        done.append("To give Copilot CLI the MCP server, add the command `verifier mcp` with its /mcp")
    return done


def uninstall(project: Project) -> list[str]:
    root = Path(project.root)
    if not hooks_in(root):
        return []
    with json_files.editing(root / FILE, _read) as content:
        theirs = {event: [hook for hook in hooks if not _is_ours(hook)] for event, hooks in content["hooks"].items()}
        content["hooks"] = {event: hooks for event, hooks in theirs.items() if hooks}
        if not content["hooks"]:
            content.clear()
    return [FILE]


def _read(path: Path) -> Json:
    content = json_files.read(path)
    for event in (hooks := json_files.require(path, content, "hooks", dict)):
        json_files.require(path, hooks, event, list)
    if content.get("version", 1) != 1:
        raise ConfigError(f"{path}: version must be 1")
    return content


def _is_ours(hook: object) -> bool:
    return commands.is_ours(hook, "bash")


def _entry(event: str, *, fails_closed: bool) -> Json:
    if_missing = "exit 1" if fails_closed else "exit 0"
    if event in _TELLING_EVENTS:
        if_missing = commands.tell_of_absence(event, _TELLING_EVENTS[event], in_claude_format=False)
    script = _ONLY_IN_THE_CLI + commands.portable("copilot", event, "COPILOT_PROJECT_DIR", if_missing=if_missing)
    if event == "preToolUse" and not fails_closed:
        # Any other status would deny the call.
        script = f"trap 'exit 0' EXIT; {script}"
    return {"type": "command", "bash": commands.in_posix_shell(script), "timeoutSec": HOOK_TIMEOUT}
