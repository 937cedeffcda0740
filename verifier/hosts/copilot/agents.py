"""Reads what the end of a session's log says about its agents. All of them share the one log."""

from __future__ import annotations

import os
import time

from verifier.hosts.rows import string, table, time_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping
    from pathlib import Path

    from verifier.model.aliases import Json
    from verifier.model.event import Event
    from verifier.model.run import RunRecord


LAG_SECONDS = 2


def user_config_folder(environment: Mapping[str, str]) -> str:
    return environment.get("COPILOT_HOME") or f"{environment.get('HOME') or os.path.expanduser('~')}/.copilot"


def session_log(session_id: str, environment: Mapping[str, str]) -> str:
    return f"{user_config_folder(environment)}/session-state/{session_id}/events.jsonl"


def await_log(event: Event) -> None:
    """Wait until the log holds the start of this hook. It is written about 0.1 s late."""
    from verifier.hosts.tails import last_lines

    mark = f'"timestamp":{event.payload.get("timestamp")}'.encode()
    deadline = time.monotonic() + LAG_SECONDS
    while event.payload.get("timestamp") and time.monotonic() < deadline:
        if any(mark in line for line in last_lines(event.main_transcript)):
            return
        time.sleep(0.01)


def last_words(log: str | None) -> str:
    """Return the last words of the main agent, whose stop does not carry them."""
    row = next(_latest(log, None, "assistant.message"), {})
    return string(table(row.get("data")).get("content"))


def was_interrupted(event: Event) -> bool:
    await_log(event)
    log = event.main_transcript
    return (
        next(_latest(log, None, "assistant.message", "abort", "session.error"), {}).get("type") != "assistant.message"
    )


def silent_end(run: RunRecord) -> str | None:
    kinds = ("assistant.message", "user.message", "abort", "subagent.failed", "subagent.completed")
    row = next(_latest(run.transcript, run.agent_id, *kinds), {})
    data = table(row.get("data"))
    if not row or (time_of(row) or 0) < run.resumed_at:
        return None
    if row["type"] == "subagent.failed":
        return f"The agent ended on an error: {string(data.get('error'))}"
    if row["type"] == "abort" or data.get("cancelled"):
        return "The agent was interrupted."
    return None


def last_agent(log: Path) -> str | None:
    """Return the subagent that started last, or None if there is none or this is not a session's log."""
    from verifier.hosts.copilot.session_log import read_session
    from verifier.hosts.tails import first_row

    if first_row(str(log)).get("type") != "session.start":
        return None
    return next(reversed(read_session(log).parents), None)


def _latest(log: str | None, agent_id: str | None, *kinds: str) -> Iterator[Json]:
    from verifier.hosts.tails import last_rows

    rows = last_rows(log, *(f'"{kind}"'.encode() for kind in kinds))
    return (row for row in rows if row.get("type") in kinds and row.get("agentId") == agent_id)
