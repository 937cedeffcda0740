"""Looks for results and failed agents at each event, on a host that fires no event for either."""

from __future__ import annotations

import time

from verifier.errors import Abandoned
from verifier.model.event import AgentResult
from verifier.model.limits import CONTEXT_LIMIT
from verifier.store import workers
from verifier.store.files import names_in
from verifier.store.runs import AgentRun, active_runs, load_all

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.lifecycle.hook import Hook

POLL_SECONDS = 0.1


def due_verdicts(hook: Hook, *, only_rejections: bool = False) -> str | None:
    """Return, in words, the verdicts that the agent of this event is owed on the agents that it spawned."""
    ended = [result for run in _undelivered(hook) if (result := _result(hook, run))]
    if not ended:
        return None
    from verifier.lifecycle.delivery import beside_prose, settle
    from verifier.views.wording import results

    found = []
    for result in ended:
        verdict = settle(hook, result)
        if verdict and (verdict["status"] == "rejected" or not only_rejections):
            found.append(beside_prose(hook, verdict))
    if not found:
        return None
    # A rule's note, or the result of a try, may share the hook's context.
    return results.attached(hook.project, found, CONTEXT_LIMIT * 3 // 4)


def await_checks(hook: Hook) -> None:
    """Go on waiting while all of the caller's agents wait for their checks. It would only ask again, or give up."""
    while (runs := _undelivered(hook)) and all(run.state == "judging" and run.enforced for run in runs):
        if hook.abandoned():
            raise Abandoned
        if not workers.is_alive(hook.project):
            return
        time.sleep(POLL_SECONDS)


def has_agents_at_work(hook: Hook) -> bool:
    own = (run for run in active_runs(hook.project) if run.session_id == hook.event.session_id and not run.is_turn)
    return any(hook.host.silent_end(run) is None for run in own)


def _undelivered(hook: Hook) -> list[AgentRun]:
    prefix = f"{hook.event.session_id}."
    names = (name for name in names_in(hook.project.undelivered) if name.startswith(prefix))
    runs = load_all(hook.project, (name.removeprefix(prefix) for name in names))
    return [run for run in runs if run.parent_agent_id == hook.event.agent_id]


def _result(hook: Hook, run: AgentRun) -> AgentResult | None:
    result = AgentResult(route="found", agent_id=run.id, agent_type=run.agent_type)
    if run.state == "finished" or run.is_ending:
        if run.interruption:
            result.failure = hook.host.silent_end(run) or None
        return result
    if (cause := hook.host.silent_end(run)) is not None:
        result.failure, result.was_interrupted = cause or None, bool(cause)
        return result
    return None
