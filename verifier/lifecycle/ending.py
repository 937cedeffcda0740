"""Stop and SessionEnd: the main thread ends its turn, or its session."""

from __future__ import annotations

from verifier.lifecycle.stopping import end_early
from verifier.store import verdicts
from verifier.store.runs import active_runs, session_runs
from verifier.views.wording import results

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.lifecycle.hook import Invocation
    from verifier.store.codec import Json


def stop(hook: Invocation) -> Json:
    if hook.agent_id:
        return {}
    if hook.event.get("background_tasks") == []:
        _end_agents(hook, "The agent was killed, or its parent's turn was interrupted.")
    return _deliver_for_teammates(hook) or (_remind(hook) if hook.project.settings["remind"] else {})


def session_end(hook: Invocation) -> Json:
    # After /clear, background agents work on.
    if hook.event.get("reason") not in ("clear", "resume"):
        _end_agents(hook, "The session ended before the agent finished.")
    return {}


def _end_agents(hook: Invocation, cause: str) -> None:
    for run in active_runs(hook.project):
        if run["session_id"] == hook.session_id and run["state"] == "running" and not run["gate"]:
            end_early(hook, run, cause)


def _deliver_for_teammates(hook: Invocation) -> Json:
    """A teammate's words reach its lead through no hook, so the lead is told of a rejection before it finishes."""
    runs = [run for run in session_runs(hook.project, hook.session_id) if run["teammate"] and run.enforced]
    due = [run for run in runs if run["state"] == "finished" and run["job"] and not run["delivered"] and hook.owns(run)]
    rejections = [verdict for run in due if (verdict := verdicts.of_job(run, run["job"]))["status"] == "rejected"]
    for run in due:
        run.update(delivered=True, reminded=True)
    return {"decision": "block", "reason": results.attached(hook.project, rejections)} if rejections else {}


def _remind(hook: Invocation) -> Json:
    """A rejection is superseded once a later agent of the same type is verified."""
    runs = session_runs(hook.project, hook.session_id)
    ended = [run for run in runs if run["state"] == "finished" and run["job"] and not run["parent_agent_id"]]
    judged = [(run, verdicts.of_job(run, run["job"])) for run in ended if run.enforced]
    passed = [run for run, verdict in judged if verdict["status"] == "verified"]
    standing = [
        (run, verdict)
        for run, verdict in judged
        if verdict["status"] == "rejected"
        and not run["reminded"]
        and not any(p["agent_type"] == run["agent_type"] and p["resumed_at"] >= run["finished_at"] for p in passed)
    ]
    for run, _ in standing:
        run.update(reminded=True)
    return {"decision": "block", "reason": results.reminder([verdict for _, verdict in standing])} if standing else {}
