"""Handles state whose project has left its path. It follows a project that moved, or is deleted in time."""

from __future__ import annotations

import os
import time

from verifier.model.project import STATE_NAME, Settings, state_folder
from verifier.store.files import names_in, read_cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.model.project import Project

DAY = 86_400
MOST_VERDICTS_READ = 20


def follow_move(project: Project) -> None:
    """Give a project that has no state the state of the folder in which its verdicts were made, if that is gone."""
    files = []
    for folder in (project.verified, project.rejected):
        files += [f"{folder}/{name}" for name in names_in(folder)]
    for file in files[:MOST_VERDICTS_READ]:
        evidence = read_cache(file).get("evidence")
        if not isinstance(evidence, dict):
            continue
        old_root = evidence.get("workspace")
        if not isinstance(old_root, str) or os.path.exists(old_root):
            continue
        old_state = state_folder(project.user_folder, old_root)
        if os.path.isdir(f"{old_state}/runs/{os.path.basename(file).removesuffix('.json')}"):
            try:
                os.renames(old_state, project.state)
            except OSError:  # Another hook has just done it, or the first write will report the fault.
                pass
            return


def collect_orphans(user_folder: str) -> None:
    """Delete the state of each project that is gone, once nothing was written there for its `retention_days`."""
    import shutil

    top = f"{user_folder}/projects"
    for folder, subfolders, _ in os.walk(top):
        if STATE_NAME not in subfolders:
            continue
        subfolders.remove(STATE_NAME)
        state = f"{folder}/{STATE_NAME}"
        if not os.path.exists(folder.removeprefix(top) or "/") and _has_expired(state):
            shutil.rmtree(state, ignore_errors=True)
            _remove_empty_folders(folder, top)


def _has_expired(state: str) -> bool:
    days = Settings.from_json(read_cache(f"{state}/settings.json").get("settings", {})).retention_days
    if not days:
        return False
    try:
        newest = max(os.path.getmtime(f"{state}/{name}") for name in (".", *os.listdir(state)))
    except OSError:  # Another worker is deleting it.
        return False
    # The disk may only be unmounted, so a short retention does not apply.
    return time.time() - newest > max(days, Settings.retention_days) * DAY


def _remove_empty_folders(folder: str, top: str) -> None:
    try:
        while folder != top:
            os.rmdir(folder)
            folder = os.path.dirname(folder)
    except OSError:
        return
