"""Handles a workflow's agents.

A script starts them, so no spawning call is there to refuse, and none brings their results.
"""

from __future__ import annotations

from verifier import policy
from verifier.lifecycle import runs
from verifier.model.contract import MAIN
from verifier.store.runs import AgentRun, session_runs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.lifecycle.hook import Hook


def apply_spawn_rules(hook: Hook, run: AgentRun) -> None:
    """Halt an agent that its parent could not have spawned. The host says what started it only after its start."""
    runs.record_metadata(hook, run)
    if not run.depth and not run.workflow:
        return
    with run.editing():
        run.may_be_in_workflow = False
        if run.workflow:
            _apply(hook, run)
        if not (run.contract or run.steered or run.background_agents):
            run.unwatch_calls()


def _apply(hook: Hook, run: AgentRun) -> None:
    parent = None
    if run.parent_agent_id:
        parent = AgentRun.load(hook.project, run.parent_agent_id)
    if parent:
        rules, depth = parent.contract, parent.depth
    else:
        rules, depth = hook.contract_for(MAIN), 0
    if rules is None or not rules.enforced:
        return
    scope = policy.AgentScope(
        workspace=run.workspace,
        has_contract=hook.would_bind,
        depth=depth,
    )
    run.needs_task = rules.task_required and parent is None
    if rules.policy and (refusal := policy.spawn_refusal(rules.policy, run.agent_type, scope)):
        run.halted, run.steered = f"{rules.file} does not let its parent start it. {refusal}", True


def agents_of(hook: Hook, workflow: str) -> list[AgentRun]:
    found = session_runs(hook.project, hook.event.session_id)
    for run in found:
        if not run.depth and not run.is_turn:
            runs.record_metadata(hook, run)
    return [run for run in found if run.workflow == workflow]
