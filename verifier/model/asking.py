"""Defines one question to a model, which a host puts through its own program and the user's login."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from verifier.errors import VerifierError
from verifier.model.aliases import Json


@dataclass(frozen=True, kw_only=True)
class Question:
    prompt: str
    schema: Json
    """The answer must match this JSON Schema."""
    folder: str
    """The model may read this folder, and can change nothing."""
    model: str | None = None
    """By default the host chooses."""
    max_cost: float
    """This is in US dollars, and holds only on a host that counts them."""
    timeout: float


@dataclass(frozen=True)
class Usage:
    """Holds what the host says of a call, as far as it says anything."""

    model: str | None = None
    cost: float | None = None
    """This is in US dollars."""

    def __add__(self, other: "Usage") -> "Usage":
        costs = [cost for cost in (self.cost, other.cost) if cost is not None]
        return Usage(self.model or other.model, sum(costs) if costs else None)


@dataclass(frozen=True)
class Reply:
    output: Json
    usage: Usage


class NoReply(VerifierError):
    """The model was down, late or over its budget, or its answer was no JSON object."""

    def __init__(self, message: str, usage: Usage | None = None) -> None:
        super().__init__(message)
        self.usage = usage or Usage()


class Models(Protocol):
    """Gives the checks of one agent their model, and keeps its replies between the agent's attempts."""

    def ask(self, question: Question) -> Reply:
        """Raises NoReply."""

    def once(self, key: str, ask: Callable[[], Reply]) -> Reply:
        """Return or raise what `ask` did when this key was first used, and wait for that if it is under way."""
