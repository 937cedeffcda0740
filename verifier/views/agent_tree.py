"""Puts agents in the order of their family tree."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from verifier.views.overview import AgentStatus


def nested(agents: Sequence[AgentStatus]) -> Iterator[tuple[AgentStatus, str]]:
    """Yield each agent after its parent, with the branch that leads to it. Siblings keep their order."""
    known = {agent.agent_id for agent in agents}
    children: defaultdict[str | None, list[AgentStatus]] = defaultdict(list)
    for agent in agents:
        parent = agent.parent_agent_id if agent.parent_agent_id in known else None
        children[parent].append(agent)
    seen: set[str] = set()

    def walk(agent: AgentStatus, branch: str, stem: str) -> Iterator[tuple[AgentStatus, str]]:
        if agent.agent_id in seen:
            return
        seen.add(agent.agent_id)
        yield agent, branch
        for child in children[agent.agent_id]:
            if child is children[agent.agent_id][-1]:
                yield from walk(child, stem + "└ ", stem + "  ")
            else:
                yield from walk(child, stem + "├ ", stem + "│ ")

    # Damaged records can make a ring, which no root leads to.
    for agent in (*children[None], *agents):
        yield from walk(agent, "", "")
