"""What changed in a workspace during a run, and whose doing it was."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Change:
    path: str
    """Relative to the workspace, with forward slashes."""
    kind: Literal["added", "modified", "deleted", "renamed"]
    old_path: str | None = None
    """Where a renamed file was."""

    @property
    def paths(self) -> tuple[str, ...]:
        return (self.path, self.old_path) if self.old_path else (self.path,)


@dataclass(frozen=True, slots=True)
class Changes:
    own: tuple[Change, ...] = ()
    """The agent, or an agent that it spawned, made these."""
    unclear: tuple[Change, ...] = ()
    """The agent may have made these, but so may a concurrent agent. They can warn, and never fail."""
    others: tuple[Change, ...] = ()
    """Another agent or a person made these."""

    @property
    def all(self) -> tuple[Change, ...]:
        return self.own + self.unclear + self.others


def paths_of(changes: Iterable[Change]) -> list[str]:
    return sorted({path for change in changes for path in change.paths})
