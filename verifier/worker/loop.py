"""Runs the worker, which wakes for jobs, gives each a thread, and leaves when it is no longer needed."""

import os
import subprocess
import threading
import time
import traceback
from contextlib import suppress

from watchfiles import watch

from verifier.contract.projects import open_project
from verifier.store import queue, workers
from verifier.store.files import names_in, try_lock
from verifier.store.folders import prepare
from verifier.store.installation import installation_stamp
from verifier.store.orphans import collect_orphans
from verifier.suite.sharing import SharedRuns
from verifier.worker.jobs import work_on
from verifier.worker.tracing import Tracing
from verifier.worker.upkeep import Upkeep

SUSPECT_TRIES = 2
"""A job that has outlived this many workers gets a process of its own, so that it can kill no other job."""
TICK_MS = 250
WAKE_MS = 2


class Worker:
    def __init__(self, root: str, lock: int) -> None:
        self._project = open_project(root)
        self._lock = lock
        self._installation = installation_stamp()
        settings = self._project.settings
        self._shared = SharedRuns(settings.concurrency, settings.reuse_seconds, self._project.workspace_locks)
        # A death makes suspects of all the jobs in hand, and starting them all at once would swamp the machine.
        self._isolation = threading.Semaphore(settings.concurrency)
        self._threads: dict[str, threading.Thread] = {}
        self._upkeep = Upkeep()
        self._tracing = Tracing()
        os.ftruncate(lock, 0)
        with suppress(OSError):  # On a full disk it still has to answer.
            os.pwrite(lock, str(os.getpid()).encode(), 0)

    def serve(self, *, until_idle: bool = True) -> None:
        self._take_jobs()
        last_needed = time.monotonic()
        changes = watch(
            self._project.queue,
            watch_filter=None,
            step=WAKE_MS,
            debounce=20,
            rust_timeout=TICK_MS,
            yield_on_timeout=True,
        )
        for _ in changes:
            if not self._is_current():
                break
            self._take_jobs()
            self._upkeep.run_due(self._project)
            self._tracing.export_due(self._project)
            if self._threads or names_in(self._project.active):
                last_needed = time.monotonic()
            elif until_idle and time.monotonic() - last_needed > self._project.settings.idle_seconds:
                break
        self._leave()

    def drain(self) -> None:
        self._upkeep.run_due(self._project)
        while self._take_jobs():
            time.sleep(0.01)
        self._leave()

    def _is_current(self) -> bool:
        """Return False once the project's state is deleted or this package is replaced."""
        try:
            same_lock = os.path.samestat(os.fstat(self._lock), os.stat(workers.lock_path(self._project)))
        except OSError:
            return False
        return same_lock and installation_stamp() == self._installation

    def _take_jobs(self) -> bool:
        """Start a thread for each job that can be claimed, and tell whether any job is in hand."""
        self._project = open_project(self._project.root)
        self._tend_threads()
        for job_id in queue.pending(self._project):
            if job_id not in self._threads and (claim := queue.claim(self._project, job_id)) is not None:
                self._threads[job_id] = threading.Thread(target=self._do, args=(job_id, claim), daemon=True)
                self._threads[job_id].start()
        return bool(self._threads)

    def _do(self, job_id: str, claim: int) -> None:
        project = self._project
        if queue.tries(project, job_id) < SUSPECT_TRIES:
            work_on(project, job_id, claim, self._shared, self._tracing.learn_from)
            return
        # The process inherits the claim, so that it keeps the job if this worker dies.
        with open(claim, "rb") as inherited, self._isolation:
            subprocess.run(workers.command("verifier-job", project.root, job_id), stdin=inherited)

    def _tend_threads(self) -> None:
        self._threads = {job_id: thread for job_id, thread in self._threads.items() if thread.is_alive()}
        for job_id in self._threads:
            queue.heartbeat(self._project, job_id)

    def _leave(self) -> None:
        """Free the lock first, so that a successor can take new jobs while ours finish."""
        os.close(self._lock)
        # A hook may have queued a job just now, and seen us alive.
        if set(queue.pending(self._project)) - set(self._threads):
            try:
                workers.ensure(self._project, os.environ)
            except (OSError, subprocess.CalledProcessError):
                traceback.print_exc()
        while self._threads and os.path.isdir(self._project.runs):
            time.sleep(0.05)
            self._tend_threads()
        self._tracing.finish(self._project)
        self._upkeep.finish(self._project)
        collect_orphans(self._project.user_folder)


def take_lock(root: str) -> int | None:
    project = open_project(root)
    prepare(project)
    return try_lock(workers.lock_path(project))
