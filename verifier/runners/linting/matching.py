"""Pairs the findings of two runs, so that one that has only moved is not taken for new."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from verifier.runners.linting.model import Diagnostic

_MIN_LIKENESS = 0.8
_MAX_LIKENESS_TESTS = 5000
# The digits of a rule's code or of a name are no number.
_NUMBER = re.compile(r"\b\d+\b")
_FOLDERS = re.compile(r"(?<![\w.@/])/(?:[^/'\"`:]+/)+")
_QUOTED = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`""")


@dataclass(frozen=True, slots=True, eq=False)
class PlacedDiagnostic:
    finding: Diagnostic
    path: str
    """This is the name that the file has now."""
    code: str
    """This is the text of the line, without white space."""

    @property
    def text(self) -> str:
        return _NUMBER.sub("", _FOLDERS.sub("", self.finding.message))


# Surest first, so that of two equal findings the one that was added is left over.
_IDENTITIES: tuple[Callable[[PlacedDiagnostic], Hashable], ...] = (
    lambda seen: (seen.path, seen.text, seen.code, seen.finding.line),
    lambda seen: (seen.path, seen.text, seen.code),
    lambda seen: (seen.text, seen.code or seen.path),  # moved to another file
    lambda seen: (seen.path, seen.text),  # its line was edited
    lambda seen: (seen.path, _QUOTED.sub("", seen.text), seen.code or seen.text),  # a type that it names has changed
)


def unmatched(
    before: Sequence[PlacedDiagnostic], now: Sequence[PlacedDiagnostic]
) -> tuple[list[PlacedDiagnostic], list[PlacedDiagnostic]]:
    """Return the findings that are gone, and those that are new. An old one excuses at most one."""
    gone, new = list(before), list(now)
    for identity in _IDENTITIES:
        waiting: dict[Hashable, list[PlacedDiagnostic]] = defaultdict(list)
        for old in gone:
            waiting[identity(old)].append(old)
        left = []
        for current in new:
            if equals := waiting[identity(current)]:
                equals.pop()
            else:
                left.append(current)
        gone, new = [old for group in waiting.values() for old in group], left
    if len(gone) * len(new) <= _MAX_LIKENESS_TESTS:
        for current in list(new):
            if original := next((old for old in gone if _was_moved_and_edited(old, current)), None):
                gone.remove(original)
                new.remove(current)
    return gone, new


def _was_moved_and_edited(old: PlacedDiagnostic, new: PlacedDiagnostic) -> bool:
    if not old.code or old.text != new.text:
        return False
    return SequenceMatcher(None, old.code, new.code).ratio() >= _MIN_LIKENESS
