"""Keeps the append-only log of what each agent did."""

from __future__ import annotations

import time

from verifier.store.files import append, decode, encode, names_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.model.aliases import Json
    from verifier.model.project import Project
    from verifier.model.tool_call import ToolCall
    from verifier.store.runs import AgentRun

LOG = "evidence.jsonl"


def record(run: AgentRun, event: str, **fields: object) -> None:
    who = {"agent_id": run.id, "agent_type": run.agent_type, "parent_agent_id": run.parent_agent_id}
    append(f"{run.folder}/{LOG}", encode({"time": time.time(), "event": event, **who, **fields}) + b"\n")


def record_call(run: AgentRun, event: str, call: ToolCall, **fields: object) -> None:
    digest = run.contract.policy_digest if run.contract else None
    record(run, event, tool_use_id=call.id, tool=call.name, **fields, policy_digest=digest)


def note(run: AgentRun, event: str, **fields: object) -> None:
    """Record an event whose loss must not stop the agent."""
    try:
        record(run, event, **fields)
    except OSError:
        pass


class Follower:
    """A follower reads the logs of one agent or of all, giving only what is new each time."""

    def __init__(self, project: Project, agent_id: str | None = None) -> None:
        self._project = project
        self._agent_id = agent_id
        self._offsets: dict[str, int] = {}

    def read(self, agent_ids: list[str] | None = None) -> list[Json]:
        if agent_ids is None:
            agent_ids = [self._agent_id] if self._agent_id else names_in(self._project.runs)
        events = []
        for agent_id in agent_ids:
            events += [event for event in self._read_one(agent_id) if "time" in event]
        return sorted(events, key=lambda event: event["time"])

    def _read_one(self, agent_id: str) -> list[Json]:
        offset = self._offsets.get(agent_id, 0)
        try:
            with open(f"{self._project.runs}/{agent_id}/{LOG}", "rb") as file:
                file.seek(offset)
                *lines, unfinished = file.read().split(b"\n")
                self._offsets[agent_id] = file.tell() - len(unfinished)
        except FileNotFoundError:
            return []
        events = []
        for line in lines:
            try:
                events.append(decode(line))
            except ValueError:  # torn by a full disk
                continue
        return events
