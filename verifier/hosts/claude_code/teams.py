"""Handles agent teams. The host gives a teammate's name as its type, so the type is noted at the spawn."""

from __future__ import annotations

from verifier.store.files import read_bytes, write_bytes
from verifier.store.folders import prepare, safe_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.model.event import Event
    from verifier.model.project import Project
    from verifier.model.tool_call import ToolCall


def note_spawn(project: Project, event: Event, call: ToolCall) -> None:
    name = call.input.get("name")
    if not name:
        return
    try:
        prepare(project)
        write_bytes(_type_file(project, event, name), call.spawned_type.encode(errors="replace"))
    except OSError:  # The agent's start meets the same fault, and reports it. The policy's answer must not be lost.
        pass


def add_team_fields(project: Project, event: Event) -> None:
    payload = event.payload
    if event.kind != "agent_start":
        event.teammate = str(payload.get("teammate_name") or "") or None
        event.task_id = str(payload.get("task_id"))
        event.task_subject = str(payload.get("task_subject") or "")
        event.task_description = str(payload.get("task_description") or "")
    elif str(payload.get("agent_id")).startswith(f"a{event.agent_type}-"):
        event.teammate = event.agent_type
        if noted := read_bytes(_type_file(project, event, event.teammate)):
            event.agent_type = noted.decode()


def _type_file(project: Project, event: Event, name: object) -> str:
    return f"{project.sessions}/{event.session_id}.{safe_name(name)}.type"
