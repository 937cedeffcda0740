"""Builds a first line for a shell command, which does what no hook of Codex can.

A hook is not told whether a command has a terminal. It sees nothing that `write_stdin` types, and of the output only
the last chunk. The line holds nothing but plain commands, or Codex would stop applying the user's own prefix rules.
"""

from __future__ import annotations

import os
import sys

from verifier.store.files import encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.model.policy import Hiding

# Without a terminal, Codex closes the command's input.
_NO_TERMINAL = (
    "test -t 0 && echo 'verifier: not run, since the contract cannot be applied to a terminal. Run it without tty."
    " Make each command a call of its own, and give a program its input as arguments or in a pipe.' && exit 126"
)
# Codex applies a command of just this form itself, and starts no shell.
_PATCH = r"""(?:cd [\w./-]+ && )?apply_patch <<\s?(['"])(\w+)\1\n(?:(?!\2\n).*\n)*\2"""
_LAUNCH = "import sys; sys.path.append(sys.argv.pop(1)); from verifier.policy.streaming import main; main()"
_HAND_OVER = """eval 'exec "$@" "$0" "${BASH_EXECUTION_STRING-}${ZSH_EXECUTION_STRING-}"'"""


def guarded(command: str, hiding: Hiding | None) -> str:
    if "apply_patch" in command and _is_only_a_patch(command):
        return command
    if hiding is None:
        return f"{_NO_TERMINAL}\n{command}"
    import shlex

    import verifier

    packages = os.path.dirname(os.path.dirname(verifier.__file__))
    rules = encode(hiding).decode().replace("'", "\\u0027")
    program = shlex.join([sys.executable, "-EPB", "-c", _LAUNCH, packages, rules])
    return f"{_NO_TERMINAL}; set -- {program}; {_HAND_OVER}\n{command}"


def _is_only_a_patch(command: str) -> bool:
    import re

    return bool(re.fullmatch(_PATCH, command.strip()))


def unguarded(command: str) -> str:
    """Return the command as the agent wrote it."""
    if command.startswith(_NO_TERMINAL):
        return command.partition("\n")[2]
    return command
