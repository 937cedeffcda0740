"""Does the worker's chores between jobs."""

import os
import threading
import time
import traceback

from verifier.model.project import Project
from verifier.store import queue, retention
from verifier.store.files import names_in
from verifier.store.runs import AgentRun, active_runs
from verifier.worker.interruption import host_exit
from verifier.workspace.ignored import read_manifest
from verifier.workspace.pruning import crowded_folders, make_room, prune

SWEEP_SECONDS = 2
RELEASE_SECONDS = 600


class Upkeep:
    def __init__(self) -> None:
        self._next_sweep = 0.0
        self._next_release = 0.0

    def run_due(self, project: Project) -> None:
        if time.monotonic() < self._next_sweep:
            return
        self._next_sweep = time.monotonic() + SWEEP_SECONDS
        for run in active_runs(project):
            try:
                _sweep(run)
            except Exception:
                traceback.print_exc()
        if time.monotonic() >= self._next_release:
            self._next_release = time.monotonic() + RELEASE_SECONDS
            # It reads every run, and no job should wait for that.
            threading.Thread(target=release_copies, args=(project,), daemon=True).start()

    def finish(self, project: Project) -> None:
        if project.settings.retention_days and not project.problem and os.path.isdir(project.runs):
            collect_garbage(project, project.settings.retention_days)


def collect_garbage(project: Project, days: float) -> list[str]:
    """Delete the runs that ended more than `days` ago, and the snapshots that only they needed. Return their ids."""
    expired = retention.collect(project, days)
    if expired:
        # A snapshot that is being judged is named by nothing yet, so recent ones stay while any agent is at work.
        older_than = retention.DAY if names_in(project.active) else 60
        in_use = retention.InUse(project)
        prune(project.snapshots, in_use.trees, older_than, in_use.manifests)
    release_copies(project)
    return expired


def release_copies(project: Project) -> None:
    """Once room for copies grows short, give up those that no run could be restored from."""
    if not crowded_folders(project.snapshots):
        return
    in_use = retention.InUse(project)
    digests: set[str] = set()
    for manifest, paths in in_use.ignored_paths:
        files = read_manifest(f"{project.snapshots}/manifests/{manifest}")
        digests.update(file.digest for path, file in files.items() if paths is None or path in paths)
    make_room(project.snapshots, in_use.tree_pairs, digests)


def _sweep(run: AgentRun) -> None:
    """End the run of an agent that was killed, which fires no event."""
    limit = run.project.settings.abandon_seconds
    if run.state == "judging":
        queue.conclude_if_lost(run)
    elif cause := host_exit(run):
        queue.abandon(run, cause)
    elif time.time() - run.last_active() > limit and not run.paused:
        queue.abandon(run, f"The agent has shown no sign of life for {limit:.0f} s.")
