"""Describes what changed in a workspace during a run, and whose doing it was."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field, replace
from typing import Literal


@dataclass(frozen=True, slots=True)
class Change:
    path: str
    """The path is relative to the workspace, and has forward slashes."""
    kind: Literal["added", "modified", "deleted", "renamed"]
    old_path: str | None = None
    """This is where a renamed file was."""

    @property
    def paths(self) -> tuple[str, ...]:
        return (self.path, self.old_path) if self.old_path else (self.path,)


@dataclass(frozen=True, slots=True)
class Changes:
    own: tuple[Change, ...] = ()
    """The agent, or an agent that it spawned, made these."""
    unclear: tuple[Change, ...] = ()
    """The agent may have made these, but so may someone else. They are tested, and never blamed on it."""
    others: tuple[Change, ...] = ()
    """Another agent or a person made these."""
    generated: frozenset[str] = frozenset()
    """A program that the agent ran made these paths of `own`, so its report need not list them."""
    by_siblings: frozenset[str] = frozenset()
    """Other agents of the same session changed these paths."""
    edited_later: Mapping[str, bytes | None] = field(default_factory=dict)
    """Someone else changed these files after the agent. Each has the agent's version, if that can be rebuilt."""

    @property
    def all(self) -> tuple[Change, ...]:
        return self.own + self.unclear + self.others

    def claiming(self, paths: Set[str]) -> "Changes":
        """Apply a claim to these paths. It settles a doubt, and puts in doubt a change that seemed someone else's."""
        owned = tuple(change for change in self.unclear if not paths.isdisjoint(change.paths))
        disputed = tuple(change for change in self.others if not paths.isdisjoint(change.paths))
        unclear = tuple(change for change in self.unclear if paths.isdisjoint(change.paths))
        others = tuple(change for change in self.others if paths.isdisjoint(change.paths))
        return replace(self, own=self.own + owned, unclear=unclear + disputed, others=others)


def paths_of(changes: Iterable[Change]) -> list[str]:
    return sorted({path for change in changes for path in change.paths})
