"""Models something seen at a line of a file, and tells which such sightings a change added."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Sighting:
    path: str
    line: int
    message: str
    identity: str = ""
    """The identity stays the same when the code is moved or reformatted."""

    def __str__(self) -> str:
        return f"{self.path}:{self.line} {self.message}"


def added(old: Iterable[Sighting], new: Iterable[Sighting]) -> list[Sighting]:
    """Return the new sightings that no old one accounts for. The closest likeness is paired first."""
    gone, left = list(old), list(new)
    for fields in (("identity", "path", "message"), ("identity", "message"), ("identity",)):
        gone, left = _unpaired(gone, left, fields), _unpaired(left, gone, fields)
    return left


def _unpaired(these: list[Sighting], those: list[Sighting], fields: tuple[str, ...]) -> list[Sighting]:
    waiting = Counter(tuple(getattr(sighting, name) for name in fields) for sighting in those)
    left = []
    for sighting in these:
        key = tuple(getattr(sighting, name) for name in fields)
        waiting[key] -= 1
        if waiting[key] < 0:
            left.append(sighting)
    return left


def line_at(source: str, offset: int) -> int:
    return source.count("\n", 0, offset) + 1
