"""Judges the work so far, in the hook after a shell line that runs `verifier try`.

The command itself runs nothing. So the agent's shell cannot choose the environment or write the result, and
neither its sandbox nor its time limit applies.
"""

from __future__ import annotations

from verifier.errors import VerifierError
from verifier.lifecycle import shell_environment
from verifier.lifecycle.submission import await_verdict
from verifier.lifecycle.turns import run_of
from verifier.store import evidence, queue, turns, workers
from verifier.views.wording import results

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.lifecycle.hook import Hook
    from verifier.model.tool_call import ToolCall
    from verifier.store.runs import AgentRun


def try_work(hook: Hook, call: ToolCall, run: AgentRun | None) -> str | None:
    """Judge the work so far, and return what to tell the agent."""
    if not hook.event.agent_id:
        turn = turns.load(hook.project, hook.event.session_id)
        if turn and hook.registration not in (None, turn.registration):
            return None
        run = run_of(hook, turn) if turn else None
    if run is None or not run.verifies:
        return "verifier try: no contract checks your work, so nothing was run. Run the tests yourself."
    try:
        last_call = call.id if hook.host.shares_call_ids else None
        job_id = queue.submit(run, "try", shell_environment.for_checks(hook, run), last_call=last_call)
        if not run.is_trying:
            return "verifier try: nothing was run, because you have handed in your work."
        workers.ensure(hook.project, hook.environment)
        verdict = await_verdict(hook, run, job_id)
    except (VerifierError, OSError) as error:
        return f"verifier try could not judge your work, so run the tests yourself: {error}"
    evidence.note(run, "try", status=verdict["status"], reason=verdict["reason"])
    return results.for_try(verdict, has_report=not run.is_turn)
