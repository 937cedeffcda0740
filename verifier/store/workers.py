"""Starts and finds a project's worker, and waits for its answer."""

from __future__ import annotations

import os
import sys
import time

from verifier.errors import Abandoned, CannotJudge, StillJudging
from verifier.model.limits import LONGEST_WAIT
from verifier.store import queue, verdicts
from verifier.store.files import read_bytes, try_lock
from verifier.store.installation import PACKAGE
from verifier.store.waiters import Waiter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    from verifier.model.project import Project
    from verifier.model.verdict import StoredVerdict
    from verifier.store.runs import AgentRun

SLACK_SECONDS = 120
SILENT_SECONDS = 60
STOP_SECONDS = 20
MOST_FRUITLESS_STARTS = 8
MAX_LOG_BYTES = 1 << 20


def lock_path(project: Project) -> str:
    return f"{project.state}/worker.lock"


def command(*arguments: str) -> list[str]:
    """Return a command for this installation's `verifier`, in which nothing in the project can shadow a module."""
    launch = "import sys; sys.path.append(sys.argv.pop(1)); from verifier.worker.process import main; main()"
    return [sys.executable, "-EP", "-c", launch, os.path.dirname(PACKAGE), *arguments]


def ensure(project: Project, environment: Mapping[str, str]) -> bool:
    """Start a detached worker unless one is alive, and return whether one was started."""
    lock = try_lock(lock_path(project))
    if lock is None:
        return False
    import subprocess

    try:
        os.ftruncate(lock, 0)
        too_long = os.path.exists(project.worker_log) and os.path.getsize(project.worker_log) > MAX_LOG_BYTES
        mode = "wb" if too_long else "ab"
        with open(project.worker_log, mode) as log:
            # The worker inherits the lock as its stdin, so no second one starts while it loads. The shell
            # leaves it to init, so that a long-lived SDK program collects no zombies.
            detach = ["/bin/sh", "-c", 'exec 3<&0; "$@" <&3 3<&- &', "sh", *command("verifier-worker", project.root)]
            subprocess.run(
                detach, stdin=lock, stdout=log, stderr=log, cwd="/", env=environment, start_new_session=True, check=True
            )
    finally:
        os.close(lock)
    return True


def is_alive(project: Project) -> bool:
    try:
        lock = try_lock(lock_path(project), 0)
    except (FileNotFoundError, NotADirectoryError):
        return False
    if lock is not None:
        os.close(lock)
    return lock is None


def pid(project: Project) -> int | None:
    """Return the worker's process id, or None if there is no worker or it is still loading."""
    if not is_alive(project):
        return None
    written = read_bytes(lock_path(project))
    return int(written) if written else None


def stop(project: Project) -> bool:
    """Stop the worker, and return whether there was one to stop."""
    import signal

    deadline = time.monotonic() + STOP_SECONDS
    while is_alive(project) and time.monotonic() < deadline:
        if target := pid(project):
            try:
                os.kill(target, signal.SIGKILL)  # Nothing is lost: the queue is on disk, and checks die with it.
            except ProcessLookupError:
                pass
            while pid(project) == target and time.monotonic() < deadline:
                time.sleep(0.01)
            return True
        time.sleep(0.01)
    if is_alive(project):
        raise CannotJudge(f"some process holds {lock_path(project)}, but has not said which")
    return False


def await_verdict(
    run: AgentRun,
    job_id: str,
    environment: Mapping[str, str],
    abandoned: Callable[[], bool],
    deadline: float | None = None,
) -> StoredVerdict:
    """Wait for the verdict of a job, and return it. If no worker gives one in time, the job ends as an `error`.

    At the monotonic time `deadline` this raises StillJudging, and the job goes on.
    """
    import hmac  # noqa: F401 - checking the seal needs it, and now it loads while the worker works

    waiter, is_abandoned = Waiter(run, job_id), False
    try:
        _await_end(run, job_id, environment, abandoned, deadline)
    except (Abandoned, KeyboardInterrupt):
        is_abandoned = True
        raise
    except (CannotJudge, OSError) as error:
        try:
            queue.conclude(run, job_id, verdicts.unjudged(run, "error", str(error)))
        except (CannotJudge, OSError):
            queue.drop(run.project, job_id)
            raise error from None
    finally:
        waiter.leave(is_killed=is_abandoned)
    return verdicts.of_job(run, job_id)


def _await_end(
    run: AgentRun, job_id: str, environment: Mapping[str, str], abandoned: Callable[[], bool], deadline: float | None
) -> None:
    project = run.project
    budget = run.contract.budget if run.contract else 0
    # The jobs ahead may hold every slot for programs.
    allowed = min(budget * max(len(queue.pending(project)), 1) + SLACK_SECONDS, LONGEST_WAIT)
    if run.contract and run.contract.extension:
        # The end of the work may add checks. Each program still has its own timeout.
        allowed = LONGEST_WAIT
    if project.has_broker(environment):
        # Other machines' jobs may be ahead too. The worker keeps the deadlines for queueing, setup and retries.
        allowed = LONGEST_WAIT
    began = last_heard = next_look = time.monotonic()
    starts, heartbeat = 0, None
    while queue.is_awaited(run, job_id):
        now = time.monotonic()
        if now >= next_look:
            next_look = now + 0.25
            latest = _heartbeat(run, job_id)
            if latest != heartbeat:
                heartbeat, last_heard, starts = latest, now, 0
            if ensure(project, environment):
                starts += 1
            if starts > MOST_FRUITLESS_STARTS:
                raise CannotJudge(f"the worker stops before it gives a verdict; see {project.worker_log}")
            if now - last_heard > SILENT_SECONDS:
                stop(project)  # or it would hold up every later job too
                raise CannotJudge(f"the worker has been silent for {SILENT_SECONDS} s; see {project.worker_log}")
            if now - began > allowed:
                raise CannotJudge(f"the checks gave no verdict within {allowed:.0f} s")
        if abandoned():
            raise Abandoned
        if deadline is not None and now > deadline:
            raise StillJudging
        time.sleep(min(0.002 + (now - began) / 50, 0.05))
        run.refresh()


def _heartbeat(run: AgentRun, job_id: str) -> int | None:
    try:
        return os.stat(queue.path_of(run.project, job_id)).st_mtime_ns
    except FileNotFoundError:
        run.refresh()
        if queue.is_awaited(run, job_id):
            raise CannotJudge(f"the verdict could not be stored; see {run.project.worker_log}") from None
        return None
