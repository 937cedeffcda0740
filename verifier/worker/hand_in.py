"""What an agent handed in. The host's transcript lags its events, so this waits for it to catch up."""

import os
import time
from dataclasses import dataclass
from typing import Any

from verifier.errors import CannotJudge
from verifier.hosts.claude_code.transcript import TranscriptReader
from verifier.model.transcript import Transcript
from verifier.store.runs import Run

CATCH_UP_SECONDS = 3.0
QUIET_SECONDS = 0.3
"""When no event says how the transcript ends, it is taken as whole after this long. It lags by about 0.1 s."""


@dataclass(frozen=True)
class HandIn:
    transcript: Transcript
    text: str | None
    """None if the agent handed nothing in."""
    last_words: str
    lags: bool = False
    problem: str | None = None


def await_hand_in(run: Run, job: dict[str, Any]) -> HandIn:
    said = job.get("message") or ""
    path = run["transcript"] or ""
    try:
        transcript, whole = _catch_up(path, job)
    except CannotJudge as error:
        return HandIn(Transcript(path), None, said, problem=str(error))
    text = {
        "stop": transcript.handed_back if whole else said,
        "handback": said,
        "late": None if transcript.api_error else transcript.handed_back,
        "gate": "{}",
        "incomplete": None,
    }[job["kind"]]
    if job["kind"] == "stop" and transcript.api_error:
        text = None
    last_words = "" if job["kind"] == "gate" else text or transcript.last_words
    return HandIn(transcript, text, last_words, lags=not _has_last_call(transcript, job))


def _catch_up(path: str, job: dict[str, Any]) -> tuple[Transcript, bool]:
    reader = TranscriptReader(path)
    while True:
        # Measured from the event, so that a job that waited in the queue does not wait again.
        waited = time.time() - job["queued_at"]
        if os.path.exists(path):
            transcript = reader.catch_up()
            whole = _has_last_call(transcript, job) and _has_ending(transcript, job, waited)
            if whole or not 0 <= waited <= CATCH_UP_SECONDS:
                return transcript, whole
        elif not 0 <= waited <= CATCH_UP_SECONDS:
            raise CannotJudge(f"the agent's transcript, {path or 'which the host did not name'}, is missing")
        time.sleep(0.01)


def _has_last_call(transcript: Transcript, job: dict[str, Any]) -> bool:
    last = job.get("last_call")
    return not last or any(call.id == last and call.succeeded is not None for call in reversed(transcript.calls))


def _has_ending(transcript: Transcript, job: dict[str, Any], waited: float) -> bool:
    if job["kind"] == "handback" and job.get("last_call"):
        return True
    if job["kind"] != "stop" or transcript.api_error:
        return waited > QUIET_SECONDS
    if transcript.handed_back is None:
        return False
    is_structured = bool(transcript.calls) and transcript.calls[-1].name == "StructuredOutput"
    return is_structured or "".join((job.get("message") or "").split()) in "".join(transcript.handed_back.split())
