"""What the worker does between jobs."""

import os
import time
import traceback

from verifier import hosts
from verifier.model.project import Project
from verifier.store import queue, retention
from verifier.store.files import names_in
from verifier.store.runs import AgentRun, active_runs
from verifier.workspace import prune

SWEEP_SECONDS = 2


class Upkeep:
    def __init__(self) -> None:
        self._next_sweep = 0.0

    def run_due(self, project: Project) -> None:
        if time.monotonic() < self._next_sweep:
            return
        self._next_sweep = time.monotonic() + SWEEP_SECONDS
        for run in active_runs(project):
            try:
                _sweep(run)
            except Exception:
                traceback.print_exc()

    def finish(self, project: Project) -> None:
        if project.settings.retention_days and not project.problem and os.path.isdir(project.runs):
            collect_garbage(project, project.settings.retention_days)


def collect_garbage(project: Project, days: float) -> list[str]:
    """Delete the runs that ended more than `days` ago, and the snapshots that only they needed. Gives their ids."""
    expired = retention.collect(project, days)
    if expired:
        # A snapshot that is being judged is named by nothing yet, so recent ones stay while any agent is at work.
        prune(project.snapshots, retention.trees_in_use(project), retention.DAY if names_in(project.active) else 60)
    return expired


def _sweep(run: AgentRun) -> None:
    """End the run of an agent that was killed, which fires no event."""
    limit = run.project.settings.abandon_seconds
    if run.state == "judging":
        queue.conclude_if_lost(run)
    elif run.host_pid and not _is_alive(run.host_pid):
        queue.abandon(run, f"{hosts.named(run.host).title} exited before the agent finished.")
    elif time.time() - run.last_active() > limit and not run.paused:
        queue.abandon(run, f"The agent has shown no sign of life for {limit:.0f} s.")


def _is_alive(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    except PermissionError:
        return True
    return True
