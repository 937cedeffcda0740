"""Begins the main agent's turn. Its first tool call records the workspace, so a prompt waits for no snapshot."""

from __future__ import annotations

import os
import time

from verifier.errors import ConfigError
from verifier.lifecycle import caller, runs
from verifier.lifecycle.tally import Tally
from verifier.model.contract import MAIN, CompiledContract
from verifier.model.run import Turn
from verifier.store import queue, turns
from verifier.store.prompts import with_prompt
from verifier.store.runs import AgentRun

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.lifecycle.hook import Hook


def begin_turn(hook: Hook) -> str | None:
    """Begin a turn at a prompt, or go on with the open one. Return a notice for the person, if there is one."""
    event, contract = hook.event, hook.contract_for(MAIN)
    turn = turns.load(hook.project, event.session_id)
    if turn and turn.sent_back and turn.sent_back in event.prompt and not (turn.closed_at or turn.broke_off):
        event.prompt = ""  # A host may bring our own reason for sending the agent back as a prompt.
    if turn is None or not _goes_on(hook, turn):
        earlier = turn
        if earlier:
            drop_turn(hook, earlier, "The turn was interrupted.")
        if contract is None or not contract.judges_turns:
            turns.forget(hook.project, event.session_id)
            return None
        turn = _new_turn(hook, contract)
        if earlier and (earlier.broke_off or earlier.unfinished):
            from verifier.lifecycle.unfinished import carry_over

            _record_workspace(hook, turn)
            carry_over(hook, earlier, turn)
        elif earlier and earlier.changed_nothing:
            from verifier.lifecycle.unfinished import keep_task_if_answered

            keep_task_if_answered(event.prompt, earlier, turn)
        if earlier and earlier.prompts and not event.prompt:
            # The host has woken the agent, whose task is still the last one.
            turn.prompts, turn.replies_of = earlier.prompts, earlier.replies_of or earlier.run_id
    from verifier.lifecycle.delegation import task_in, updated_task

    notice = None
    try:
        if task := task_in(event.prompt, hook.project.root):
            turn.task, turn.task_problem = updated_task(turn.task, task), None
    except ConfigError as error:
        turn.task_problem = str(error)
        notice = f"verifier will check none of this prompt's done-when blocks: {error}"
    if turn.contract.get("asks_models"):
        turn.prompts = with_prompt(turn.prompts, event.prompt)
    turns.save(hook.project, event.session_id, turn)
    if turn.contract.get("examines"):
        from verifier.store import workers

        # Started now, the worker costs the first write no time.
        workers.ensure(hook.project, hook.environment)
    return notice


def note_sent_back(hook: Hook, reason: str) -> None:
    if turn := turns.load(hook.project, hook.event.session_id):
        turn.sent_back = reason.partition("\n")[0]
        turns.save(hook.project, hook.event.session_id, turn)


def record_start(hook: Hook) -> None:
    """Record the workspace before the turn's first tool call. The agent cannot have changed anything until then."""
    turn = turns.load(hook.project, hook.event.session_id)
    if turn is None or turn.workspace:
        return
    # Parallel calls all wait for the one snapshot.
    with turns.lock(hook.project, hook.event.session_id):
        turn = turns.load(hook.project, hook.event.session_id)
        if turn and not turn.workspace:
            _record_workspace(hook, turn)


def drop_turn(hook: Hook, turn: Turn, cause: str) -> None:
    """Give up a turn. What it leaves unjudged is kept for the next prompt, which may come in a resumed session."""
    has_written = session_tally(hook).writes != turn.writes
    turn.broke_off = turn.broke_off or has_written or (turn.has_task and not turn.closed_at)
    if turn.broke_off or turn.unfinished:
        turns.save(hook.project, hook.event.session_id, turn)
    else:
        turns.forget(hook.project, hook.event.session_id)
    run = AgentRun.load(hook.project, turn.run_id)
    if run and run.state == "running":
        from verifier.lifecycle.submission import end_early

        end_early(hook, run, cause)
    elif run and run.enforced:
        queue.interrupt(run, cause)


def run_of(hook: Hook, turn: Turn) -> AgentRun:
    """Return the turn's run, which is stored from now on."""
    if run := AgentRun.load(hook.project, turn.run_id):
        runs.reopen(hook, run)
    else:
        if not turn.workspace:
            _record_workspace(hook, turn)
        if turn.unfinished:
            from verifier.lifecycle.unfinished import take_up_if_continued

            take_up_if_continued(hook, turn)
            turns.save(hook.project, hook.event.session_id, turn)
        run = runs.begin(hook, unstored_run(hook, turn))
    with run.editing():
        run.task, run.task_problem, run.prompts = turn.task, turn.task_problem, turn.prompts
    return run


def unstored_run(hook: Hook, turn: Turn) -> AgentRun:
    run = runs.new_run(hook, turn.run_id, MAIN, CompiledContract.from_json(turn.contract))
    run.is_turn, run.started_at = True, turn.started_at
    run.transcript = hook.event.main_transcript or ""
    run.workspace, run.start = turn.workspace, turn.start
    run.rule_digests, run.fault = turn.rule_digests, turn.fault
    run.permissions = turn.permissions
    run.prompts, run.replies_of = turn.prompts, turn.replies_of
    return run


def session_tally(hook: Hook) -> Tally:
    return Tally.read(caller.main_run(hook, None))


def _goes_on(hook: Hook, turn: Turn) -> bool:
    """Tell whether the turn goes on after this prompt, with its work still to be judged.

    A prompt may come in the middle of a turn, or wake one that waits.
    """
    if turn.closed_at or turn.broke_off or turn.host_pid != hook.event.host_pid:
        return False
    if not hook.event.prompt:
        return True
    has_begun = session_tally(hook).writes != turn.writes or AgentRun.load(hook.project, turn.run_id) is not None
    # An agent that has only read so far is at work on its task all the same.
    is_reading = bool(turn.workspace) and turn.has_task
    return (has_begun or is_reading) and not hook.host.was_interrupted(hook.event)


def _new_turn(hook: Hook, contract: CompiledContract) -> Turn:
    return Turn(
        run_id=f"{MAIN}-{os.urandom(4).hex()}",
        contract=contract.to_json(),
        registration=hook.registration,
        host_pid=hook.event.host_pid,
        started_at=time.time(),
        writes=session_tally(hook).writes,
    )


def _record_workspace(hook: Hook, turn: Turn) -> None:
    contract = CompiledContract.from_json(turn.contract)
    run = runs.new_run(hook, turn.run_id, MAIN, contract)
    runs.record_workspace(hook, run, contract)
    turn.workspace, turn.start, turn.rule_digests, turn.fault = run.workspace, run.start, run.rule_digests, run.fault
    turn.permissions = run.permissions
    turns.save(hook.project, hook.event.session_id, turn)
