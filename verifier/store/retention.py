"""Bounds the use of the disk by deleting what ended long enough ago."""

from __future__ import annotations

import os
import shutil
import time
from contextlib import suppress

from verifier.errors import CannotJudge
from verifier.model.project import Project
from verifier.model.snapshot import Snapshot
from verifier.store import turns, verdicts
from verifier.store.files import names_in, read_json, remove
from verifier.store.runs import AgentRun, active_runs, load_all

DAY = 86_400
DRAFT_SECONDS = 3600
UNDO_DAYS = 30
"""What a restore replaced may exist nowhere else, so it is kept at least this long."""


def undo_folder(project: Project) -> str:
    return f"{project.state}/restores"


def collect(project: Project, days: float, *, dry_run: bool = False) -> list[str]:
    """Delete the runs that ended more than `days` ago, with their verdicts, and give their ids."""
    cutoff = time.time() - days * DAY
    active = set(names_in(project.active))
    expired = [name for name in names_in(project.runs) if name not in active and _newest(project, name) < cutoff]
    if dry_run:
        return expired
    for agent_id in expired:
        _forget(project, agent_id)
    _remove_older(project.sessions, cutoff, keep=_sessions_in_use(project))
    _remove_older(project.unwatched, cutoff, keep=active)
    _remove_older(project.undelivered, time.time() - DAY)
    _remove_older(project.turns, min(cutoff, time.time() - DAY))
    for folder in (project.queue, project.verified, project.rejected, project.state):
        _remove_older(folder, time.time() - DRAFT_SECONDS, suffix=".tmp")
    _remove_older(project.workspace_locks, time.time() - DAY)
    for name in names_in(undo_folder(project)):
        saved = f"{undo_folder(project)}/{name}"
        if os.path.getmtime(saved) < min(cutoff, time.time() - UNDO_DAYS * DAY):
            shutil.rmtree(saved, ignore_errors=True)
    if not names_in(project.runs) and not names_in(project.turns):
        shutil.rmtree(project.snapshots, ignore_errors=True)
    return expired


class InUse:
    """This collects what the turns, runs and verdicts still need from the store of snapshots."""

    def __init__(self, project: Project) -> None:
        self.tree_pairs: set[tuple[str, str | None]] = set()
        """This pairs each starting tree with the tree that a verdict saw, or with None if any file may be restored."""
        self.manifests: set[str] = set()
        self.ignored_paths: list[tuple[str, list[str] | None]] = []
        """This pairs each starting manifest with the files that its agent changed, or None if any may be restored."""
        self.trees: set[str] = set()
        for session_id in names_in(project.turns):
            with suppress(CannotJudge):
                turn = turns.load(project, session_id)
                if turn and turn.start:
                    self._add_start(turn.start, is_settled=False)
                if turn and turn.unfinished and turn.unfinished.get("start"):
                    self._add_start(turn.unfinished["start"], is_settled=False)
        for run in load_all(project, names_in(project.runs)):
            self._add_run(run)

    def _add_run(self, run: AgentRun) -> None:
        is_judged = False
        manifest = run.start.get("ignored_files") if run.start else None
        for name in names_in(f"{run.folder}/attempts"):
            try:
                evidence = (read_json(f"{run.folder}/attempts/{name}") or {}).get("evidence", {})
            except CannotJudge:
                continue
            for place in (evidence, *evidence.get("other_trees", ())):
                start, end = place.get("start_tree"), place.get("tree")
                self.trees.update(filter(None, (start, end)))
                if start and end:
                    self.tree_pairs.add((start, end))
                    is_judged = True
            for facts in evidence.get("restore", {}).values():
                if "ignored_files" in facts:
                    self.manifests.add(facts["ignored_files"])
                if manifest:
                    self.ignored_paths.append((manifest, facts.get("ignored", [])))
        if run.start:
            self._add_start(run.start, is_settled=is_judged and run.state == "finished")

    def _add_start(self, start: Snapshot, *, is_settled: bool) -> None:
        self.trees.add(start["tree"])
        if not is_settled:
            self.tree_pairs.add((start["tree"], None))
        if installed := start.get("installed"):
            self.manifests.add(installed)
        if manifest := start.get("ignored_files"):
            self.manifests.add(manifest)
            if is_settled:
                self.ignored_paths.append((manifest, []))
            else:
                self.ignored_paths.append((manifest, None))


def _newest(project: Project, agent_id: str) -> float:
    with os.scandir(f"{project.runs}/{agent_id}") as entries:
        return max((entry.stat().st_mtime for entry in entries), default=time.time())


def _forget(project: Project, agent_id: str) -> None:
    verdicts.withdraw(project, agent_id)
    remove(f"{project.untraced}/{agent_id}")
    shutil.rmtree(f"{project.runs}/{agent_id}", ignore_errors=True)


def _sessions_in_use(project: Project) -> set[str]:
    return {run.session_id for run in active_runs(project)}


def _remove_older(folder: str, cutoff: float, *, keep: set[str] | None = None, suffix: str = "") -> None:
    if not os.path.isdir(folder):
        return
    for name in os.listdir(folder):
        if name.endswith(suffix) and name not in (keep or ()) and os.path.getmtime(f"{folder}/{name}") < cutoff:
            remove(f"{folder}/{name}")
