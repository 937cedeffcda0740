"""What a transcript says that an agent did."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(slots=True)
class ToolCall:
    """One tool call and its result. Long texts are clipped, so that memory does not follow the transcript."""

    id: str
    name: str
    input: dict[str, Any]
    started: float | None = None
    """Seconds since the epoch, as are all times."""
    ended: float | None = None
    succeeded: bool | None = None
    """None while the call has no result."""
    output: str = ""
    cwd: str | None = None
    urls: tuple[str, ...] = ()
    """For a tool that fetches or searches, every URL in its result, taken before clipping."""
    background: bool = False
    """The call only launched its work, so its success says nothing about how that work ended."""


@dataclass(slots=True)
class Transcript:
    path: str
    calls: list[ToolCall] = field(default_factory=list)
    handed_back: str | None = None
    """What the latest attempt hands back: hand-back input, structured output (as JSON) or final message."""
    last_words: str = ""
    """The latest thing that the agent said, even if it then went on to call a tool."""
    api_error: str | None = None
    """The host's message, if the run ends in an API error or a usage limit."""
    started: float | None = None
