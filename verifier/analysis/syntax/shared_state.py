"""Tells whether changed code keeps state between calls, so that the order of its tests may decide their results."""

import re

from verifier.analysis.syntax.pieces import Piece, pieces_of
from verifier.analysis.syntax.reach.leaks import Leaks
from verifier.analysis.syntax.sources import Sources
from verifier.analysis.syntax.tree import language_of

_REMEMBERS = re.compile(r"\b(lru_cache|memoi[sz]e)|@[\w.]*cache(?!d_property)|\bcls\.\w+ *[-+|]?=(?!=)")
_NAME = re.compile(r"(?:global |del |delete )?\s*([\w$]+)")


def changes_shared_state(before: Sources, after: Sources, path: str) -> bool:
    """Look at what changed in a file, as it was and as it is, and at all that this uses there."""
    language = language_of(path)
    if language not in ("python", "javascript"):
        return False
    old, new = (sources.once(pieces_of, path) if path in sources.paths else [] for sources in (before, after))
    changed = set(old) ^ set(new)
    return any(_keeps_state(pieces, changed.intersection(pieces), Leaks(language)) for pieces in (old, new))


def _keeps_state(pieces: list[Piece], changed: set[Piece], leaks: Leaks) -> bool:
    used = _with_what_they_use(changed, pieces)
    if any(_REMEMBERS.search(piece.code) or _writes(piece, leaks) for piece in used):
        return True
    variables = {name for piece in used if not piece.is_python_function for name in piece.names}
    users = (piece for piece in pieces if piece.names and not variables.isdisjoint(piece.uses))
    written = (_NAME.match(code.strip()) for piece in users for code in _writes(piece, leaks))
    return any(name and name[1] in variables for name in written)


def _writes(piece: Piece, leaks: Leaks) -> set[str]:
    return leaks.patches(piece) | leaks.mutations(piece, "")


def _with_what_they_use(changed: set[Piece], pieces: list[Piece]) -> set[Piece]:
    found, latest = set(changed), changed
    while latest:
        names = set().union(*(piece.uses for piece in latest))
        latest = {piece for piece in pieces if not piece.groups and names.intersection(piece.names)} - found
        found |= latest
    return found
