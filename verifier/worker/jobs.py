"""Takes one job from its claim to its verdict."""

import os
import traceback
from collections.abc import Callable
from contextlib import suppress

from verifier.errors import VerifierError
from verifier.execution.cancelling import cancelled_by
from verifier.model.project import Project
from verifier.model.run import Job
from verifier.model.verdict import StoredVerdict
from verifier.store import queue, verdicts, waiters
from verifier.store.runs import AgentRun
from verifier.suite.sharing import SharedRuns
from verifier.views.wording.outcomes import needs_test, outcome_of
from verifier.worker.examining import examine
from verifier.worker.interruption import Interruption
from verifier.worker.judging import judge_job
from verifier.worker.unfinished_work import has_given_up, has_stopped, is_unfinished

MOST_TRIES = 6
REPAIRABLE = ("no_report", "schema", "check_failed")


Observer = Callable[[dict[str, str]], object]
"""An observer is shown the environment of a job."""


def work_on(project: Project, job_id: str, claim: int, shared: SharedRuns, observer: Observer = bool) -> None:
    """Do the job, and let go of its claim."""
    try:
        run = AgentRun.load(project, queue.agent_of(job_id))
        if run:
            # Whoever queues a job holds the lock until the run names it.
            with run.lock():
                run.refresh()
        if run and queue.is_awaited(run, job_id):
            queue.conclude(run, job_id, _verdict(run, job_id, shared, observer))
            if run.job == job_id and run.is_trying and run.interruption:
                queue.abandon(run, run.interruption)
        elif (job := queue.read(project, job_id)) and job.kind == "examine":
            examine(project, job, shared)
    except Exception:
        # With the job gone and no verdict, the hook that waits reports an error and points to this log.
        traceback.print_exc()
    finally:
        with suppress(OSError):
            queue.drop(project, job_id)
        os.close(claim)


def _verdict(run: AgentRun, job_id: str, shared: SharedRuns, observer: Observer) -> StoredVerdict:
    try:
        if queue.tries(run.project, job_id) >= MOST_TRIES:
            return verdicts.unjudged(run, "error", f"The worker died {MOST_TRIES} times while it judged this agent.")
        queue.count_try(run.project, job_id)
        job = queue.read(run.project, job_id)
        assert job and run.contract
        observer(job.environment)
        verdict = _judge_while_wanted(run, job, shared)
        if verdict["reason"] == "check_failed" and has_given_up(run, verdict):
            verdict["reason"] = "blocked"
        verdict["final"] = not _may_repair(run, job, verdict)
        if job.kind == "turn" and verdict["reason"] == "check_failed" and has_stopped(run, job, verdict):
            verdict["final"] = True
            verdict["unfinished"] = is_unfinished(job.message, verdict)
    except (VerifierError, OSError) as error:
        return verdicts.unjudged(run, "error", str(error))
    except Exception as error:
        traceback.print_exc()
        return verdicts.unjudged(run, "error", f"verifier crashed: {error!r}; see {run.project.worker_log}")
    return verdict


def _judge_while_wanted(run: AgentRun, job: Job, shared: SharedRuns) -> StoredVerdict:
    while True:
        interruption = Interruption(run, job.id)
        with cancelled_by(interruption):
            verdict = judge_job(run, job, shared)
        cause = interruption.cause
        if cause is None or job.kind == "incomplete":
            return verdict
        # Another hook may have come for the verdict while the programs were being stopped.
        if cause != waiters.HOOK_KILLED or waiters.was_killed(run, job.id):
            break
    if job.kind == "try":
        return verdicts.unjudged(run, "error", cause)
    queue.interrupt(run, cause)
    verdict["status"], verdict["reason"], verdict["message"] = "rejected", "incomplete", cause
    return verdict


def _may_repair(run: AgentRun, job: Job, verdict: StoredVerdict) -> bool:
    run.refresh()
    has_attempts_left = run.contract is not None and run.attempt < run.contract.max_attempts
    is_still_there = job.kind != "late" and run.enforced and not (run.has_left or run.interruption)
    has_tampered = any(check["type"] == "contract" and check["status"] == "failed" for check in verdict["checks"])
    if not has_attempts_left or not is_still_there or has_tampered:
        return False
    if needs_test(verdict):
        return not (run.is_turn or run.is_for_lead or _disputes(verdict) or _was_asked_for_test(run))
    return verdict["reason"] in REPAIRABLE


def _disputes(verdict: StoredVerdict) -> bool:
    """Tell whether a disputed example leaves the work unproven, whatever test the agent might add."""
    unproven = [check for check in verdict["checks"] if check["status"] == "unproven"]
    return any("dispute" in example for check in unproven for example in check.get("examples", ()))


def _was_asked_for_test(run: AgentRun) -> bool:
    """Tell whether an attempt was unproven since the agent last started or was resumed."""
    attempts = verdicts.attempts_of(run)
    return any(outcome_of(attempt) == "unproven" and attempt["judged_at"] >= run.resumed_at for attempt in attempts)
