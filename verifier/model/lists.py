"""Shortens a list for a message."""

from collections.abc import Iterable

MAX_LISTED = 10


def listed(items: Iterable[str], separator: str = "; ") -> str:
    """Join the first few items, and say how many more there are."""
    found = list(items)
    shown = found[:MAX_LISTED]
    if len(found) > MAX_LISTED:
        shown.append(f"and {len(found) - MAX_LISTED} more")
    return separator.join(shown)
