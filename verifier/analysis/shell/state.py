"""Tracks what a shell remembers from one command to the next."""

from __future__ import annotations

from verifier.analysis.shell.model import UNKNOWN, Command, joined
from verifier.analysis.shell.options import Arguments

_PUSH_THEN_POP = ("pushd", "popd")
_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"


class Assignments:
    """Counts the assignments to each variable in a whole line."""

    def __init__(self, line: str) -> None:
        self._asks_folder = "pwd" in line.lower()
        self._counts: dict[str, int] = {}
        for before in line.split("=")[:-1]:
            before = before.removesuffix("+")
            name = before[len(before.rstrip(_NAME_CHARACTERS)) :]
            self._counts[name] = self._counts.get(name, 0) + 1

    def has_known_value(self, name: str, value: str) -> bool:
        if value.startswith(".") and self._asks_folder:  # `$PWD` is read as ".", which a later `cd` makes untrue.
            return False
        # With two assignments, the value would depend on which branches run.
        return self._counts.get(name) == 1


class Shell:
    def __init__(self, home: str, folder: str = ".", *, remote: bool = False) -> None:
        self.folder = folder
        self._last_move = ("", UNKNOWN, UNKNOWN)
        self.fallbacks: dict[str, str] = {}
        """This maps the target of a conditional `cd` to the folder that applies if the condition failed."""
        self.remote = remote
        self.variables = {"HOME": home, "PWD": "."}
        self.flags: frozenset[str] = frozenset()
        """These are the options that are set, such as `errexit` and `pipefail`."""
        self.tested = 0
        """This counts the `&&`, `||` and `!` that test what runs now. `set -e` has no effect under them."""
        self.may_have_exited = False
        """This is True once the shell may have exited with status 0."""

    def apply(self, command: Command, assignments: Assignments) -> None:
        program, words = command.program, command.arguments
        if program in ("", "export", "local", "declare", "readonly"):
            for name, _, value in (assignment.partition("=") for assignment in command.assignments):
                self.variables[name] = value if assignments.has_known_value(name, value) else UNKNOWN
        elif program in ("read", "unset", "mapfile", "getopts"):
            self.variables |= dict.fromkeys(words, UNKNOWN)
        elif program in ("cd", "pushd", "popd"):
            last_program, origin, destination = self._last_move
            if program == "cd":
                default_target = self.variables["HOME"]
                undoes_move = words == ["-"]
            else:
                default_target = "-"
                undoes_move = (last_program, program) == _PUSH_THEN_POP
            target = next(iter(Arguments(words).operands), default_target)
            # If the last move was in a subshell or a branch, the shell is not at its destination.
            if target != "-":
                folder = joined(self.folder, target)
            elif undoes_move and destination == self.folder:
                folder = origin
            else:
                folder = UNKNOWN
            self._last_move, self.folder = (program, self.folder, folder), folder
            self.fallbacks = {}
        elif program == "set":
            self.set_flags(Arguments(words, "-o"))
            if any(word.startswith("+") and word != "+x" for word in words):
                self.flags = frozenset()
        elif program in ("exit", "return"):
            self.may_have_exited |= words in ([], ["0"]) or UNKNOWN in words
        elif program == "exec":
            self.may_have_exited |= bool(words)
        elif program == "trap":
            self.may_have_exited |= "exit" in " ".join(words)

    def set_flags(self, arguments: Arguments) -> None:
        self.flags |= set(arguments.values("-o"))
        if arguments.has("-e"):
            self.flags |= {"errexit"}

    def merge(self, folder: str, flags: frozenset[str]) -> None:
        """After something that may not have run, keep only what holds either way."""
        if folder != self.folder:
            self.folder = UNKNOWN
        self.flags &= flags
