"""Lays out agents as bars on their session's clock."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from verifier.views.agent_tree import nested
from verifier.views.page.history import History
from verifier.views.wording.outcomes import outcome_of

NARROWEST = 0.8


@dataclass(frozen=True, slots=True)
class Bar:
    status: str
    left: float
    width: float
    """Both `left` and `width` are percentages of the session."""


@dataclass(frozen=True, slots=True)
class Lane:
    agent: History
    branch: str
    bars: list[Bar]
    seconds: float | None


@dataclass(frozen=True, slots=True)
class Session:
    id: str | None
    start: float
    seconds: float
    lanes: list[Lane]


def sessions(agents: list[History], now: float) -> list[Session]:
    """Group the agents into sessions, the newest first."""
    members: defaultdict[str | None, list[History]] = defaultdict(list)
    for agent in agents:
        members[agent.standing.session_id].append(agent)
    return sorted((_session(*group, now) for group in members.items()), key=lambda session: -session.start)


def _session(session_id: str | None, agents: list[History], now: float) -> Session:
    by_id = {agent.standing.agent_id: agent for agent in agents}
    spans = {agent_id: list(_spans(agent, now)) for agent_id, agent in by_id.items()}
    moments = []
    for own in spans.values():
        for _, began, ended in own:
            moments += [began, ended]
    start = min(moments, default=0)
    seconds = max(moments, default=0) - start
    scale = 100 / (seconds or 1)
    lanes = []
    for standing, branch in nested([agent.standing for agent in agents]):
        own = spans[standing.agent_id]
        bars = [
            Bar(status, min((began - start) * scale, 100 - NARROWEST), max((ended - began) * scale, NARROWEST))
            for status, began, ended in own
        ]
        lanes.append(Lane(by_id[standing.agent_id], branch, bars, _length(own)))
    return Session(session_id, start, seconds, lanes)


def _length(spans: list[tuple[str, float, float]]) -> float | None:
    if not spans:
        return None
    _, began, _ = spans[0]
    _, _, ended = spans[-1]
    return ended - began


def _spans(agent: History, now: float) -> Iterator[tuple[str, float, float]]:
    """Yield (status, start, end) for each attempt, and for work that has no verdict."""
    standing = agent.standing
    if (began := standing.started_at) is None:
        return
    for attempt in agent.attempts:
        yield outcome_of(attempt), began, attempt["judged_at"]
        began = attempt["judged_at"]
    if standing.is_active or not agent.attempts:
        yield standing.outcome, began, standing.ended_at or now
