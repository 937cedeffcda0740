"""When an agent last did something that could write. No run that began earlier may judge it."""

from verifier.analysis.shell.effects import is_read_only
from verifier.analysis.shell.own_commands import asks_for_try
from verifier.model.tool_call import ToolCall
from verifier.model.transcript import Transcript

_HARMLESS = ("read", "fetch", "hand-back")


def last_write(transcript: Transcript) -> float:
    # Newest first, so that few shell lines are parsed.
    for call in sorted(transcript.calls, key=_done_at, reverse=True):
        if call.kind not in _HARMLESS and not (call.kind == "shell" and is_read_only(call.command)):
            return _done_at(call)
    return 0


def _done_at(call: ToolCall) -> float:
    # A try's run begins when the rest of its line has ended, and before the host records the result.
    if "verifier" in call.command and not call.background and asks_for_try(call.command):
        return call.started or 0
    return call.ended or call.started or 0
