"""Reads the ends of a transcript, for a hook that cannot afford to read it all."""

from __future__ import annotations

import os

from verifier.store.files import decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from verifier.model.aliases import Json

TAIL_BYTES = 1 << 20
BLOCK_BYTES = 1 << 15


def last_lines(path: str | None) -> Iterator[bytes]:
    """Yield the lines at the end of the file, newest first."""
    try:
        with open(path or "", "rb") as file:
            size = end = os.fstat(file.fileno()).st_size
            rest = b""
            while end and size - end < TAIL_BYTES:
                start = max(end - BLOCK_BYTES, 0)
                rest, *lines = (os.pread(file.fileno(), end - start, start) + rest).split(b"\n")
                yield from reversed(lines)
                end = start
            yield rest
    except OSError:
        return


def last_rows(path: str | None, *marks: bytes) -> Iterator[Json]:
    """Yield the rows at the end of the file whose lines hold one of the marks, newest first."""
    for line in last_lines(path):
        if any(mark in line for mark in marks):
            try:
                yield decode(line)
            except ValueError:
                continue


def first_row(path: str) -> Json:
    """Return the first row, or an empty one if it cannot be read."""
    try:
        with open(path, "rb") as file:
            return decode(file.readline(TAIL_BYTES))
    except (OSError, ValueError):
        return {}


def last_row_anywhere(path: str | None, mark: bytes) -> Json:
    """Return the newest row that holds the mark, however far back it is, or an empty one if there is none."""
    import mmap

    try:
        with open(path or "", "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            # The host may be in the middle of the last line.
            found = data.rfind(mark, 0, data.rfind(b"\n") + 1)
            if found < 0:
                return {}
            return decode(data[data.rfind(b"\n", 0, found) + 1 : data.find(b"\n", found)])
    except (OSError, ValueError):
        return {}
