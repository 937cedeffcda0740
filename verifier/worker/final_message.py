"""Reads what an agent handed in. A host's transcript lags its events, so this waits for it to catch up."""

import os
import time
from dataclasses import dataclass

from verifier import hosts
from verifier.errors import CannotJudge
from verifier.model.contract import MAIN
from verifier.model.run import Job
from verifier.model.transcript import Transcript
from verifier.store import evidence
from verifier.store.runs import AgentRun

CATCH_UP_SECONDS = 3.0
QUIET_SECONDS = 0.3
"""When no event says how the transcript ends, it is taken as whole after this long. It lags by about 0.1 s."""


@dataclass(frozen=True)
class FinalMessage:
    transcript: Transcript
    text: str | None
    """This is None if the agent handed nothing in."""
    last_words: str
    lags: bool = False
    problem: str | None = None


def await_final_message(run: AgentRun, job: Job) -> FinalMessage:
    try:
        transcript, is_whole = _catch_up(run, job)
    except CannotJudge as error:
        return FinalMessage(Transcript(run.transcript), None, job.message, problem=str(error))
    lags = bool(transcript.path) and not _has_last_call(transcript, job)
    if run.is_turn:
        transcript = transcript.since(run.started_at)
    _add_exit_statuses(run, transcript)
    text = _handed_in(transcript, job, is_whole=is_whole)
    last_words = ""
    if job.hands_in:
        last_words = text or transcript.last_words
    return FinalMessage(transcript, text, last_words, lags=lags)


def await_first_prompt(run: AgentRun, job: Job) -> Transcript:
    """Return the transcript of a subagent that is at work, if only that can say what it was asked."""
    if run.is_turn or run.first_prompt:
        return Transcript("")
    return _catch_up(run, job)[0]


def _add_exit_statuses(run: AgentRun, transcript: Transcript) -> None:
    """Fill in the exit statuses that the transcript leaves in doubt, where a hook was told them."""
    unknown = {call.id: call for call in transcript.calls if call.kind == "shell" and call.exit_status is None}
    if not unknown:
        return
    log = f"{MAIN}-{run.session_id}" if run.is_turn else run.id
    for event in evidence.Follower(run.project, log).read():
        if "exit_status" in event and (call := unknown.get(event["tool_use_id"])):
            call.exit_status = event["exit_status"]


def _handed_in(transcript: Transcript, job: Job, *, is_whole: bool) -> str | None:
    if job.kind in ("handback", "output"):
        return job.message
    if job.kind == "turn":
        if is_whole and transcript.handed_back:
            return transcript.handed_back
        return job.message
    if not job.hands_in or job.kind == "incomplete" or transcript.api_error:
        return None
    if job.kind == "stop" and not is_whole:
        return job.message
    return transcript.handed_back


def _catch_up(run: AgentRun, job: Job) -> tuple[Transcript, bool]:
    follower = hosts.named(run.host).follow_transcript(run.transcript, run.transcript_id)
    while True:
        # Measured from the event, so that a job that waited in the queue does not wait again.
        waited = time.time() - job.queued_at
        is_overdue = not 0 <= waited <= CATCH_UP_SECONDS
        if os.path.exists(run.transcript):
            transcript = follower.catch_up()
            is_whole = _has_last_call(transcript, job) and _has_ending(transcript, job, waited)
            if is_whole or is_overdue:
                return transcript, is_whole
        elif is_overdue:
            return Transcript(""), False  # A host can be told to keep none.
        time.sleep(0.01)


def _has_last_call(transcript: Transcript, job: Job) -> bool:
    if not job.last_call:
        return True
    last = next((call for call in reversed(transcript.calls) if call.id == job.last_call), None)
    # The call that asks for a try gets its result only after the try.
    return last is not None and (last.succeeded is not None or job.kind == "try")


def _has_ending(transcript: Transcript, job: Job, waited: float) -> bool:
    if job.kind == "examine":
        return bool(transcript.prompt)
    if job.kind in ("handback", "output", "try") and job.last_call:
        return True
    if job.kind not in ("stop", "turn") or transcript.api_error or (job.kind == "turn" and not job.message):
        return waited > QUIET_SECONDS
    if transcript.handed_back is None:
        return False
    if transcript.calls:
        last = transcript.calls[-1]
        if last.kind == "hand-back" and last.message is None:  # It is structured output.
            return True
    return "".join(job.message.split()) in "".join(transcript.handed_back.split())
