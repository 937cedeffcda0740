"""Keeps what each spawning call asked for, because an agent's start does not carry its prompt."""

from __future__ import annotations

from verifier.model.run import Spawn
from verifier.store.files import names_in, read_json, write_json
from verifier.store.folders import prepare, safe_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.model.project import Project

_SUFFIX = ".spawn"


def record(project: Project, session_id: str, spawn: Spawn) -> None:
    prepare(project)
    write_json(_path(project, session_id, spawn.call_id), spawn.to_json())


def of_call(project: Project, session_id: str, call_id: str) -> Spawn | None:
    stored = read_json(_path(project, session_id, call_id))
    return Spawn.from_json(stored) if stored else None


def of_session(project: Project, session_id: str) -> list[Spawn]:
    """Return the session's spawns, oldest first."""
    spawns = []
    for name in names_in(project.sessions):
        is_of_session = name.startswith(f"{session_id}.") and name.endswith(_SUFFIX)
        if is_of_session and (stored := read_json(f"{project.sessions}/{name}")):
            spawns.append(Spawn.from_json(stored))
    return sorted(spawns, key=lambda spawn: spawn.time)


def link(project: Project, session_id: str, spawn: Spawn, agent_id: str) -> None:
    spawn.agent_id = agent_id
    write_json(_path(project, session_id, spawn.call_id), spawn.to_json())


def _path(project: Project, session_id: str, call_id: str) -> str:
    return f"{project.sessions}/{session_id}.{safe_name(call_id)}{_SUFFIX}"
