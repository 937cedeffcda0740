"""Adds to a workspace copy the folders that a snapshot cannot hold, because they had no file in them."""

import os
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from verifier.workspace.folders import is_by_product

_BATCH = 200


def add_empty_folders(root: Path, copy: Path, skipped: Iterable[str], made_before: float) -> None:
    """Make the workspace's empty folders in the copy.

    A folder that was empty at the start may hold a test's output by now, so its age decides where that is known.
    """
    missing = list(_missing(root, copy, {entry.rstrip("/") for entry in skipped}))
    births = birth_times([str(root / name) for name in missing])
    for name in missing:
        if not _belongs(root / name, births.get(str(root / name)), made_before):
            continue
        # A symlink in the snapshot may point outside the copy.
        nearest = next(folder for folder in (copy / name, *(copy / name).parents) if os.path.lexists(folder))
        if nearest.is_dir() and nearest.resolve().is_relative_to(copy):
            (copy / name).mkdir(parents=True, exist_ok=True)


def _belongs(folder: Path, birth: float | None, made_before: float) -> bool:
    if birth and made_before:
        return birth < made_before
    return not any(folder.glob("*"))


def _missing(root: Path, copy: Path, skipped: set[str]) -> Iterator[str]:
    for folder, subfolders, _ in os.walk(root):
        for subfolder in list(subfolders):
            path = Path(folder, subfolder)
            name = path.relative_to(root).as_posix()
            if name in skipped or is_by_product(name) or path.is_symlink():
                subfolders.remove(subfolder)
            elif not os.path.lexists(copy / name):
                yield name


def birth_times(paths: list[str]) -> dict[str, float]:
    """Return when each path was made, which Python does not give on Linux. A file system that keeps none gives 0."""
    options = ["-f", "%FB %N"] if sys.platform == "darwin" else ["-c", "%.9W %n"]
    times = {}
    for first in range(0, len(paths), _BATCH):
        command = ["stat", *options, *paths[first : first + _BATCH]]
        printed = subprocess.run(command, capture_output=True, env={"PATH": os.defpath}).stdout
        for line in os.fsdecode(printed).splitlines():
            seconds, _, path = line.partition(" ")
            if seconds.replace(".", "", 1).isdecimal():
                times[path] = float(seconds)
    return times
