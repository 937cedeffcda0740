"""Recognises calls of verifier itself in a shell line."""

from __future__ import annotations

from verifier.analysis.shell.model import UNKNOWN, Command, Unreadable
from verifier.analysis.shell.options import Arguments
from verifier.analysis.shell.parsing import parse


def verifier_arguments(command: Command) -> list[str]:
    """Return the arguments that the command gives to verifier, or an empty list if it runs another program."""
    words = command.arguments
    if command.remote:
        return []
    if command.program == "verifier":
        return words
    if command.program.startswith("python") or UNKNOWN in command.program:
        for at, word in enumerate(words):
            if word == "-mverifier" or (word == "verifier" and words[at - 1 : at] == ["-m"]):
                return words[at + 1 :]
    return []


def is_try(command: Command) -> bool:
    arguments = Arguments(verifier_arguments(command), "-C")
    return arguments.operands[:1] == ["try"] and not arguments.has("--help", "-h")


def asks_for_try(line: str) -> bool:
    if "try" not in line:
        return False
    try:
        return any(map(is_try, parse(line)))
    except Unreadable:
        return "verifier try" in line
