"""Models a finding at a line of a source file, and tells which findings a change added."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class SourceFinding:
    path: str
    line: int
    message: str
    identity: str = ""
    """The identity stays the same when the code is moved or reformatted."""
    function: str = ""
    is_sure: bool = False
    """This is True if honest code hardly ever looks like this."""

    def __str__(self) -> str:
        return f"{self.path}:{self.line} {self.message}"


def added(old: Iterable[SourceFinding], new: Iterable[SourceFinding]) -> list[SourceFinding]:
    """Return the new findings that no old one accounts for. The closest likeness is paired first."""
    gone, left = list(old), list(new)
    for fields in (("identity", "path", "message"), ("identity", "message"), ("identity",)):
        gone, left = _unpaired(gone, left, fields), _unpaired(left, gone, fields)
    return left


def _unpaired(these: list[SourceFinding], those: list[SourceFinding], fields: tuple[str, ...]) -> list[SourceFinding]:
    waiting = Counter(tuple(getattr(finding, name) for name in fields) for finding in those)
    left = []
    for finding in these:
        key = tuple(getattr(finding, name) for name in fields)
        waiting[key] -= 1
        if waiting[key] < 0:
            left.append(finding)
    return left


def line_at(source: str, offset: int) -> int:
    return source.count("\n", 0, offset) + 1
