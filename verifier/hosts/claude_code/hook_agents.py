"""Handles the agents behind a user's hooks of the type `agent`. They are no subagents, and have no transcript.

Their writes are noted here, so that they are not taken for the work of an agent that runs beside them.
"""

from __future__ import annotations

import os
import time

from verifier.model.project import user_folder
from verifier.store.files import append, decode, encode, names_in, read_bytes, remove
from verifier.store.folders import safe_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from verifier.model.event import Event
    from verifier.model.tool_call import ToolCall

KEPT_SECONDS = 2 * 86_400


def note_write(event: Event, environment: Mapping[str, str]) -> None:
    from verifier.redaction.patterns import redact

    call = event.call
    if not (call and call.succeeded and call.kind in ("write", "shell") and event.main_transcript):
        return
    folder, now = _folder(environment), time.time()
    os.makedirs(folder, 0o700, exist_ok=True)
    _remove_old_notes(folder)
    note = {
        "id": call.id,
        "name": call.name,
        "kind": call.kind,
        "cwd": call.cwd,
        "command": redact(call.command),
        "paths": call.paths,
        "started": now - (event.duration_ms or 0) / 1000,
        "ended": now,
    }
    append(f"{folder}/{_file_name(event.main_transcript)}", encode(note) + b"\n")


def noted_writes(main_transcript: str, since: float) -> list[ToolCall]:
    from contextlib import suppress

    from verifier.model.tool_call import ToolCall

    notes = []
    for line in (read_bytes(f"{_folder(os.environ)}/{_file_name(main_transcript)}") or b"").splitlines():
        with suppress(ValueError):  # It is being written, or was torn by a full disk.
            notes.append(decode(line))
    return [ToolCall(**note, input={}, succeeded=True) for note in notes if note["ended"] >= since]


def _folder(environment: Mapping[str, str]) -> str:
    return f"{user_folder(environment)}/hook-agents"


def _file_name(main_transcript: str) -> str:
    return safe_name(os.path.basename(main_transcript))


def _remove_old_notes(folder: str) -> None:
    for name in names_in(folder):
        try:
            if os.path.getmtime(f"{folder}/{name}") < time.time() - KEPT_SECONDS:
                remove(f"{folder}/{name}")
        except FileNotFoundError:  # Another hook was quicker.
            continue
