"""Passes a verdict, in a file, from the hook that blocks a notification to the one that wakes the parent.

Whichever of the two removes the file delivers the verdict, so the parent gets it exactly once.
"""

from __future__ import annotations

import os
import time
from zlib import crc32

from verifier.store.files import read_bytes, remove, write_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.model.event import Event
    from verifier.model.project import Project

SEND_SECONDS = 3
RECEIVE_SECONDS = 30


def send(project: Project, event: Event, verdict: str) -> bool:
    """Offer the verdict to the rewake hook, and return whether that hook received it."""
    path = _path(project, event)
    try:
        write_bytes(path, verdict.encode(errors="replace"))
    except OSError:
        return False
    deadline = time.monotonic() + SEND_SECONDS
    while os.path.exists(path) and time.monotonic() < deadline:
        time.sleep(0.005)
    return not remove(path)


def receive(project: Project, event: Event) -> str | None:
    path = _path(project, event)
    deadline = time.monotonic() + RECEIVE_SECONDS
    while time.monotonic() < deadline:
        verdict = read_bytes(path)
        if verdict is not None and remove(path):
            return verdict.decode()
        time.sleep(0.01)
    return None


def _path(project: Project, event: Event) -> str:
    prompt = str(event.payload.get("prompt")).encode(errors="replace")
    return f"{project.state}/{event.session_id}-{crc32(prompt):08x}.rewake"
