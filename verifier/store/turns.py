"""Keeps the main agent's current turn. It becomes a run only if it has to be judged."""

from __future__ import annotations

import os

from verifier.model.run import Turn
from verifier.store.files import Lock, read_json, remove, write_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.model.project import Project


def load(project: Project, session_id: str) -> Turn | None:
    stored = read_json(f"{project.turns}/{session_id}")
    return Turn.from_json(stored) if stored else None


def save(project: Project, session_id: str, turn: Turn) -> None:
    os.makedirs(project.turns, 0o700, exist_ok=True)
    write_json(f"{project.turns}/{session_id}", turn.to_json())


def lock(project: Project, session_id: str) -> Lock:
    return Lock(f"{project.turns}/.{session_id}.lock")


def forget(project: Project, session_id: str) -> None:
    remove(f"{project.turns}/{session_id}")
