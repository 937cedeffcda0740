"""What a host's records say that agents did."""

from dataclasses import dataclass, field
from typing import Protocol

from verifier.model.tool_call import ToolCall


@dataclass(slots=True)
class Transcript:
    """One agent's part, even if its host keeps one file for all."""

    path: str
    calls: list[ToolCall] = field(default_factory=list)
    handed_back: str | None = None
    """What the latest attempt hands back: hand-back input, structured output (as JSON) or final message."""
    last_words: str = ""
    """The latest thing that the agent said, even if it then went on to call a tool."""
    api_error: str | None = None
    """The host's message, if the run ends in an API error or a usage limit."""
    started: float | None = None
    prompt: str = ""
    """The first thing that the agent was told."""


class TranscriptFollower(Protocol):
    def catch_up(self) -> Transcript:
        """Read what the host has written since the last call. Raises CannotJudge."""


class OtherAgents(Protocol):
    """The calls of the agents around one agent. A transcript that cannot be read gives a call that may do anything."""

    def descendant_calls(self, since: float) -> list[ToolCall]:
        """By the agents that it spawned, and by theirs."""

    def concurrent_calls(self, since: float) -> list[ToolCall]:
        """By all others: its siblings, the main thread, and the project's other sessions."""


class NoOtherAgents:
    def descendant_calls(self, since: float) -> list[ToolCall]:
        return []

    def concurrent_calls(self, since: float) -> list[ToolCall]:
        return []
