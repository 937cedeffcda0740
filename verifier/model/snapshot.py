"""A workspace at one moment."""

from typing import NotRequired, TypedDict


class Snapshot(TypedDict):
    tree: str
    """A git tree whose root is the workspace."""
    head: str | None
    time: float
    """When it was begun, or 0 for one that was made from a commit."""
    reflogs: NotRequired[dict[str, int]]
    """Where the repository's reflogs ended, by which later commits are known."""
