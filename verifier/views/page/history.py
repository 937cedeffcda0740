"""Gathers all that is known of each agent: its attempts, and what policy said to its calls."""

from dataclasses import dataclass

from verifier.errors import CannotJudge
from verifier.model.contract import MAIN
from verifier.model.project import Project
from verifier.model.verdict import StoredVerdict
from verifier.store.files import names_in, read_json
from verifier.store.verdicts import Sealer
from verifier.views.overview import AgentStatus
from verifier.views.redacted import RedactingFollower, shown

RESTRICTIONS = ("deny", "defer", "ask")


@dataclass(frozen=True, slots=True)
class Restriction:
    """A restriction is a tool call that policy did not let through, or a tripwire that fired."""

    agent_type: str
    decision: str
    enforced: bool
    reason: str
    call: str


@dataclass(frozen=True, slots=True)
class History:
    standing: AgentStatus
    attempts: list[StoredVerdict]
    """These are the authentic verdicts, oldest first."""
    not_authentic: list[str]
    """Each entry says what is wrong with a file that could not be trusted."""
    restrictions: list[Restriction]

    @property
    def first_try(self) -> str | None:
        """Return `verified`, `not_authentic`, the reason for rejection, or None if the agent has not been judged."""
        if self.not_authentic:
            return "not_authentic"
        if not self.attempts:
            return None
        first = self.attempts[0]
        # The first attempt's file may be gone, but only a rejection leads to a second.
        if first["attempt"] > 1:
            return "sent_back"
        return str(first["reason"] or first["status"])


def history_of(project: Project, standing: AgentStatus, sealer: Sealer) -> History:
    attempts = []
    problems = []
    if standing.status == "invalid":
        problems.append(standing.detail)
    folder = f"{project.runs}/{standing.agent_id}/attempts"
    for name in names_in(folder):
        try:
            verdict = read_json(f"{folder}/{name}")
        except (CannotJudge, OSError) as error:
            problems.append(str(error))
            continue
        if verdict and sealer.is_authentic(verdict) and verdict["agent_id"] == standing.agent_id:
            attempts.append(shown(project, verdict))
        else:
            problems.append(f"{folder}/{name} is not authentic: it was altered, moved, or sealed with another key")
    if standing.verdict and standing.verdict not in attempts:
        attempts.append(standing.verdict)
    attempts.sort(key=lambda verdict: verdict["judged_at"])
    problems = [problem.replace(f"{project.root}/", "") for problem in problems]
    return History(standing, attempts, problems, restrictions_of(project, standing.agent_id))


def main_thread_restrictions(project: Project, session: str | None) -> list[Restriction]:
    """Return the restrictions on main threads, which have a log but no record, and so are in no list of agents."""
    restrictions = []
    for name in names_in(project.runs):
        if name.startswith(f"{MAIN}-{session or ''}"):
            restrictions += restrictions_of(project, name)
    return [restriction for restriction in restrictions if restriction.agent_type == MAIN]


def restrictions_of(project: Project, agent_id: str) -> list[Restriction]:
    found = []
    for event in RedactingFollower(project, agent_id).read():
        if event.get("decision") in RESTRICTIONS:
            call = f"{event['tool']} {event['summary'].removeprefix(f'{project.root}/')}"
            found.append(Restriction(event["agent_type"], event["decision"], event["enforced"], event["reason"], call))
        elif event.get("event") == "tripwire":
            reason = f"tripwire: it has {event['cause']}"
            found.append(Restriction(event["agent_type"], event["action"], event["enforced"], reason, ""))
    return found
