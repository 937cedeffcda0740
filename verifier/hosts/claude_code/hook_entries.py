"""Builds the hooks as they stand in the host's settings."""

import shlex
import sys
from pathlib import Path
from typing import Any, Literal

from verifier.hosts.claude_code.events import KINDS
from verifier.hosts.commands import LOOK, MARK, RUN, fall_back, search, tell_of_absence
from verifier.model.limits import HOOK_TIMEOUT
from verifier.model.project import SETTINGS
from verifier.store.installation import GATE, PACKAGE

Registration = Literal["local", "shared", "plugin"]

BLOCK = '{ echo "verifier could not run, so this call is blocked. Run: verifier doctor" >&2; exit 2; }'

# Copilot CLI and Cursor run the hooks in these settings too, with payloads of their own. Copilot denies a tool if a
# hook fails, and Cursor if it prints no JSON.
_ONLY_HERE = """[ -z "${COPILOT_PROJECT_DIR-}${CURSOR_PROJECT_DIR-}" ] || { echo '{}'; exit 0; }; """

# When verifier is gone, it is said at these events: a session starts, or an agent's result reaches its parent.
_TELLING_EVENTS = {"SessionStart": "", "PostToolUse": '"agentId"', "UserPromptSubmit": "<task-notification>"}

# gate.sh lets most events of these roles go without starting Python.
_ROLES = {
    "PreToolUse": "tool",
    "PostToolUse": "tool",
    "PostToolUseFailure": "tool",
    "UserPromptSubmit": "prompt",
    "Stop": "end",
    "SessionEnd": "end",
    "SessionStart": "start",
    "SubagentStart": "start",
}
_STATUS = {
    "SubagentStop": "Verifying the subagent's work",
    "TaskCompleted": "Verifying the task",
    "TeammateIdle": "Verifying the teammate's work",
}


def entries(registration: Registration, *, fail_closed: bool = False) -> dict[str, list[dict[str, Any]]]:
    """Return the value of `hooks` in a settings file."""
    groups = {}
    for event in KINDS:
        hooks = [_entry(registration, _ROLES.get(event, "event"), event)]
        if event in _STATUS:
            hooks[0]["statusMessage"] = _STATUS[event]
        if event == "PreToolUse" and fail_closed:
            hooks[0] |= {"onFailure": "block", "command": _failing_closed(hooks[0]["command"])}
        if event == "UserPromptSubmit":
            hooks.append(_entry(registration, "rewake") | {"asyncRewake": True})
        groups[event] = [{"hooks": hooks}]
    return groups


def _failing_closed(command: str) -> str:
    """Return the command made to exit with status 2 if it fails.

    That blocks on older hosts, which ignore `onFailure`.
    """
    # A portable hook that finds no verifier keeps quiet, unless its failure is to block the call.
    loud = command.replace(f"exit 0{MARK}", "exit 1").removesuffix(MARK)
    return f"({loud}) || {BLOCK}{MARK}"


def _entry(registration: Registration, role: str, event: str = "") -> dict[str, Any]:
    steps = _absolute(role) if registration == "local" else _portable(registration, role)
    # Each of those ends the hook if it finds verifier.
    if event in _TELLING_EVENTS:
        steps.append(tell_of_absence(event, _TELLING_EVENTS[event]))
    if registration == "local" and role != "rewake":
        steps.append('echo "verifier is off: it is no longer in $2. Install it, and run: verifier init" >&2; exit 1')
    else:
        steps.append("exit 0")
    return {"type": "command", "command": _ONLY_HERE + "; ".join(steps) + MARK, "timeout": HOOK_TIMEOUT}


def _absolute(role: str) -> list[str]:
    # A shell exits 2, the host's "block", when it cannot read a script. So the script is tested first.
    arguments = shlex.join([sys.executable, str(Path(PACKAGE).parent), "local", role])
    return [f"set -- {arguments}", f'[ -x "$1" ] && [ -r "$2/{GATE}" ] && . "$2/{GATE}"']


def _portable(registration: Registration, role: str) -> list[str]:
    # Only the rewake hook may exit 2.
    run = 'exec "$v" hook "$@"' if role == "rewake" else RUN
    look, steps = LOOK, [f"set -- {registration} {role}"]
    if registration == "plugin":  # It is on in every project, and some keep other things in contracts/.
        has_contract = """[ -d "$p/contracts" ] && grep -qs '"agents"' "$p"/contracts/*.json"""
        had_contract = '[ -e "$s/contracts.json" ]'
        look = f'if [ -e "$p/{SETTINGS}" ] || {had_contract} || {{ {has_contract}; }}; then {look}; fi'
    steps.append(search("CLAUDE_PROJECT_DIR", look))
    if registration == "plugin":
        steps.append('[ -n "$v" ] || exit 0')
    return [*steps, fall_back(run)]
