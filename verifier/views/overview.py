"""Finds where each agent stands, for the commands and views that list them."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from verifier.errors import CannotJudge
from verifier.execution.live_output import last_line
from verifier.model.project import Project, user_folder
from verifier.model.verdict import StoredVerdict
from verifier.store import verdicts
from verifier.store.files import names_in, read_bytes
from verifier.store.runs import AgentRun
from verifier.views.redacted import shown
from verifier.views.wording.outcomes import NOT_ACCEPTED, outcome_of
from verifier.views.wording.plain import count


@dataclass(frozen=True, slots=True)
class AgentStatus:
    agent_id: str
    status: str
    """The status is `verified` or `rejected` once final, and before that `running`, `paused` or `judging`.

    It is `finished` for an agent that gets no verdict, and `invalid` for one whose files cannot be trusted.
    """
    agent_type: str = ""
    reason: str | None = None
    detail: str = ""
    attempt: int = 0
    session_id: str | None = None
    parent_agent_id: str | None = None
    started_at: float | None = None
    ended_at: float | None = None
    verdict: StoredVerdict | None = field(default=None, repr=False)
    """This is the latest verdict, which is not final while the agent repairs its work."""

    @property
    def is_active(self) -> bool:
        return self.status in ("running", "paused", "judging")

    @property
    def outcome(self) -> str:
        """Return the status as it is shown, which tells unproven work from rejected work."""
        return outcome_of({"status": self.status, "reason": self.reason})

    def as_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in (*self.__slots__, "outcome") if name != "verdict"}


def own_sealer() -> verdicts.Sealer:
    return verdicts.Sealer(user_folder(os.environ))


def current_verdict(project: Project, agent_id: str, sealer: verdicts.Sealer) -> StoredVerdict | None:
    verdict = verdicts.current(project, agent_id, sealer)
    return verdict and shown(project, verdict)


def attempts_of(project: Project, agent_id: str) -> list[StoredVerdict]:
    return [shown(project, verdict) for verdict in verdicts.attempts(project, agent_id, own_sealer())]


def list_agents(project: Project, *, session: str | None = None, limit: int | None = None) -> list[AgentStatus]:
    """Return the agents at work, and the latest `limit` of the others, oldest first. `session` may be a prefix."""
    active = set(names_in(project.active))
    ended = _ended_newest_first(project, active)
    if session and (members := _members(project, session)):
        ended = [agent_id for agent_id in ended if agent_id in members]
    sealer = own_sealer()
    found = _wanted(project, active, sealer, session, None) + _wanted(project, ended, sealer, session, limit)
    return sorted(found, key=lambda standing: standing.started_at or float("inf"))


def agent_status(project: Project, agent_id: str, sealer: verdicts.Sealer) -> AgentStatus | None:
    try:
        verdict = current_verdict(project, agent_id, sealer)
        if verdict and verdict["final"]:
            return _judged(verdict)
        run = AgentRun.load(project, agent_id)
    except CannotJudge as error:
        return AgentStatus(agent_id, "invalid", detail=str(error))
    if run is None:
        return _judged(verdict) if verdict else None
    status: str = run.state
    if run.paused and run.state == "running":
        status = "paused"
    return AgentStatus(
        agent_id,
        status,
        run.agent_type,
        detail=_doing(run, verdict),
        attempt=run.attempt,
        session_id=run.session_id,
        parent_agent_id=run.parent_agent_id,
        started_at=run.started_at or None,
        ended_at=run.finished_at,
        verdict=verdict,
    )


def gist(verdict: StoredVerdict) -> str:
    """Say in one line what went wrong, or else how many checks passed."""
    for status in (*NOT_ACCEPTED, "warned"):
        for check in verdict["checks"]:
            if check["status"] == status:
                return f"{check['name']} {status}: {check['message']}".partition("\n")[0]
    if first_line := str(verdict["message"]).partition("\n")[0]:
        return first_line
    if passed := sum(check["status"] == "passed" for check in verdict["checks"]):
        return f"{count(passed, 'check')} passed"
    return "no check ran"


def _judged(verdict: StoredVerdict) -> AgentStatus:
    return AgentStatus(
        verdict["agent_id"],
        verdict["status"],
        verdict["agent_type"],
        verdict["reason"],
        detail=gist(verdict),
        attempt=verdict["attempt"],
        session_id=verdict["session_id"],
        parent_agent_id=verdict["parent_agent_id"],
        started_at=verdict["started_at"],
        ended_at=verdict["judged_at"],
        verdict=verdict,
    )


def _doing(run: AgentRun, verdict: StoredVerdict | None) -> str:
    if run.state == "finished":
        return "its verdict file is gone" if run.verifies else "no contract asks for a verdict"
    if run.halted:
        return "halts at its next tool call"
    if run.state == "judging":
        doing = f"checking {run.check or 'the report'}"
        if printed := last_line(Path(run.folder, "logs", run.job)):
            doing += f": {printed}"
        return doing
    if verdict:
        return f"sent back; {gist(verdict)}"
    return ""


def _wanted(
    project: Project, agent_ids: Iterable[str], sealer: verdicts.Sealer, session: str | None, limit: int | None
) -> list[AgentStatus]:
    found: list[AgentStatus] = []
    for agent_id in agent_ids:
        if len(found) == limit:
            break
        standing = agent_status(project, agent_id, sealer)
        if standing and (not session or (standing.session_id or "").startswith(session)):
            found.append(standing)
    return found


def _ended_newest_first(project: Project, active: set[str]) -> list[str]:
    times: dict[str, float] = {}
    for folder in (project.verified, project.rejected, project.runs):
        for name in names_in(folder):
            agent_id = name.removesuffix(".json")
            if agent_id not in times and agent_id not in active and (folder == project.runs or name != agent_id):
                try:
                    times[agent_id] = os.lstat(f"{folder}/{name}").st_mtime
                except FileNotFoundError:  # The agent was resumed just now.
                    continue
    return sorted(times, key=times.__getitem__, reverse=True)


def _members(project: Project, session: str) -> set[str]:
    members: set[str] = set()
    for name in names_in(project.sessions):
        if name.startswith(session) and (data := read_bytes(f"{project.sessions}/{name}")):
            members.update(data.decode().split())
    return members
