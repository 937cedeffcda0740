"""Collects the calls that could have written files: the agent's own, and everybody else's."""

from functools import cached_property

from verifier.analysis.attribution.writing_calls import WritingCall, writing_calls
from verifier.hosts.nearby import LONGEST_CALL_SECONDS
from verifier.model.tool_call import ToolCall
from verifier.model.transcript import OtherAgents, Transcript


class ConcurrentAgents:
    """Holds the writing calls of an agent and of those beside it. Other transcripts are read only on demand."""

    def __init__(self, root: str, transcript: Transcript, others: OtherAgents, since: float) -> None:
        self._root, self._transcript, self._others, self._since = root, transcript, others, since

    @cached_property
    def own(self) -> list[WritingCall]:
        """Return the agent's calls, then its descendants'."""
        descendants = self._others.descendant_calls(self._since)
        own = writing_calls(self._transcript.calls, self._root, with_spawning=not descendants)
        return own + writing_calls(descendants, self._root)

    @cached_property
    def left_running(self) -> list[WritingCall]:
        """Return the calls of the agent's earlier turns whose processes may still be at work."""
        oldest = self._since - LONGEST_CALL_SECONDS
        recent = (call for call in self._transcript.earlier_calls if (call.started or 0) >= oldest)
        return [writer for writer in writing_calls(recent, self._root) if writer.leaves_a_process]

    @cached_property
    def others(self) -> list[WritingCall]:
        return self._without_own(self._others.concurrent_calls(self._since))

    @cached_property
    def siblings(self) -> list[WritingCall]:
        """Return the calls of the other agents of the same session."""
        return self._without_own(self._others.session_calls(self._since))

    def _without_own(self, calls: list[ToolCall]) -> list[WritingCall]:
        # A fork's transcript repeats calls from the one that it was forked from.
        known = {(writer.call.id, writer.call.started) for writer in self.own}
        return writing_calls((call for call in calls if (call.id, call.started) not in known), self._root)
