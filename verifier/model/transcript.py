"""Describes what a host's records say that agents did."""

from dataclasses import dataclass, field, replace
from typing import Protocol

from verifier.model.tool_call import ToolCall


@dataclass(slots=True)
class Transcript:
    """A transcript holds one agent's part, even if its host keeps one file for all."""

    path: str
    calls: list[ToolCall] = field(default_factory=list)
    handed_back: str | None = None
    """This is what the latest attempt hands back: hand-back input, structured output (as JSON) or final message."""
    last_words: str = ""
    """This is the latest thing that the agent said, even if it then went on to call a tool."""
    api_error: str | None = None
    """This is the host's message, if the run ends in an API error or a usage limit."""
    started: float | None = None
    prompt: str = ""
    """This is the first thing that the agent was told."""
    latest_prompt: str = ""
    earlier_calls: list[ToolCall] = field(default_factory=list)
    """For one turn of the main agent, these are the calls of the turns before it."""

    def since(self, moment: float) -> "Transcript":
        """Return the transcript of the turn that began at `moment`."""
        earlier = [call for call in self.calls if call.started and call.started < moment]
        calls = [call for call in self.calls if not call.started or call.started >= moment]
        started = moment if self.started else self.started
        return replace(self, calls=calls, earlier_calls=earlier, started=started, prompt=self.latest_prompt)


class TranscriptFollower(Protocol):
    def catch_up(self) -> Transcript:
        """Read what the host has written since the last call, or raise CannotJudge."""


class OtherAgents(Protocol):
    """This lists the calls of the agents around one agent.

    An unreadable transcript gives a call that may do anything.
    """

    def descendant_calls(self, since: float) -> list[ToolCall]:
        """Return the calls of the agents that this agent spawned, and of their descendants."""

    def concurrent_calls(self, since: float) -> list[ToolCall]:
        """Return the calls of all others: the agent's siblings, the main thread, and the project's other sessions."""

    def session_calls(self, since: float) -> list[ToolCall]:
        """Return those of `concurrent_calls` that were made in the agent's own session."""


class NoOtherAgents:
    def descendant_calls(self, since: float) -> list[ToolCall]:
        return []

    def concurrent_calls(self, since: float) -> list[ToolCall]:
        return []

    def session_calls(self, since: float) -> list[ToolCall]:
        return []
