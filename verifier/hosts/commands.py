"""Builds the hook command that holds no path of this machine, and so can be committed and never needs an edit."""

import json
import shlex

from verifier.model.project import STATE_NAME
from verifier.store.installation import LAUNCHER

MARK = " # subagent-verifier"
"""This ends each of our commands, which tells them from the user's."""
_HOW_TO_INSTALL = (
    "This project checks its subagents with verifier, which is not installed here, so they are NOT being verified. "
    "Install it with: pipx install PATH (a checkout or the git URL of subagent-verifier), and run: verifier init"
)
_UNVERIFIED = (
    "verifier is off, because it is not installed here. No subagent is being checked, so treat what each one says as "
    "unverified, and tell the user."
)
# $s is `state_folder` of $p.
FIND_STATE = "s=${VERIFIER_HOME:-${XDG_STATE_HOME:-${HOME-}/.local/state}/verifier}/projects$p/" + STATE_NAME
LOOK = f'[ -r "$s/{LAUNCHER}" ] && . "$s/{LAUNCHER}"; v=$p/.venv/bin/verifier; [ -x "$v" ] && break'
RUN = '{ "$v" hook "$@" || exit 1; exit; }'


def search(start: str, look: str = LOOK) -> str:
    """Return shell code that runs `look` in each folder `$p` up from that in the variable `start`.

    It visits the folders that `session_root` does.
    """
    next_folder = (
        'if [ -e "$p/.git" ]; then g=; [ -f "$p/.git" ] && read -r _ g <"$p/.git"; m=${g%/.git/worktrees/*}; '
        '[ "$m" != "$g" ] && [ -d "$m/.git" ] && p=$m${PWD#"$p"} || p=; '
        'else p=${p%/*}; [ -k "$p" ] && p=; fi'
    )
    begin = f'cd -P -- "${start}" 2>/dev/null; p=$PWD; v='
    return f'{begin}; while [ "$p" != "${{p#/}}" ]; do {FIND_STATE}; {look}; {next_folder}; done'


def fall_back(run: str = RUN) -> str:
    return f'[ -x "$v" ] || v=verifier; command -v "$v" >/dev/null && {run}'


def portable(host: str, role: str, start: str, *, if_missing: str) -> str:
    return f"set -- shared {role} {host}; {search(start)}; {fall_back()}; {if_missing}"


def tell_of_absence(event: str, pattern: str = "", *, in_claude_format: bool = True) -> str:
    """Return shell code that tells the person and the parent that verifier is gone, and ends the hook.

    With `pattern`, it does so only for an event that matches.
    """
    lines: list[object] = [{"type": "progress", "message": _HOW_TO_INSTALL}, {"additionalContext": _UNVERIFIED}]
    if in_claude_format:
        context = {"hookEventName": event, "additionalContext": _UNVERIFIED}
        lines = [{"systemMessage": _HOW_TO_INSTALL, "hookSpecificOutput": context}]
    tell = "".join(f"echo {shlex.quote(json.dumps(line))}; " for line in lines) + "exit 0"
    if not pattern:
        return tell
    return f"if grep -Eq {shlex.quote(pattern)}; then {tell}; fi"


def in_posix_shell(script: str) -> str:
    """Wrap the script for /bin/sh, since a host may use bash, which is slower, or a user's shell of another kind."""
    return f"exec /bin/sh -c {shlex.quote(script)}{MARK}"


def is_ours(hook: object, key: str = "command") -> bool:
    return isinstance(hook, dict) and str(hook.get(key)).endswith(MARK)
