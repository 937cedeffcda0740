"""Handles the end of the main thread's turn, and of its session."""

from __future__ import annotations

from verifier.lifecycle.polling import due_verdicts
from verifier.lifecycle.submission import end_early
from verifier.lifecycle.turn_verdicts import judge_turn
from verifier.lifecycle.turns import drop_turn, note_sent_back
from verifier.model.event import Answer
from verifier.store import queue, turns, verdicts
from verifier.store.runs import active_runs, session_runs
from verifier.views.wording import results

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.lifecycle.hook import Hook
    from verifier.store.runs import AgentRun


def turn_end(hook: Hook) -> Answer:
    if hook.event.agent_id:
        return Answer()
    if hook.event.background_ids == []:
        _end_agents(hook, "The agent was killed, or its parent's turn was interrupted.")
    unread = _unread_rejections(hook)
    if not unread and hook.project.settings.remind:
        unread = _reminder(hook)
    answer = Answer(send_back=unread) if unread else judge_turn(hook)
    if answer.send_back:
        note_sent_back(hook, answer.send_back)
    return answer


def session_end(hook: Hook) -> Answer:
    cause = "The session ended before the agent finished."
    for run in active_runs(hook.project):
        # An observed agent is judged with nobody waiting, even after its session.
        if run.enforced and run.session_id == hook.event.session_id:
            queue.interrupt(run, cause)
    _end_agents(hook, cause)
    if turn := turns.load(hook.project, hook.event.session_id):
        drop_turn(hook, turn, cause)
    return Answer()


def _end_agents(hook: Hook, cause: str) -> None:
    for run in active_runs(hook.project):
        is_agent = not (run.is_team_check or run.is_turn)
        if is_agent and run.session_id == hook.event.session_id and run.state == "running":
            end_early(hook, run, cause)


def _judged_runs(hook: Hook) -> list[AgentRun]:
    runs = session_runs(hook.project, hook.event.session_id)
    return [run for run in runs if run.enforced and run.state == "finished" and run.job and not run.is_turn]


def _unread_rejections(hook: Hook) -> str | None:
    if hook.host.polls_results:
        return due_verdicts(hook, only_rejections=True)
    return _teammates_rejections(hook)


def _teammates_rejections(hook: Hook) -> str | None:
    """Return the rejections of teammates that their lead has not been told of.

    A teammate's words reach its lead through no hook, so the lead is told of a rejection before it finishes.
    """
    due = [run for run in _judged_runs(hook) if run.is_teammate and not run.delivered and hook.owns(run)]
    found = [verdicts.of_job(run, run.job) for run in due]
    for run in due:
        with run.editing():
            run.delivered = run.reminded = True
    rejections = [verdict for verdict in found if verdict["status"] == "rejected"]
    if not rejections:
        return None
    return results.attached(hook.project, rejections)


def _reminder(hook: Hook) -> str | None:
    """Return a reminder of the rejections that stand. One is superseded once a later agent of its type is verified."""
    judged = [(run, verdicts.of_job(run, run.job)) for run in _judged_runs(hook) if not run.parent_agent_id]
    verified = [run for run, verdict in judged if verdict["status"] == "verified"]
    rejections = []
    for run, verdict in judged:
        later = (other for other in verified if other.resumed_at >= (run.finished_at or 0))
        is_superseded = any(other.agent_type == run.agent_type for other in later)
        if verdict["status"] == "rejected" and not run.reminded and not is_superseded:
            rejections.append(verdict)
            with run.editing():
                run.reminded = True
    return results.reminder(rejections) if rejections else None
