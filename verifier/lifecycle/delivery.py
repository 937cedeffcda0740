"""The parent gets the verdict in place of the prose. An agent that arrives with no verdict gets one here."""

from __future__ import annotations

from verifier.errors import Abandoned, StillJudging, VerifierError
from verifier.lifecycle import background_agents, runs, workflows
from verifier.lifecycle.submission import await_verdict, end_early, submit
from verifier.model.event import AgentResult, Answer
from verifier.model.limits import CONTEXT_LIMIT
from verifier.store import queue, spawns, verdicts
from verifier.store.folders import write_fault
from verifier.store.runs import AgentRun, load_all, session_runs
from verifier.store.waiters import HOOK_KILLED
from verifier.views.wording import results

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.lifecycle.hook import Hook
    from verifier.model.verdict import Reason, StoredVerdict

RESUMED = "The agent was resumed after this result, so nothing vouches for it. A new verdict will follow."
WAITING = (
    "PENDING {} {}: it is waiting for a background command of its own. "
    "Nothing vouches for what it has said so far. Its verdict will follow."
)
BEING_CHECKED = "PENDING {} {}: its checks are still running. Make one tool call that only reads, to wait for them."


def wake(hook: Hook) -> Answer:
    return Answer(wake=_can_replace(hook))


def deliver(hook: Hook) -> Answer:
    """Answer an event that brings the results of agents."""
    found, notes = [], []
    for result in hook.event.results:
        if result.workflow:
            notes += _workflow_verdicts(hook, result)
        elif waiting := _waiting_run(hook, result):
            if waiting.enforced:
                notes.append(WAITING.format(waiting.agent_type, waiting.id))
        elif verdict := _verdict_for(hook, result):
            found.append(verdict)
    if not (found or notes):
        return Answer()
    if found:
        notes.append(results.attached(hook.project, [beside_prose(hook, verdict) for verdict in found]))
    attached = "\n\n".join(notes)
    if not _can_replace(hook):
        return Answer(context=attached)
    replacement = attached
    if found:
        replacement = results.for_parent(hook.project, found[0], hook.event.room)
    return Answer(replacement=replacement, fallback=attached)


def beside_prose(hook: Hook, verdict: StoredVerdict) -> StoredVerdict:
    """Return a verdict without the agent's words, if its reader gets those in the prose too."""
    for run in load_all(hook.project, [verdict["agent_id"]]):
        if run.has_report_in_prose:
            return verdict | {"report": None, "answer": None}
    return verdict


def _workflow_verdicts(hook: Hook, result: AgentResult) -> list[str]:
    agents = workflows.agents_of(hook, result.workflow)
    if result.route == "poll":
        agents = [run for run in agents if run.state == "finished"]
    settled = [
        settle(hook, AgentResult(route="call", agent_id=run.id, agent_type=run.agent_type, failure=result.failure))
        for run in agents
        if hook.owns(run)
    ]
    halted = [run for run in agents if run.halted and not run.replaces_prose and hook.owns(run)]
    found = [verdict for verdict in settled if verdict]
    if not (found or halted):
        return []
    limit = CONTEXT_LIMIT // len(hook.event.results)
    return [results.for_workflow(hook.project, found, halted, limit)]


def _waiting_run(hook: Hook, result: AgentResult) -> AgentRun | None:
    """Return the agent's run if it has only stopped to wait for a command. The host notifies a parent of that too."""
    if result.route != "notification" or result.failure:
        return None
    for run in load_all(hook.project, [result.agent_id]):
        if run.verifies and run.state == "running" and (result.is_interim or run.awaited_commands):
            return run
    return None


def background_verdicts(hook: Hook, parent: AgentRun, *, only_rejections: bool = False) -> str | None:
    """Return, in words, the verdicts that a subagent is owed on its background agents."""
    found, notes = [], []
    for run in background_agents.take_ended(hook, parent):
        try:
            verdict = settle(hook, AgentResult(route="call", agent_id=run.id, agent_type=run.agent_type))
        except StillJudging:
            background_agents.expect(hook, parent.id, run.id)
            notes.append(BEING_CHECKED.format(run.agent_type, run.id))
            continue
        if verdict and (verdict["status"] == "rejected" or not only_rejections):
            found.append(beside_prose(hook, verdict))
    if found:
        # A rule's note may share the hook's context.
        notes.append(results.attached(hook.project, found, CONTEXT_LIMIT // 2))
    return "\n\n".join(notes) or None


def _can_replace(hook: Hook) -> bool:
    if not hook.event.room or len(hook.event.results) != 1:
        return False
    [result] = hook.event.results
    if result.workflow:
        return False
    if result.route != "notification":
        return True
    # A notification is withheld, and the main thread is woken with the verdict. Only one registration may do that.
    try:
        run = AgentRun.load(hook.project, result.agent_id)
    except Exception:
        return False
    return run is not None and run.replaces_prose and not run.parent_agent_id and hook.owns(run)


def _verdict_for(hook: Hook, result: AgentResult) -> StoredVerdict | None:
    """Return the verdict that goes with a result, or None if the prose is to go through."""
    if result.route in ("launch", "call"):
        _link_to_spawn(hook, result)
    if result.route == "launch":
        if hook.event.agent_id:
            background_agents.expect(hook, hook.event.agent_id, result.agent_id)
        return _unrecordable(hook, result)
    if result.route == "poll":
        run = AgentRun.load(hook.project, result.agent_id)
        if run is None or run.state != "finished":
            return None
    if result.route == "failed_call":
        run = _spawned_by_call(hook, result)
        if run is None:
            return None
        result.agent_id, result.agent_type = run.id, run.agent_type
    return settle(hook, result)


def _link_to_spawn(hook: Hook, result: AgentResult) -> None:
    assert hook.event.call
    try:
        if spawn := spawns.of_call(hook.project, hook.event.session_id, hook.event.call.id):
            spawns.link(hook.project, hook.event.session_id, spawn, result.agent_id)
    except (VerifierError, OSError):  # The link is needed only where the host keeps no transcript.
        pass


def _unrecordable(hook: Hook, result: AgentResult) -> StoredVerdict | None:
    """Return a rejection for a launched agent whose run cannot be recorded.

    A notification does not say what type its agent is, so with no record the parent must be told at the launch.
    """
    if load_all(hook.project, [result.agent_id]):
        return None
    run = _unstored_run(hook, result)
    if run.replaces_prose and (fault := write_fault(hook.project)):
        return verdicts.unjudged(run, "error", fault)
    return None


def _spawned_by_call(hook: Hook, result: AgentResult) -> AgentRun | None:
    assert hook.event.call
    for run in reversed(session_runs(hook.project, hook.event.session_id)):
        if not run.spawn_call_id and not run.delivered:
            runs.record_metadata(hook, run)
        if run.spawn_call_id == hook.event.call.id or run.id in result.mentioned_ids:
            return run
    return None


def settle(hook: Hook, result: AgentResult) -> StoredVerdict | None:
    """Return the final verdict of an agent that has ended. A fault gives a rejection."""
    run = None
    try:
        result.agent_type = result.agent_type or runs.spawned_type(hook, result.agent_id)
        run = runs.find(hook, result.agent_id, result.agent_type)
        # On these routes the prose is the message that was handed back, which is the verdict already.
        if run is None or (run.handed_back and result.route in ("call", "hand_back")):
            return None
        may_be_stale = result.route in ("notification", "hand_back") and run.state != "finished"
        if may_be_stale and run.has_stale_notification:
            with run.editing():
                run.has_stale_notification = False
            return _rejection(run, "incomplete", RESUMED)
        if result.failure and result.was_interrupted and run.enforced:
            queue.interrupt(run, result.failure)
        return _final_verdict(hook, run, result.failure)
    except (Abandoned, StillJudging):
        raise
    except Exception as error:
        if run is None:
            return unstored_rejection(hook, result, str(error))
        return _rejection(run, "error", str(error))


def unstored_rejection(hook: Hook, result: AgentResult, fault: str) -> StoredVerdict | None:
    return _rejection(_unstored_run(hook, result), "error", fault)


def _rejection(run: AgentRun, reason: Reason, message: str) -> StoredVerdict | None:
    """Reject an agent unjudged, or return None if its prose is to go through."""
    if not run.replaces_prose:
        return None
    return verdicts.unjudged(run, reason, message)


def _final_verdict(hook: Hook, run: AgentRun, failure: str | None) -> StoredVerdict | None:
    if run.state == "judging" and run.hold:
        with run.editing():
            run.has_left = True
    while True:
        if run.state == "finished" and _needs_new_verdict(run, failure):
            runs.reopen(hook, run)
        if run.state == "running" and (failure or not run.verifies):
            end_early(hook, run, failure or "")
        elif run.state == "running":
            submit(hook, run, "late")
        if not run.replaces_prose:
            return None
        verdict = await_verdict(hook, run, run.job)
        if verdict["final"] and not _needs_new_verdict(run, failure):
            with run.editing():
                run.delivered, run.has_stale_notification, run.hold = True, False, None
            return verdict


def _needs_new_verdict(run: AgentRun, failure: str | None) -> bool:
    """Tell whether the agent may have written since its checks began, or they were stopped only for a lost hook."""
    if run.delivered or run.halted:
        return False
    return run.hold == "outdated" or (run.interruption == HOOK_KILLED and not failure)


def _unstored_run(hook: Hook, result: AgentResult) -> AgentRun:
    """Make a run in memory for an agent whose record can be neither read nor written."""
    agent_type = result.agent_type
    contract = hook.contract_for(agent_type) if agent_type else None
    return runs.new_run(hook, result.agent_id, agent_type, contract)
