"""Handles an agent that hands in its work, by stopping or through a hand-back tool, or that ends on an error."""

from __future__ import annotations

import os
import time
from zlib import crc32

from verifier.errors import StillJudging, VerifierError
from verifier.lifecycle import background_agents, holding, runs, workflows
from verifier.lifecycle.polling import due_verdicts
from verifier.lifecycle.submission import await_verdict, end_early, submit
from verifier.lifecycle.tally import Tally
from verifier.model.event import AgentResult, Answer
from verifier.store import evidence, steering, turns, verdicts
from verifier.store.files import encode
from verifier.store.runs import AgentRun
from verifier.views.wording import briefings, results

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.lifecycle.hook import Hook
    from verifier.model.tool_call import ToolCall

TRANSCRIPT_SECONDS = 0.5
STILL_RUNNING = (
    "A background command of yours is still running. If you stop now, it is ended and nothing wakes you. "
    "Wait for it with a tool call if you need its result, then give your whole answer with the report."
)


def agent_stop(hook: Hook) -> Answer:
    event = hook.event
    if not event.room or not event.agent_id:
        return _stop(hook)
    # This is the host's one chance to replace the prose, so a fault must give a verdict too.
    from verifier.lifecycle.delivery import settle, unstored_rejection

    result = AgentResult(route="found", agent_id=event.agent_id, agent_type=event.agent_type)
    try:
        answer = _stop(hook)
        verdict = None if answer.send_back else settle(hook, result)
    except (VerifierError, OSError) as error:
        answer, verdict = Answer(), unstored_rejection(hook, result, str(error))
    if verdict:
        answer.replacement = results.for_parent(hook.project, verdict, event.room)
    return answer


def _stop(hook: Hook) -> Answer:
    event = hook.event
    if not event.agent_id or (not AgentRun.load(hook.project, event.agent_id) and _is_internal(hook)):
        return Answer()
    run = runs.find(hook, event.agent_id, event.agent_type)
    if run is None or not hook.owns(run) or run.handed_back or run.gave_output:
        return Answer()
    if run.may_be_in_workflow:
        workflows.apply_spawn_rules(hook, run)
    if unread := _unread(hook, run):
        return Answer(send_back=unread)
    if not run.verifies or (run.adopted and _is_internal(hook)):
        runs.record_metadata(hook, run)
        with run.editing():
            run.finish()
        evidence.note(run, "stop")
        return Answer()
    if event.is_interactive and "{" not in event.message and background_agents.are_at_work(hook, run):
        return Answer()  # It only waits: the host tells its parent nothing, and wakes it with a result.
    if "{" not in event.message and run.state == "running" and (waiting := _wait_for_commands(hook, run)):
        return waiting
    try:
        return _judge_stop(hook, run)
    except StillJudging:
        return holding.hold(run) if run.enforced else Answer()


def _judge_stop(hook: Hook, run: AgentRun) -> Answer:
    event = hook.event
    checksum = crc32(event.message.encode(errors="replace"))
    if run.hold and (answer := holding.wait_in_stop(hook, run, checksum)):
        return answer
    if run.state == "finished":
        # A host can repeat a stop. One that fires no start for a follow-up does not.
        is_repeated = run.message_checksum == checksum and not run.is_polled
        if (is_repeated and not run.interruption) or run.halted:
            return Answer()
        runs.go_on(hook, run)
    with run.editing():
        run.message_checksum = checksum
    job_id = submit(hook, run, "stop", event.message)
    if not run.enforced:
        return Answer()
    verdict = await_verdict(hook, run, job_id)
    if verdict["final"]:
        return Answer()
    return Answer(send_back=results.for_repair(run, verdict))


def hand_back(hook: Hook, run: AgentRun, message: str) -> Answer:
    """Judge a report that is the input of a tool call, and replace that input with the verdict."""
    # The host delivers only the first report. A second one finds the run ended, and gets the same verdict.
    if not run.handed_back and (unread := _unread(hook, run)):
        return Answer(send_back=unread)
    if not run.verifies:
        return Answer()
    if not run.enforced:
        submit(hook, run, "handback", message)
        _mark_handed_back(run)
        return Answer()
    try:
        verdict = await_verdict(hook, run, submit(hook, run, "handback", message))
        if not verdict["final"]:
            return Answer(send_back=results.for_repair(run, verdict))
        _mark_handed_back(run)
    except (VerifierError, OSError) as error:
        verdict = verdicts.unjudged(run, "error", str(error))
    return Answer(replacement=results.for_parent(hook.project, verdict, hook.event.room))


def give_output(hook: Hook, run: AgentRun, call: ToolCall) -> Answer:
    """Judge the output of an agent with a schema of its own, which cannot be sent back once it stops.

    The output goes on as it is.
    """
    if unread := _unread(hook, run):
        return Answer(send_back=unread)
    if not run.verifies:
        return Answer()
    job_id = submit(hook, run, "output", encode(call.input).decode())
    if run.enforced and not (verdict := await_verdict(hook, run, job_id))["final"]:
        return Answer(send_back=results.for_repair_in_words(run, verdict, f"call {call.name} again"))
    with run.editing():
        run.gave_output = True
    return Answer()


def agent_error(hook: Hook) -> Answer:
    agent_id = hook.event.agent_id
    if agent_id:
        run = AgentRun.load(hook.project, agent_id)
        if run and run.state == "running":
            end_early(hook, run, f"The agent ended on an API error: {hook.event.message or 'unknown'}")
    elif turn := turns.load(hook.project, hook.event.session_id):
        from verifier.lifecycle.turns import drop_turn

        drop_turn(hook, turn, f"The turn broke off: {hook.event.message or 'unknown'}")
    return Answer()


def _wait_for_commands(hook: Hook, run: AgentRun) -> Answer | None:
    """Answer an agent that has stopped with no report while a command of its own still runs."""
    listed = hook.event.background_ids
    if not listed or run.halted or run.hold:
        return None
    with Tally(run) as tally:
        running = [task for task in tally.background if task in listed]
        is_woken = run.id in listed
        if not is_woken:
            tally.background = []  # It is told once.
    if not running:
        return None
    if is_woken:
        with run.editing():
            run.awaited_commands = running
        return Answer()
    if run.enforced:
        return Answer(send_back=STILL_RUNNING)
    return None


def _mark_handed_back(run: AgentRun) -> None:
    with run.editing():
        run.handed_back = True


def _unread(hook: Hook, run: AgentRun) -> str | None:
    """Return what the agent must read before it may finish: its agents' rejections, or its supervisor's messages."""
    if run.halted:
        return None
    rejections = None
    if hook.host.polls_results:
        rejections = due_verdicts(hook, only_rejections=True)
    elif run.background_agents:
        from verifier.lifecycle.delivery import background_verdicts

        rejections = background_verdicts(hook, run, only_rejections=True)
    if rejections:
        return f"{rejections}\nTake that into account, then give your whole answer again."
    if messages := steering.take_messages(run):
        return briefings.redirection(messages, again=run.verifies)
    return None


def _is_internal(hook: Hook) -> bool:
    """Tell whether the agent is one of the host's own, which stop without having started and never get a transcript."""
    if not hook.event.agent_type:
        return True
    if not hook.contract_for(hook.event.agent_type, globs=False):
        return False
    deadline = time.monotonic() + TRANSCRIPT_SECONDS
    while not os.path.exists(hook.event.agent_transcript or ""):
        if time.monotonic() > deadline:
            return True
        time.sleep(0.02)
    return False
