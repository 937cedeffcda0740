"""Judges the main agent's turn at its end, if it changed or claimed anything."""

from __future__ import annotations

import time
from functools import cache, partial

from verifier.errors import VerifierError
from verifier.lifecycle.polling import has_agents_at_work
from verifier.lifecycle.submission import await_verdict, submit
from verifier.lifecycle.turns import run_of, session_tally
from verifier.model.contract import MAIN
from verifier.model.event import Answer
from verifier.model.limits import MAX_WORDS_READ
from verifier.store import turns
from verifier.store.runs import AgentRun, session_runs
from verifier.views.wording import results

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from verifier.lifecycle.hook import Hook
    from verifier.model.aliases import Json
    from verifier.model.run import Turn

UNSEEN = "verifier has no record of this turn's start, so the turn was NOT judged."


def judge_turn(hook: Hook) -> Answer:
    turn = turns.load(hook.project, hook.event.session_id)
    if turn is None:
        contract = hook.contract_for(MAIN)
        if contract and contract.judges_turns and contract.enforced:
            return Answer(notice=UNSEEN)
        return Answer()
    if hook.registration not in (None, turn.registration) or _is_waiting(hook):
        return Answer()
    tally, answer = session_tally(hook), Answer()
    # It takes a snapshot, which a turn that is being judged already may not need.
    has_changed = cache(partial(_has_changed, hook, turn, has_written=tally.writes != turn.writes))
    if _needs_verdict(hook, turn, has_changed):
        run = run_of(hook, turn)
        job_id = submit(hook, run, "turn", hook.event.message, last_call=tally.last_call)
        if run.enforced:
            verdict = await_verdict(hook, run, job_id)
            if not verdict["final"]:
                return Answer(send_back=results.for_repair_in_words(run, verdict))
            answer.notice = results.for_person(verdict)
            turn.has_met_task = verdict["status"] == "verified"
    may_leave_task = turn.has_task and (turn.changed_nothing or not turn.closed_at)
    turn.changed_nothing = may_leave_task and not has_changed()
    if turn.changed_nothing:
        from verifier.analysis.statements.endings import ends_in_question

        turn.awaits_answer = ends_in_question(hook.event.message)
    # Another hook may yet send the agent back to work, so the turn's start is kept.
    turn.closed_at, turn.writes, turn.broke_off = time.time(), tally.writes, False
    turns.save(hook.project, hook.event.session_id, turn)
    return answer


def _is_waiting(hook: Hook) -> bool:
    event = hook.event
    if hook.host.polls_results:
        return has_agents_at_work(hook)
    if event.awaits_agents or not event.background_ids:
        return event.awaits_agents
    from verifier.analysis.statements.endings import says_it_waits

    # A command such as a server may run for the whole session.
    return says_it_waits(event.message)


def _needs_verdict(hook: Hook, turn: Turn, has_changed: Callable[[], bool]) -> bool:
    run = AgentRun.load(hook.project, turn.run_id)
    if run and run.state != "finished":
        return True
    if has_changed():
        return True
    if turn.closed_at:
        return False
    if turn.task:
        return True
    if not _checks_claims(turn.contract.get("source", {})):
        return False
    from verifier.analysis.statements import read_statements

    return any(not statement.is_loose for statement in read_statements(hook.event.message[:MAX_WORDS_READ]))


def _checks_claims(source: Json) -> bool:
    if source.get("extends") and "claims" not in source.get("without", ()):
        return True
    return any(check.get("type") == "claims" for check in source.get("checks", ()))


def _has_delegated(hook: Hook, turn: Turn) -> bool:
    """Tell whether an agent has started or resumed since the turn began or was last closed.

    A message or a skill can set an agent to work, though the call itself writes nothing.
    """
    agents = (run for run in session_runs(hook.project, hook.event.session_id) if not run.is_turn)
    return any(run.resumed_at >= (turn.closed_at or turn.started_at) for run in agents)


def _has_changed(hook: Hook, turn: Turn, *, has_written: bool) -> bool:
    if not turn.workspace or not (has_written or _has_delegated(hook, turn)):
        return False
    from verifier.workspace import Workspace, locate

    project = hook.project
    if turn.start is None or locate(project.root, hook.event.cwd or project.root) != turn.workspace:
        return True
    try:
        now = Workspace(turn.workspace, project.snapshots, project.generated, hook.environment).snapshot()
    except (VerifierError, OSError):  # The worker meets the same fault, and reports it.
        return True
    # A commit in another work tree moves a reflog.
    return now["tree"] != turn.start["tree"] or now.get("reflogs") != turn.start.get("reflogs")
