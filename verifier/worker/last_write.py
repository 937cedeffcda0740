"""Finds when an agent last did something that could write. No run that began earlier may judge it."""

from verifier.analysis.attribution.programs import git_action
from verifier.analysis.shell.effects import is_read_only, only_reads
from verifier.analysis.shell.model import Command, Unreadable
from verifier.analysis.shell.own_commands import asks_for_try
from verifier.analysis.shell.parsing import parse
from verifier.analysis.shell.writes import is_device
from verifier.model.tool_call import ToolCall
from verifier.model.transcript import Transcript
from verifier.runners.commands import only_checks

_HARMLESS = ("read", "fetch", "hand-back")


def last_write(transcript: Transcript) -> float:
    # Newest first, so that few shell lines are parsed.
    for call in sorted(transcript.calls, key=_done_at, reverse=True):
        if call.kind not in _HARMLESS and not (call.kind == "shell" and is_read_only(call.command)):
            return _done_at(call)
    return 0


def last_write_of_turn(transcript: Transcript, descendants: list[ToolCall]) -> float:
    """Return when a turn or its subagents last wrote, leaving out calls that only test or commit.

    A main agent often tests and commits what its subagent did. That must not cost a second run of the suite.
    """
    calls = [call for call in (*transcript.calls, *descendants) if call.kind != "spawn" or not descendants]
    return last_write(Transcript(transcript.path, [call for call in calls if not _only_tests_or_commits(call)]))


def _only_tests_or_commits(call: ToolCall) -> bool:
    if call.kind != "shell" or call.background:
        return False
    try:
        commands = parse(call.command)
    except Unreadable:
        return False
    return all(only_reads(command) or _is_routine(command) for command in commands)


def _is_routine(command: Command) -> bool:
    is_routine = only_checks(command.words) or git_action(command)[0] in ("add", "commit", "push")
    return is_routine and all(map(is_device, command.outputs))


def _done_at(call: ToolCall) -> float:
    # A try's run begins when the rest of its line has ended, and before the host records the result.
    if "verifier" in call.command and not call.background and asks_for_try(call.command):
        return call.started or 0
    return call.ended or call.started or 0
