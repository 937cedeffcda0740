"""An agent hands in its work, by stopping or through the hand-back tool, or ends some other way."""

from __future__ import annotations

import os
import time
from zlib import crc32

from verifier.errors import VerifierError
from verifier.lifecycle import background_agents as helpers
from verifier.lifecycle import runs as lifecycle
from verifier.lifecycle.tally import Tally
from verifier.store import evidence, queue, steering, verdicts, workers
from verifier.store.runs import Run
from verifier.views.wording import briefings, results

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.lifecycle.hook import Invocation
    from verifier.store.codec import Json
    from verifier.workspace import Snapshot

TRANSCRIPT_SECONDS = 0.5


def subagent_stop(hook: Invocation) -> Json:
    if not hook.agent_id or (not Run.load(hook.project, hook.agent_id) and _is_internal(hook)):
        return {}
    run = lifecycle.find(hook, hook.agent_id, hook.agent_type)
    if run is None or not hook.owns(run) or run["handed_back"]:
        return {}
    if unread := _unread(hook, run):
        return _send_back(unread)
    if not run.verifies or (run["adopted"] and _is_internal(hook)):
        lifecycle.introduce(hook, run)
        run.update(state="finished", finished_at=time.time())
        evidence.note(run, "stop")
        return {}
    message = str(hook.event.get("last_assistant_message") or "")
    if hook.on_terminal and "{" not in message and helpers.are_at_work(hook, run):
        return {}  # It only waits: the host tells its parent nothing, and wakes it with a helper's result.
    said = crc32(message.encode(errors="replace"))
    if run["state"] == "finished":
        if run["said"] == said or run["halted"]:  # The host can repeat a stop.
            return {}
        lifecycle.reopen(hook, run)
    run.update(said=said)
    job_id = submit(hook, run, "stop", message=message)
    if not run.enforced:
        return {}
    verdict = workers.await_verdict(run, job_id, hook.environment, hook.abandoned)
    return {} if verdict["final"] else _send_back(results.for_repair(run, verdict))


def hand_back(hook: Invocation, run: Run) -> Json:
    """In auto mode the report is the input of a tool call. A denial gives the agent another turn."""
    if unread := _unread(hook, run):
        return hook.deny(unread)
    if not run.verifies:
        return {}
    try:
        job_id = submit(hook, run, "handback", message=str(hook.tool_input.get("message") or ""))
        if not run.enforced:
            run.update(handed_back=True)
            return {}
        verdict = workers.await_verdict(run, job_id, hook.environment, hook.abandoned)
        if not verdict["final"]:
            return hook.deny(results.for_repair(run, verdict))
        run.update(handed_back=True)
    except (VerifierError, OSError) as error:
        if not run.enforced:
            raise
        verdict = verdicts.unjudged(run, "error", str(error))
    message = results.for_parent(hook.project, verdict, results.RESULT_LIMIT)
    return hook.answer(updatedInput=hook.tool_input | {"message": message})


def stop_failure(hook: Invocation) -> Json:
    run = Run.load(hook.project, hook.agent_id) if hook.agent_id else None
    if run and run["state"] == "running":
        end_early(hook, run, f"The agent ended on an API error: {hook.event.get('last_assistant_message', 'unknown')}")
    return {}


def end_early(hook: Invocation, run: Run, cause: str) -> None:
    lifecycle.introduce(hook, run)
    queue.abandon(run, cause)
    if run.verifies:
        workers.ensure(hook.project, hook.environment)


def submit(hook: Invocation, run: Run, kind: str, **details: object) -> str:
    lifecycle.introduce(hook, run)
    if run["halted"]:
        kind, details = "incomplete", {"cause": f"The agent was halted: {run['halted']}"}
    end = None if run.enforced else _as_left(run)
    job_id = queue.submit(run, kind, hook.environment, last_call=Tally.read(run).last_call, end=end, **details)
    workers.ensure(hook.project, hook.environment)
    evidence.note(run, "stop", attempt=run["attempt"])
    if end and run["isolated"] and end["tree"] == run["start"]["tree"]:
        # The host removes a worktree in which nothing changed as soon as this hook ends.
        workers.await_verdict(run, job_id, hook.environment, hook.abandoned)
    return job_id


def _as_left(run: Run) -> Snapshot | None:
    """Nobody waits for an observed agent's verdict, so its parent may change the workspace before it is judged."""
    from verifier.workspace import Workspace

    try:
        return (
            Workspace(run["workspace"], run.project.snapshots, run.project.generated).snapshot()
            if run["start"]
            else None
        )
    except (VerifierError, OSError):  # The worker meets the same fault, and reports it.
        return None


def _unread(hook: Invocation, run: Run) -> str | None:
    """What the agent must read before it may finish: its helpers' rejections, and its supervisor's messages."""
    if run["halted"]:
        return None
    if run["helpers"]:
        from verifier.lifecycle.delivery import from_helpers

        if rejections := from_helpers(hook, run, only_rejections=True):
            return f"{rejections}\nTake that into account, then give your whole answer again."
    messages = steering.take_messages(run)
    return briefings.redirection(messages, again=run.verifies) if messages else None


def _is_internal(hook: Invocation) -> bool:
    """The host's own helpers stop without having started, and never get a transcript."""
    if not hook.agent_type:
        return True
    if not hook.contract_for(hook.agent_type, globs=False):
        return False
    deadline = time.monotonic() + TRANSCRIPT_SECONDS
    while not os.path.exists(hook.event.get("agent_transcript_path") or ""):
        if time.monotonic() > deadline:
            return True
        time.sleep(0.02)
    return False


def _send_back(reason: str) -> Json:
    return {"decision": "block", "reason": reason}
