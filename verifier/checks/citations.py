"""Holds the `citations` check."""

import unicodedata
from bisect import bisect_right
from functools import lru_cache, partial
from itertools import accumulate
from typing import Any, Literal

from verifier.analysis.selectors import BadClaim, Selector
from verifier.checks.base import Check, Finding, listed
from verifier.checks.context import Context
from verifier.checks.support.reading import read_claimed

_MAX_SHOWN = 120


class Citations(Check):
    """For each {path, line, quote}, the exact quote must start on that line of the file as you leave it."""

    type: Literal["citations"]
    items: Selector | list[Selector | dict[str, Any]]
    """Objects with `path`, `line` (from 1) and `quote`."""

    def evaluate(self, context: Context) -> Finding:
        items = context.claims(self.items, keys=("path", "line", "quote"))
        if not items:
            return Finding("skipped", "no citations to look at")
        source = lru_cache(maxsize=8)(partial(_Source, context))
        problems = []
        for number, item in enumerate(items, 1):
            try:
                path, line, quote = _parts(item, number)
                source(path).confirm(line, quote)
            except BadClaim as error:
                problems.append(str(error))
        if problems:
            return Finding("failed", listed(problems))
        return Finding("passed", f"{len(items)} of {len(items)} quotes are where the report says")


class _Source:
    def __init__(self, context: Context, claimed: str) -> None:
        self._file = read_claimed(context, claimed)
        # Editors and agents' tools count line feeds alone, unlike splitlines().
        self._lines = self._file.text.removesuffix("\n").split("\n")
        squeezed = [_squeeze(line) for line in self._lines]
        self._text = "".join(squeezed)
        self._starts = [0, *accumulate(map(len, squeezed))]

    def confirm(self, line: int, quote: str) -> None:
        sought, count = _squeeze(quote), len(self._lines)
        start = self._starts[min(line - 1, count)]
        after = self._text.find(sought, start)
        if after >= 0 and self._line_at(after) == line:
            return
        before = self._text.rfind(sought, 0, start + len(sought) - 1)
        where = f"{self._file.path}:{line}"
        if found := [self._line_at(offset) for offset in (before, after) if offset >= 0]:
            nearest = min(found, key=lambda other: abs(other - line))
            raise BadClaim(f"{where}: {_shown(quote)} starts on line {nearest}, not {line}")
        missing = f"{where}: {_shown(quote)} is nowhere in the file{self._file.encoding_hint}"
        if line > count:
            raise BadClaim(f"{missing}; it ends at line {count}")
        raise BadClaim(f"{missing}; that line is {_shown(self._lines[line - 1])}")

    def _line_at(self, offset: int) -> int:
        return bisect_right(self._starts, offset)


def _parts(item: object, number: int) -> tuple[str, int, str]:
    match item:
        case {"path": str(path), "line": int(line) | float(line), "quote": str(quote)}:
            if line >= 1 and line % 1 == 0 and line is not True and _squeeze(quote):
                return path, int(line), quote
    raise BadClaim(f"citation {number} needs a `path`, a `line` that counts from 1, and a `quote` that is not blank")


def _squeeze(text: str) -> str:
    return unicodedata.normalize("NFC", "".join(text.split()))


def _shown(text: str) -> str:
    text = text.strip()
    if len(text) > _MAX_SHOWN:
        text = f"{text[:_MAX_SHOWN]}…"
    return repr(text)
