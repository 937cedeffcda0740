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
    branches: NotRequired[dict[str, str]]
    stashes: NotRequired[list[str]]
    ignored: NotRequired[list[str]]
    """Only at an agent's start: the commit of each branch and stash, and the names of ignored files."""
