"""Keeps the durable queue: one file a job, claimed under a lock that dies with its holder."""

from __future__ import annotations

import os
import time

from verifier.model.run import Job
from verifier.store import verdicts
from verifier.store.files import append, names_in, read_bytes, read_json, remove, try_lock, write_json
from verifier.store.migrations import upgrade_job

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from verifier.model.aliases import JobKind
    from verifier.model.project import Project
    from verifier.model.snapshot import Snapshot
    from verifier.model.verdict import StoredVerdict
    from verifier.store.runs import AgentRun


def submit(
    run: AgentRun,
    kind: JobKind,
    environment: Mapping[str, str],
    *,
    message: str = "",
    cause: str = "",
    last_call: str | None = None,
    end: Snapshot | None = None,
) -> str:
    """Queue a job for a run that is running, and give the id of the run's latest job."""
    with run.editing():
        # A hand-in does not wait for a try.
        replaces_try = run.state == "judging" and run.is_trying and kind != "try"
        if run.state != "running" and not replaces_try:
            return run.job
        job = Job(
            version=1,
            id=f"{time.time_ns()}-{run.id}",
            agent_id=run.id,
            kind=kind,
            queued_at=time.time(),
            environment=dict(environment),
            message=message,
            cause=cause,
            last_call=last_call,
            end=end,
        )
        # The job goes first: one that no run names is dropped, but a run that names no job would wait for ever.
        write_json(path_of(run.project, job.id), job.to_json(), durable=True)
        run.state, run.job, run.is_trying = "judging", job.id, kind == "try"
        run.is_ending = kind == "incomplete"
        run.has_left, run.interruption = False, None
        if kind != "try" and (kind != "incomplete" or not run.attempt):
            run.attempt += 1
    return job.id


def submit_examination(run: AgentRun, environment: Mapping[str, str], command: str) -> None:
    """Queue a job that starts the examiner. The run does not name it, and nobody waits for it."""
    job = Job(
        version=1,
        id=f"{time.time_ns()}-{run.id}",
        agent_id=run.id,
        kind="examine",
        queued_at=time.time(),
        environment=dict(environment),
        command=command,
    )
    if run.is_turn:
        job.turn = run.to_json()
    write_json(path_of(run.project, job.id), job.to_json())


def conclude(run: AgentRun, job_id: str, verdict: StoredVerdict) -> None:
    """End a job with its verdict, unless the run has moved on."""
    with run.lock():
        run.refresh()
        if is_awaited(run, job_id):
            if run.is_trying:
                verdicts.keep_try(run, verdict)
            else:
                verdicts.publish(run, verdict)
    drop(run.project, job_id)


def abandon(run: AgentRun, cause: str) -> None:
    """End a run whose agent seems to be gone. If it does stop after all, it is judged afresh."""
    if run.verifies:
        submit(run, "incomplete", {}, cause=cause)
    else:
        with run.editing():
            run.finish()


def interrupt(run: AgentRun, cause: str) -> None:
    """Have the worker stop the checks that are running, and end the run as `incomplete`."""
    with run.editing():
        if run.state == "judging" and not run.is_ending:
            run.interruption = cause


def conclude_if_lost(run: AgentRun) -> None:
    """End a run whose job was dropped with no verdict, as happens while the disk is full."""
    if not os.path.exists(path_of(run.project, run.job)):
        message = f"The verdict was lost; see {run.project.worker_log}."
        conclude(run, run.job, verdicts.unjudged(run, "error", message))


def is_awaited(run: AgentRun, job_id: str) -> bool:
    return run.state == "judging" and run.job == job_id


def path_of(project: Project, job_id: str) -> str:
    return f"{project.queue}/{job_id}.json"


def pending(project: Project) -> list[str]:
    """Return the ids of the jobs that have not ended, oldest first."""
    return [name.removesuffix(".json") for name in names_in(project.queue) if name.endswith(".json")]


def agent_of(job_id: str) -> str:
    return job_id.partition("-")[2]


def time_of(job_id: str) -> float:
    """Return when a job was queued, or 0 if the id does not say."""
    nanoseconds = job_id.partition("-")[0]
    return int(nanoseconds) / 1e9 if nanoseconds.isdecimal() else 0


def read(project: Project, job_id: str) -> Job | None:
    stored = read_json(path_of(project, job_id))
    if stored is None:
        return None
    return Job.from_json(upgrade_job(stored))


def claim(project: Project, job_id: str) -> int | None:
    """Return a descriptor that holds the job until it is closed, or None if the job is held or gone."""
    try:
        return try_lock(path_of(project, job_id), 0)
    except FileNotFoundError:
        return None


def tries(project: Project, job_id: str) -> int:
    """Return how many workers have begun this job."""
    return len(read_bytes(_tries_path(project, job_id)) or b"")


def count_try(project: Project, job_id: str) -> None:
    append(_tries_path(project, job_id), b".")


def heartbeat(project: Project, job_id: str) -> None:
    """Tell a waiting hook that a worker is still on this job."""
    try:
        # Not too often: the change wakes the worker itself.
        if abs(time.time() - os.path.getmtime(path_of(project, job_id))) > 1:
            os.utime(path_of(project, job_id))
    except OSError:
        pass


def drop(project: Project, job_id: str) -> None:
    remove(path_of(project, job_id))
    remove(_tries_path(project, job_id))


def _tries_path(project: Project, job_id: str) -> str:
    return f"{project.queue}/{job_id}.tries"
