"""Asks git where each HEAD of a repository went since a snapshot. Order tells what is new, since a date can be set."""

import os
from collections.abc import Iterator, Mapping
from itertools import pairwise
from zlib import crc32

from verifier.workspace.git import Git
from verifier.workspace.location import common_folder, git_folder

# Most runs move HEAD less often than this, and git reads a commit for each entry that it shows.
_RECENT = 100


class Move:
    """A move is one entry of a reflog. `old` is where the entry before it led, since git shows no other."""

    def __init__(self, entry: bytes) -> None:
        new, self._person, selector, self._action = entry.split(b"\0")
        self._time = selector.rpartition(b"{")[2].removesuffix(b"}")
        self.new, self.action = new.decode(), self._action.decode(errors="replace")
        self.old: str | None = None

    def checksum(self, old: str | None = None) -> int:
        """Return the checksum of the line that a reflog's file would have for this move."""
        commits = f"{old or '0' * len(self.new)} {self.new}".encode()
        line = b" ".join((commits, self._person, self._time))
        if self._action:
            line += b"\t" + self._action
        return crc32(line)


def mark_reflogs(top: str) -> dict[str, int]:
    """Return a checksum of the last move of each HEAD: of the repository, its worktrees and submodules."""
    common = common_folder(top)
    marks = {}
    for folder in _git_folders(common):
        # A damaged worktree or submodule must not stop a snapshot.
        for move in _moves(folder, "HEAD", most=1, check=False):
            marks[os.path.relpath(folder, common)] = move.checksum()
    return marks


def stashes(top: str) -> list[str]:
    """Return the commit of each stash, oldest first."""
    return [move.new for move in _moves(git_folder(top), "refs/stash")]


class Reflogs:
    def __init__(self, top: str, marks: Mapping[str, int]) -> None:
        self._common, self._marks = common_folder(top), marks
        self._known: dict[str, list[Move]] = {}

    def of(self, top: str) -> list[Move]:
        """Return the moves since the marks were made, oldest first."""
        folder = git_folder(top)
        if folder not in self._known:
            self._known[folder] = self._since_mark(folder)
        return self._known[folder]

    def _since_mark(self, folder: str) -> list[Move]:
        mark = self._marks.get(os.path.relpath(folder, self._common))
        for most in (_RECENT, -1):
            moves = _moves(folder, "HEAD", most=most)
            for index, move in reversed(list(enumerate(moves))):
                # The marks of earlier releases cover the old commit too.
                if mark in (move.checksum(), move.checksum(move.old)):
                    return moves[index + 1 :]
            if len(moves) < _RECENT:
                break
        if moves:
            oldest = _git(folder)("rev-parse", "--verify", "--quiet", f"HEAD@{{{len(moves)}}}", check=False)
            moves[0].old = oldest.decode().strip() or None
        return moves


def _git_folders(folder: str) -> Iterator[str]:
    # With reftable, this file is still there, though it names no branch.
    if os.path.isfile(f"{folder}/HEAD"):
        yield folder
        names = ["worktrees", "modules"]
    elif os.path.isdir(folder):
        names = os.listdir(folder)
    else:
        return
    for name in names:
        yield from _git_folders(f"{folder}/{name}")


def _moves(folder: str, ref: str, *, most: int = -1, check: bool = True) -> list[Move]:
    """Return the last moves of a ref, oldest first."""
    if not os.path.isfile(f"{folder}/HEAD"):
        return []
    walk = ("--walk-reflogs", "--ignore-missing", f"--max-count={most}")
    form = ("--no-show-signature", "--no-mailmap", "--date=raw", "--format=%H%x00%gn <%ge>%x00%gD%x00%gs")
    entries = _git(folder)("log", *walk, *form, ref, "--", check=check).split(b"\n")[:-1]
    moves = [Move(entry) for entry in reversed(entries)]
    for earlier, later in pairwise(moves):
        later.old = earlier.new
    return moves


def _git(folder: str) -> Git:
    # No work tree is read, and the one that the folder names may be gone.
    return Git(folder, {"GIT_DIR": folder, "GIT_WORK_TREE": folder})
