"""Tracks the background agents of a subagent. Their prose reaches it through no hook, so their verdicts follow."""

from __future__ import annotations

from verifier.store.runs import AgentRun, load_all

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.lifecycle.hook import Hook


def expect(hook: Hook, parent_id: str, agent_id: str) -> None:
    parent = AgentRun.load(hook.project, parent_id)
    if parent is None or parent.state == "finished":
        return
    with parent.editing():
        if agent_id not in parent.background_agents:
            parent.background_agents = [*parent.background_agents, agent_id]
        parent.watch_calls()


def take_ended(hook: Hook, parent: AgentRun) -> list[AgentRun]:
    """Take and return the agents whose verdicts are due. Each is given once, though hooks run in parallel."""
    with parent.editing():
        ended = [run for run in load_all(hook.project, parent.background_agents) if _has_ended(hook, run)]
        if ended:
            ended_ids = {run.id for run in ended}
            parent.background_agents = [agent_id for agent_id in parent.background_agents if agent_id not in ended_ids]
            if not (parent.background_agents or parent.contract or parent.steered):
                parent.unwatch_calls()
    return [run for run in ended if run.replaces_prose and not run.delivered]


def are_at_work(hook: Hook, parent: AgentRun) -> bool:
    """Tell whether any background agent or awaited command of the parent, at any depth, is still at work.

    The host does not list an agent that waits for agents or commands of its own, but it lists those.
    """
    if not {*parent.background_agents, *parent.awaited_commands}.isdisjoint(hook.event.background_ids or ()):
        return True
    return any(are_at_work(hook, run) for run in load_all(hook.project, parent.background_agents))


def _has_ended(hook: Hook, run: AgentRun) -> bool:
    if (run.state == "finished" and not run.hold) or run.has_left:
        return True
    # One that reached its turn limit fired no event, but the host no longer lists it.
    listed = hook.event.background_ids
    return listed is not None and run.id not in listed and not are_at_work(hook, run)
