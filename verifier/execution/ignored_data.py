"""Mirrors the ignored data that is too much for a snapshot, so that a run in the workspace cannot destroy it.

A mirror holds only the latest version of each file, and an unchanged file is not copied again.
"""

import hashlib
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from zlib import crc32

from verifier.execution.ignored_files import UNUSED_FOLDERS
from verifier.model.snapshot import Snapshot
from verifier.store.files import remove
from verifier.workspace import Workspace
from verifier.workspace.folders import is_by_product, own_folders
from verifier.workspace.ignored import MIRRORS

MAX_FILES = 20_000
MAX_BYTES = 250_000_000

Stamp = tuple[int, int, int]
"""A stamp is the size, mode and time of the last change of a file."""


@dataclass
class IgnoredData:
    root: str = ""
    mirror: str = ""
    stamps: dict[str, Stamp] = field(default_factory=dict)
    whole_folders: set[str] = field(default_factory=set)
    """A snapshot only names these folders, and their files are all in `stamps`."""

    def changed(self) -> set[str]:
        return {path for path, stamp in self.stamps.items() if _stamp(f"{self.root}/{path}") != stamp}

    def copy_of(self, path: str) -> str | None:
        copy = f"{self.mirror}/{_name(path, self.stamps[path])}"
        return copy if os.path.exists(copy) else None


def mirror_ignored_data(workspace: Workspace, snapshot: Snapshot) -> IgnoredData:
    root = workspace.root
    data = IgnoredData(root, f"{workspace.store}/{MIRRORS}/{crc32(os.fsencode(root)):08x}")
    ignored = workspace.ignored_files(snapshot)
    for entry, file in ignored.files.items():
        if file.digest or f"{entry}/".startswith(UNUSED_FOLDERS):
            continue
        paths = [entry]
        if file.is_folder:
            room = max(0, MAX_FILES - len(data.stamps))
            paths = list(islice(_files_in(root, entry), room))
            if len(paths) < room:
                data.whole_folders.add(entry)
        for path in paths:
            if stamp := _stamp(f"{root}/{path}"):
                data.stamps[path] = stamp
    if data.stamps or os.path.isdir(data.mirror):
        _update_mirror(data)
    return data


def _update_mirror(data: IgnoredData) -> None:
    wanted, room = {}, MAX_BYTES
    for path, stamp in sorted(data.stamps.items(), key=lambda item: item[1]):
        room -= stamp[0]
        if room >= 0:
            wanted[_name(path, stamp)] = path
    # A file with no copy is reported if a run destroys it, so a full disk need not stop the run.
    with suppress(OSError):
        os.makedirs(data.mirror, 0o700, exist_ok=True)
        present = set(os.listdir(data.mirror))
        for name in present - wanted.keys():
            remove(f"{data.mirror}/{name}")
        for name in wanted.keys() - present:
            with suppress(FileNotFoundError, PermissionError):
                shutil.copyfile(f"{data.root}/{wanted[name]}", f"{data.mirror}/draft")
                os.replace(f"{data.mirror}/draft", f"{data.mirror}/{name}")


def _files_in(root: str, entry: str) -> Iterator[str]:
    for folder, names in own_folders(Path(root, entry)):
        paths = (f"{folder}/{name}".removeprefix(f"{root}/") for name in names)
        yield from (path for path in paths if not is_by_product(path))


def _stamp(place: str) -> Stamp | None:
    """Return the stamp of a plain file, or None for anything else."""
    try:
        status = os.lstat(place)
    except OSError:
        return None
    if not stat.S_ISREG(status.st_mode):
        return None
    return status.st_size, status.st_mode, status.st_ctime_ns


def _name(path: str, stamp: Stamp) -> str:
    return hashlib.sha256(ascii((path, stamp)).encode()).hexdigest()[:32]
