"""Reads where each HEAD of a repository went since a snapshot. Order tells what is new, since a date can be set."""

import os
from collections.abc import Iterator, Mapping
from zlib import crc32

from verifier.workspace.location import common_folder, git_folder

_TAIL_BYTES = 8192


class Move:
    """A move is one line of a reflog."""

    def __init__(self, line: bytes) -> None:
        about, _, self.action = line.decode(errors="replace").partition("\t")
        old, _, rest = about.partition(" ")
        self.new = rest.partition(" ")[0]
        self.old = old if old.strip("0") else None


def mark_reflogs(top: str) -> dict[str, int]:
    """Return a checksum of the last line of each HEAD's reflog: of the repository, its worktrees and submodules."""
    common = common_folder(top)
    ends = {folder: _lines(folder, _TAIL_BYTES)[-1:] for folder in _git_folders(common)}
    return {os.path.relpath(folder, common): crc32(last[0]) for folder, last in ends.items() if last}


def stashes(top: str) -> list[str]:
    """Return the commit of each stash, oldest first."""
    return [Move(line).new for line in _lines(common_folder(top), ref="refs/stash")]


class Reflogs:
    def __init__(self, top: str, marks: Mapping[str, int]) -> None:
        self._common, self._marks = common_folder(top), marks

    def of(self, top: str) -> list[Move]:
        """Return the moves since the marks were made, oldest first."""
        folder = git_folder(top)
        mark = self._marks.get(os.path.relpath(folder, self._common))
        moves = []
        for line in reversed(_lines(folder)):
            if crc32(line) == mark:
                break
            moves.append(Move(line))
        return moves[::-1]


def _git_folders(folder: str) -> Iterator[str]:
    if os.path.isfile(f"{folder}/HEAD"):
        yield folder
        names = ["worktrees", "modules"]
    elif os.path.isdir(folder):
        names = os.listdir(folder)
    else:
        return
    for name in names:
        yield from _git_folders(f"{folder}/{name}")


def _lines(folder: str, last_bytes: int | None = None, ref: str = "HEAD") -> list[bytes]:
    try:
        with open(f"{folder}/logs/{ref}", "rb") as file:
            if last_bytes:
                file.seek(max(0, os.fstat(file.fileno()).st_size - last_bytes))
            return file.read().splitlines()
    except OSError:
        return []
