"""Has the worker start the examiner at an agent's first call that could write, so that it runs beside the agent."""

from __future__ import annotations

import os

from verifier.lifecycle import shell_environment
from verifier.store import queue, turns, workers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.lifecycle.hook import Hook
    from verifier.model.tool_call import ToolCall
    from verifier.store.runs import AgentRun


def start_examiner(hook: Hook, call: ToolCall, caller: AgentRun) -> None:
    if not _could_write(hook, call):
        return
    run = caller if hook.event.agent_id else _turns_run(hook)
    if run is None or not run.start or run.fault or os.path.exists(run.examiner_marker):
        return
    queue.submit_examination(run, shell_environment.for_checks(hook, run), call.command)
    workers.ensure(hook.project, hook.environment)


def _could_write(hook: Hook, call: ToolCall) -> bool:
    """Tell it by the tool alone. The worker reads a shell line, since the parser would slow the hook."""
    if call.kind == "spawn":
        contract = hook.contract_for(call.spawned_type)
        return contract is not None and contract.binds_writers
    return call.kind in ("write", "shell", "other")


def _turns_run(hook: Hook) -> AgentRun | None:
    from verifier.lifecycle.turns import unstored_run

    turn = turns.load(hook.project, hook.event.session_id)
    if turn is None or hook.registration not in (None, turn.registration):
        return None
    # The files that the turn changes will decide whether it continues that work, and so what its task is.
    if turn.unfinished and turn.unfinished.get("paths"):
        return None
    return unstored_run(hook, turn)
