"""Holds what the live view knows. Old verdicts are read again only when their folders change."""

import os
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from verifier.errors import CannotJudge
from verifier.model.project import Project
from verifier.model.verdict import StoredVerdict
from verifier.store.runs import AgentRun
from verifier.views.agent_tree import nested
from verifier.views.overview import AgentStatus, agent_status, attempts_of, list_agents, own_sealer
from verifier.views.redacted import RedactingFollower

RECENT_EVENTS = 100
RECHECK_SECONDS = 15
"""Verdicts are also read again this often, since a file altered in place leaves its folder's time as it was."""


@dataclass(frozen=True, slots=True)
class Row:
    agent: AgentStatus
    branch: str
    doing: str
    since: float | None = None
    """This is when the tool call or the check under way began."""


@dataclass(frozen=True, slots=True)
class Detail:
    agent: AgentStatus
    events: list[dict[str, Any]]
    attempts: list[StoredVerdict]


@dataclass(slots=True)
class _Log:
    follower: RedactingFollower
    recent: deque[dict[str, Any]] = field(default_factory=lambda: deque(maxlen=RECENT_EVENTS))
    in_flight: dict[str, dict[str, Any]] = field(default_factory=dict)
    check: tuple[str, float] | None = None

    def catch_up(self, root: str) -> None:
        for event in self.follower.read():
            if event["event"] == "call":
                event["summary"] = event["summary"].removeprefix(f"{root}/")
            self.recent.append(event)
            if event["event"] == "call" and not (event["decision"] in ("deny", "defer") and event["enforced"]):
                self.in_flight[event["tool_use_id"]] = event
            elif event["event"] == "result":
                self.in_flight.pop(event["tool_use_id"], None)
            elif event["event"] in ("stop", "resume"):
                self.in_flight.clear()


class Board:
    def __init__(self, project: Project, *, session: str | None = None, limit: int = 100) -> None:
        self.project = project
        self.limit = limit
        self._session = session
        self._stamp: object = None
        self._agents: list[AgentStatus] = []
        self._logs: dict[str, _Log] = {}

    def rows(self) -> list[Row]:
        """Return a row for each agent: those at work first, then the newest, each above those that it spawned."""
        stamp = self._folder_times(), time.monotonic() // RECHECK_SECONDS
        if stamp != self._stamp:
            self._agents = list_agents(self.project, session=self._session, limit=self.limit)
            self._stamp = stamp
            listed = {agent.agent_id for agent in self._agents}
            self._logs = {agent_id: log for agent_id, log in self._logs.items() if agent_id in listed}
        else:
            self._refresh_active()
        ordered = sorted(self._agents, key=lambda agent: (not agent.is_active, -(agent.started_at or 0)))
        return [self._row(agent, branch) for agent, branch in nested(ordered)]

    def detail(self, agent: AgentStatus) -> Detail:
        attempts = []
        with suppress(CannotJudge, OSError):
            attempts = attempts_of(self.project, agent.agent_id)
        return Detail(agent, list(self._log(agent.agent_id).recent), attempts)

    def _refresh_active(self) -> None:
        sealer = own_sealer()
        agents = []
        for agent in self._agents:
            if not agent.is_active:
                agents.append(agent)
            elif fresh := agent_status(self.project, agent.agent_id, sealer):
                agents.append(fresh)
        self._agents = agents

    def _row(self, agent: AgentStatus, branch: str) -> Row:
        row = Row(agent, branch, agent.detail)
        if not agent.is_active:
            return row
        try:
            run = AgentRun.load(self.project, agent.agent_id)
            return self._at_work(row, run) if run else row
        except (CannotJudge, OSError):  # It was deleted just now.
            return row

    def _at_work(self, row: Row, run: AgentRun) -> Row:
        log = self._log(run.id)
        if run.state == "judging":
            check = f"{run.job} {run.check}"
            if log.check is None or log.check[0] != check:
                # The record was last written when this check began.
                log.check = check, os.path.getmtime(f"{run.folder}/run.json")
            return replace(row, since=log.check[1])
        if run.halted:
            return row
        if log.in_flight:
            call = next(reversed(log.in_flight.values()))
            return replace(row, doing=f"{call['tool']} {call['summary']}", since=call["time"])
        if run.paused:
            return replace(row, doing="waits at its next tool call")
        if row.doing:
            return row
        if run.contract:
            return replace(row, doing="thinking")
        return replace(row, doing="has no contract")

    def _log(self, agent_id: str) -> _Log:
        log = self._logs.setdefault(agent_id, _Log(RedactingFollower(self.project, agent_id)))
        with suppress(OSError, KeyError, TypeError, AttributeError):  # One damaged log must not hide the other agents.
            log.catch_up(self.project.root)
        return log

    def _folder_times(self) -> list[int]:
        times = []
        for folder in (self.project.active, self.project.runs, self.project.verified, self.project.rejected):
            with suppress(FileNotFoundError, NotADirectoryError):
                times.append(os.stat(folder).st_mtime_ns)
        return times
