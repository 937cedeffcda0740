"""Finds when an agent last did something whose effect may be out of sight. No run that began earlier may judge it.

The tree, the ignored files and the packages are compared apart, so a call that changes only those is harmless.
"""

from collections.abc import Callable

from verifier.analysis.attribution.programs import git_action
from verifier.analysis.attribution.writing_calls import WritingCall
from verifier.analysis.shell.effects import only_reads
from verifier.analysis.shell.model import Command
from verifier.analysis.shell.own_commands import asks_for_try
from verifier.model.tool_call import ToolCall
from verifier.runners.commands import runs_tests
from verifier.runners.linters import is_routine

_HARMLESS = ("read", "fetch", "hand-back")
_EDITORS = {"sed", "echo", "printf", "cat", "cp", "tee"}
_GIT_ROUTINE = ("add", "commit", "push", "stash", "restore", "checkout")

IsSeen = Callable[[str], bool]
"""This tells whether the snapshot has the file at an absolute path."""


def last_write(calls: list[ToolCall], root: str, is_seen: IsSeen, *, or_repair: bool = False) -> float:
    """With `or_repair`, count also the calls after which a failure may be gone, though a pass would still hold."""
    # Newest first, so that few shell lines are parsed.
    for call in sorted(calls, key=_done_at, reverse=True):
        writer = WritingCall(call, root)
        if not _is_harmless(writer, is_seen) or (or_repair and _may_repair(writer)):
            return _done_at(call)
    return 0


def _is_harmless(writer: WritingCall, is_seen: IsSeen) -> bool:
    if writer.call.kind == "write":
        return bool(writer.places_written) and all(map(is_seen, writer.places_written))
    if writer.call.kind != "shell":
        return writer.call.kind in _HARMLESS
    acting = [command for command in writer.commands if not only_reads(command)]
    if not acting:
        return True
    if writer.leaves_a_process or any(command.remote for command in acting):
        return False
    # The commands that a wrapper runs follow it in the list.
    others = {command.program for command in acting if not (command.wraps or _is_routine(command))}
    # It does not matter where a check's output is kept.
    if others <= {"tee"} and any(map(_is_routine, writer.commands)):
        return True
    return others <= _EDITORS and bool(writer.places_written) and all(map(is_seen, writer.places_written))


def _is_routine(command: Command) -> bool:
    if command.program in ("source", "."):
        return command.words[-1].endswith("/activate")
    return git_action(command)[0] in _GIT_ROUTINE or is_routine(command.words)


def _may_repair(writer: WritingCall) -> bool:
    """Tell whether the call waits, as for a service, changes what git knows, or runs tests that may have passed."""
    for command in writer.commands:
        if command.program in ("sleep", "wait") or git_action(command)[0] in _GIT_ROUTINE:
            return True
        if (runs_tests(command.words) or "test" in command.arguments) and writer.call.succeeded is not False:
            return True
    return False


def _done_at(call: ToolCall) -> float:
    # A try's run begins when the rest of its line has ended, and before the host records the result.
    if "verifier" in call.command and not call.background and asks_for_try(call.command):
        return call.started or 0
    return call.ended or call.started or 0
