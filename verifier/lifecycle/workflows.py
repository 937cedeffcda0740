"""A workflow's agents. A script starts them, so no spawning call is there to refuse, and none brings their results."""

from __future__ import annotations

from verifier import policy
from verifier.lifecycle import runs
from verifier.model.contract import MAIN
from verifier.store.runs import AgentRun, session_runs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.lifecycle.hook import Hook


def apply_spawn_rules(hook: Hook, run: AgentRun) -> None:
    """An agent that its parent could not have spawned is halted."""
    parent = AgentRun.load(hook.project, run.parent_agent_id) if run.parent_agent_id else None
    rules = parent.contract if parent else hook.contract_for(MAIN)
    if rules is None or not rules.enforced:
        return
    scope = policy.AgentScope(
        workspace=run.workspace,
        has_contract=lambda agent_type: hook.contract_for(agent_type) is not None,
        depth=parent.depth if parent else 0,
    )
    refusal = policy.spawn_refusal(rules.policy, run.agent_type, scope) if rules.policy else None
    with run.editing():
        run.needs_task = rules.task_required and parent is None
        if refusal:
            run.halted, run.steered = f"{rules.file} does not let its parent start it. {refusal}", True
            run.watch_calls()


def agents_of(hook: Hook, workflow: str) -> list[AgentRun]:
    found = session_runs(hook.project, hook.event.session_id)
    for run in found:
        if not run.depth and not run.is_turn:
            runs.record_metadata(hook, run)
    return [run for run in found if run.workflow == workflow]
