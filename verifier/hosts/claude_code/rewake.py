"""Passing a verdict from the hook that withholds a notice to its twin, which wakes the parent.

Whichever of the two removes the letter delivers it, so the parent gets the verdict exactly once.
"""

from __future__ import annotations

import os
import time
from zlib import crc32

from verifier.store.files import read_bytes, remove, write_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.lifecycle.hook import Invocation

SEND_SECONDS = 3
RECEIVE_SECONDS = 30


def send(hook: Invocation, prompt: str, text: str) -> bool:
    """Whether the twin took the letter."""
    path = _path(hook, prompt)
    try:
        write_bytes(path, text.encode(errors="replace"))
    except OSError:
        return False
    deadline = time.monotonic() + SEND_SECONDS
    while os.path.exists(path) and time.monotonic() < deadline:
        time.sleep(0.005)
    return not remove(path)


def receive(hook: Invocation, prompt: str) -> str | None:
    path = _path(hook, prompt)
    deadline = time.monotonic() + RECEIVE_SECONDS
    while time.monotonic() < deadline:
        if (letter := read_bytes(path)) is not None and remove(path):
            return letter.decode()
        time.sleep(0.01)
    return None


def _path(hook: Invocation, prompt: str) -> str:
    return f"{hook.project.state}/{hook.session_id}-{crc32(prompt.encode(errors='replace')):08x}.letter"
