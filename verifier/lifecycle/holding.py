"""Keeps an agent within reach while its checks take longer than its host lets a stop wait.

The host's timer does not run during a tool call. So the stop is refused, and the agent's next call waits in its place.
The job goes on all the while, and no call runs before it has ended.
"""

from __future__ import annotations

from verifier.lifecycle import runs
from verifier.lifecycle.submission import await_verdict
from verifier.model.event import Answer
from verifier.store import evidence
from verifier.views.wording import results

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.lifecycle.hook import Hook
    from verifier.model.tool_call import ToolCall
    from verifier.store.runs import AgentRun

SPARE_HOLDS = 2
"""An agent is held this many times more than it has attempts, so that one which always writes again still ends."""
WAIT = (
    "Your checks are still running, and waiting spends no attempt. Change nothing. "
    "Make one tool call that only reads, such as reading a short file: it waits until the checks end, and tells you "
    "what to do next."
)
ENDED = (
    "Your checks have ended. Make no more calls, and give the same answer again, with the whole report: your next "
    "message replaces the last one. If you change anything, it is all checked again."
)


def hold(run: AgentRun) -> Answer:
    """Answer a stop that can wait no longer. If the agent is let go, the delivery of its result waits."""
    assert run.contract
    with run.editing():
        if not run.hold:
            run.hold = "waiting"
            run.holds += 1
    if run.holds > run.contract.max_attempts + SPARE_HOLDS:
        return Answer()
    evidence.note(run, "wait")
    return Answer(send_back=WAIT)


def wait_in_call(hook: Hook, run: AgentRun, call: ToolCall) -> Answer:
    """Wait for the verdict before a call of a held agent, and say how the agent is to go on."""
    if may_write(call):
        # This comes first, since the host runs the call even if this hook is killed.
        with run.editing():
            run.hold = run.hold and "outdated"
    verdict = await_verdict(hook, run, run.job)
    if not verdict["final"]:
        release(run)
        if call.kind == "hand-back":
            return Answer(send_back=results.for_repair(run, verdict))
        return Answer(context=results.for_repair(run, verdict))
    if run.hold == "outdated":
        runs.take_back_verdict(hook, run)
    if call.kind == "hand-back":
        return Answer()
    return Answer(context=ENDED)


def wait_in_stop(hook: Hook, run: AgentRun, checksum: int) -> Answer | None:
    """Answer the stop of a held agent. Return None if it hands in something new, which is then to be judged."""
    verdict = await_verdict(hook, run, run.job)
    if not verdict["final"]:
        release(run)
        return Answer(send_back=results.for_repair(run, verdict))
    # Some parents read the last message, so a pass must be for that one.
    has_new_report = checksum != run.message_checksum and "{" in hook.event.message
    if run.hold == "outdated" or (has_new_report and verdict["status"] == "verified"):
        runs.take_back_verdict(hook, run)
        return None
    release(run)
    return Answer()


def release(run: AgentRun) -> None:
    with run.editing():
        run.hold = None


def may_write(call: ToolCall) -> bool:
    if call.kind != "shell":
        return call.kind not in ("read", "fetch", "hand-back")
    from verifier.analysis.shell.effects import is_read_only

    return not (call.command and is_read_only(call.command))
