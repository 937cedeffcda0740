"""Provides the snapshot store for a command that runs a project's programs itself."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from verifier.execution.local import recover_workspace
from verifier.model.project import Project
from verifier.store.files import names_in
from verifier.views.wording.plain import printable
from verifier.workspace import Workspace


@contextmanager
def store_for_runs(project: Project) -> Iterator[str]:
    """Yield the project's own store, so that what a program overwrites outlives this process.

    A project that had no state is left with none, unless something had to be saved.
    """
    is_new = not os.path.exists(project.state)
    with suppress(OSError):
        for folder in (project.user_folder, project.state, project.snapshots):
            os.makedirs(folder, 0o700, exist_ok=True)
    if not os.access(project.snapshots, os.W_OK):
        with TemporaryDirectory(prefix="verifier-") as scratch:
            yield f"{scratch}/snapshots"
        return
    try:
        yield project.snapshots
    finally:
        running = f"{project.snapshots}/running"
        has_unsettled_run = any(names_in(f"{running}/{name}") for name in names_in(running))
        if is_new and not has_unsettled_run and names_in(project.state) == [os.path.basename(project.snapshots)]:
            shutil.rmtree(project.state, ignore_errors=True)


def undo_killed_runs(workspace: Workspace, project_root: str) -> None:
    for note in recover_workspace(workspace, os.environ, Path(project_root)):
        print(printable(note.text), file=sys.stderr, flush=True)
