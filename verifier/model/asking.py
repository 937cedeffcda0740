"""Defines one question to a model, which a host puts through its own program and the user's login."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from verifier.errors import VerifierError
from verifier.model.aliases import Json
from verifier.model.diagnosis import Diagnosis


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


@dataclass(frozen=True)
class ModelCall:
    """Says how to run a host's program so that it puts one question."""

    arguments: list[str]
    cwd: Path
    environment: Mapping[str, str]
    stdin: str


class Asker(Protocol):
    """This is a host's part in putting a question. `execution.asking.ask` does the rest."""

    def find_program(self, environment: Mapping[str, str], host_pid: int | None) -> list[str]:
        """Return the words that start the host's program, or none if it cannot be found."""

    def prepare(
        self, question: Question, environment: Mapping[str, str], host_pid: int | None, scratch: Path
    ) -> ModelCall:
        """Return the call. `scratch` is an empty private folder, which is removed afterwards."""

    def diagnose_login(self, environment: Mapping[str, str]) -> Diagnosis | None:
        """Warn of a login in a person's shell that a hook's call would not have. This starts no program."""

    def read_answer(self, question: Question, output: str) -> tuple[str, Usage]:
        """Return the model's last message from all that the program printed, or raise NoReply."""
