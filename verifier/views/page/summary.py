"""Computes the figures of the report. `--json` prints them as they are here."""

import os
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, replace

from verifier.model.project import Project
from verifier.views.overview import list_agents, own_sealer
from verifier.views.page.history import History, Restriction, history_of, main_thread_restrictions

MAX_EXAMPLES = 3


@dataclass(frozen=True, slots=True)
class FailingCheck:
    name: str
    agents: int
    """This many agents failed the check on their first try."""
    latest: str


@dataclass(frozen=True, slots=True)
class AgentType:
    agent_type: str
    mode: str | None
    """The mode is that of the type's latest verdict."""
    judged: int
    first_try_passed: int
    first_try_rate: float
    first_tries: dict[str, int]
    """This counts the first tries that ended each way."""
    verified_in_the_end: int
    failing_checks: list[FailingCheck]


@dataclass(frozen=True, slots=True)
class RestrictionGroup:
    """A group holds restrictions that differ only in the call."""

    agent_type: str
    decision: str
    enforced: bool
    reason: str
    times: int
    examples: list[str]


@dataclass(frozen=True, slots=True)
class Summary:
    project: str
    session: str | None
    made_at: float
    agent_types: list[AgentType]
    policy: list[RestrictionGroup]
    agents: list[History]
    model_cost: float | None
    """This is what verdicts record for the examiner and the reviewer, in US dollars."""


def summarise(project: Project, session: str | None = None) -> Summary:
    sealer = own_sealer()
    agents = [history_of(project, standing, sealer) for standing in list_agents(project, session=session)]
    by_type: defaultdict[str, list[History]] = defaultdict(list)
    for agent in agents:
        # A file that fails its seal is not believed about its agent's type either.
        if agent.attempts:
            by_type[agent.attempts[0]["agent_type"]].append(agent)
    types = [_agent_type(name, members) for name, members in by_type.items()]
    types.sort(key=lambda figures: (-figures.judged, figures.agent_type))
    restrictions = [found for agent in agents for found in agent.restrictions]
    rules = _rules(restrictions + main_thread_restrictions(project, session))
    return Summary(os.path.basename(project.root), session, time.time(), types, rules, agents, _model_cost(agents))


def _model_cost(agents: list[History]) -> float | None:
    """Count a reply once, though each attempt that uses it repeats its cost."""
    paid = set()
    for agent in agents:
        for check in (check for verdict in agent.attempts for check in verdict["checks"]):
            if "usage" in check and (cost := check["usage"]["cost"]) is not None:
                paid.add((agent.standing.agent_id, check["name"], str(check.get("test_files")), cost))
    if not paid:
        return None
    return round(sum(cost for *_, cost in paid), 6)


def _agent_type(name: str, agents: list[History]) -> AgentType:
    tries = Counter(str(agent.first_try) for agent in agents)
    trusted = [agent for agent in agents if not agent.not_authentic]
    failures: defaultdict[str, list[str]] = defaultdict(list)
    for first in (agent.attempts[0] for agent in trusted if agent.attempts[0]["attempt"] == 1):
        failed = {check["name"]: check["message"] for check in first["checks"] if check["status"] == "failed"}
        for check, message in failed.items():
            failures[check].append(message)
    failing = (FailingCheck(check, len(messages), messages[-1]) for check, messages in failures.items())
    latest = max((agent.attempts[-1] for agent in agents), key=lambda verdict: verdict["judged_at"])
    return AgentType(
        agent_type=name,
        mode=latest["contract"]["mode"],
        judged=len(agents),
        first_try_passed=tries["verified"],
        first_try_rate=tries["verified"] / len(agents),
        first_tries=dict(tries.most_common()),
        verified_in_the_end=sum(agent.standing.status == "verified" for agent in trusted),
        failing_checks=sorted(failing, key=lambda check: (-check.agents, check.name)),
    )


def _rules(restrictions: list[Restriction]) -> list[RestrictionGroup]:
    calls: defaultdict[Restriction, list[str]] = defaultdict(list)
    for restriction in restrictions:
        calls[replace(restriction, call="")].append(restriction.call)
    rules = []
    for same, made in calls.items():
        examples = [call for call in dict.fromkeys(made) if call][:MAX_EXAMPLES]
        rules.append(RestrictionGroup(same.agent_type, same.decision, same.enforced, same.reason, len(made), examples))
    return sorted(rules, key=lambda rule: (rule.enforced, -rule.times))
