"""Reads what the ends of a rollout, Codex's transcript, say about its agent."""

from __future__ import annotations

import os

from verifier.hosts.rows import string, table
from verifier.model.run import AgentInfo
from verifier.store.folders import safe_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from verifier.model.aliases import Json

_TURN_EVENTS = ("task_started", "task_complete", "turn_aborted")
_ROWS_SEARCHED = 20


def user_config_folder(environment: Mapping[str, str]) -> str:
    return environment.get("CODEX_HOME") or f"{environment.get('HOME') or os.path.expanduser('~')}/.codex"


def meta_of(rollout: str) -> Json:
    from verifier.hosts.tails import first_row

    row = first_row(rollout)
    if row.get("type") != "session_meta":
        return {}
    return table(row.get("payload"))


def locate(rollout: str, session_id: str) -> AgentInfo:
    info, meta = AgentInfo(transcript=rollout), meta_of(rollout)
    if parent := meta.get("parent_thread_id"):
        spawn = table(table(table(meta.get("source")).get("subagent")).get("thread_spawn"))
        info.parent_agent_id = None if parent == session_id else safe_name(parent)
        least_depth = 2 if info.parent_agent_id else 1
        info.depth = spawn.get("depth") or least_depth
        info.spawn_name = string(meta.get("agent_path")).rpartition("/")[2]
    return info


def silent_end(rollout: str) -> str | None:
    from verifier.hosts.tails import last_rows

    for row in last_rows(rollout, *(f'"{name}"'.encode() for name in _TURN_EVENTS)):
        event = table(row.get("payload"))
        if row.get("type") != "event_msg" or event.get("type") not in _TURN_EVENTS:
            continue
        is_inherited = row.get("ordinal", 0) < meta_of(rollout).get("subagent_history_start_ordinal", 0)
        if event["type"] == "task_started" or is_inherited:
            return None
        if event["type"] == "turn_aborted":
            return "The agent was interrupted."
        if error := string(table(event.get("error")).get("message")):
            return f"The agent ended on an API error: {error}"
        return ""
    return None


def exit_status(rollout: str | None, call_id: str) -> int | None:
    """Return a command's exit status from the end of the rollout, since a hook is not told it."""
    from verifier.hosts.tails import last_lines
    from verifier.store.files import decode

    for line, _ in zip(last_lines(rollout), range(_ROWS_SEARCHED), strict=False):
        if call_id.encode() in line and b'"CommandExecution"' in line:
            try:
                status = table(table(decode(line).get("payload")).get("item")).get("exit_code")
            except ValueError:
                return None
            return status if isinstance(status, int) else None
    return None
