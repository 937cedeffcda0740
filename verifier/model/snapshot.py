"""Describes a workspace at one moment."""

from typing import NotRequired, TypedDict


class Snapshot(TypedDict):
    tree: str
    """This is a git tree whose root is the workspace."""
    head: str | None
    time: float
    """This is when the snapshot was begun, or 0 for one that was made from a commit."""
    reflogs: NotRequired[dict[str, int]]
    """This records where the repository's reflogs ended, by which later commits are known."""
    ignored_files: NotRequired[str]
    """This names the manifest of the ignored files, which are not in `tree`. It is set only if copies were kept."""
    installed: NotRequired[str]
    """This names the record of the installed packages. It is set only at an agent's start."""
    branches: NotRequired[dict[str, str]]
    stashes: NotRequired[list[str]]
    """`branches` and `stashes` give the commit of each branch and stash. They are set only at an agent's start."""
