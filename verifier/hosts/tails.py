"""The end of a transcript, for a hook that cannot afford to read it all."""

from __future__ import annotations

import os

TAIL_BYTES = 1 << 18


def last_lines(path: str | None) -> list[bytes]:
    """Newest first. The oldest may be only the end of a line."""
    try:
        with open(path or "", "rb") as file:
            file.seek(max(os.fstat(file.fileno()).st_size - TAIL_BYTES, 0))
            return file.read().split(b"\n")[::-1]
    except OSError:
        return []
