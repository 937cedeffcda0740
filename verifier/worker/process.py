"""Provides the entry point of the processes that `store.workers.command` names."""

import gc
import os
import sys
import threading
import time
from contextlib import suppress

from verifier.checks.registry import BUILT_IN, check_class
from verifier.contract.projects import open_project
from verifier.model.project import Project
from verifier.store import queue
from verifier.store.runs import active_runs
from verifier.suite.sharing import SharedRuns
from verifier.worker import tracing
from verifier.worker.jobs import work_on
from verifier.worker.loop import Worker


def main() -> None:
    role, root, *subjects = sys.argv[1:]
    if role == "verifier-trace":
        tracing.export(open_project(root), subjects)
        return
    # The worker's lock, or the job's claim, comes as stdin. Move it to where no check's program can inherit it.
    lock = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    if role == "verifier-job":
        project = open_project(root)
        threading.Thread(target=_heartbeat, args=(project, subjects[0]), daemon=True).start()
        work_on(project, subjects[0], lock, SharedRuns(1, 0, project.workspace_locks))
    else:
        worker = Worker(root, lock)
        _load_checks(root)
        # All that is loaded stays. Searching it for garbage would hold up a verdict now and then.
        gc.freeze()
        worker.serve()


def _load_checks(root: str) -> None:
    """Import the checks of the agents that are at work, so that their verdicts need not."""
    with suppress(Exception):  # A job meets the same fault, and reports it.
        for run in active_runs(open_project(root)):
            if run.contract is None:
                continue
            for check in run.contract.source.get("checks", []):
                if check["type"] in BUILT_IN:
                    check_class(check["type"])


def _heartbeat(project: Project, job_id: str) -> None:
    """Keep showing that the job is alive. The worker does this too, but the job may outlive it."""
    while True:
        queue.heartbeat(project, job_id)
        time.sleep(1)
