"""Saves the files that a run left untouched in its copy, so that the next copy need not write them.

A file is untouched if it has the inode and the change time that it had before the run, which no program can set. Git's
index is not asked: it compares whole seconds and one bit of the mode. All else is removed, and made anew for each copy.
"""

import os
import shutil
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from verifier.execution.scratch import remove
from verifier.workspace.ignored import is_env_file

_Stamp = tuple[int, int, int, int, int]
_SECOND = 1_000_000_000
_CLOCK_TICK = _SECOND // 50


class _Copied(NamedTuple):
    place: str
    stamp: _Stamp
    source_stamp: _Stamp


class KeptFiles:
    """Holds the files of one copy after another. Between runs they lie in `home`."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self._tree = f"{home}/tree"
        self._versions: Mapping[str, str] = {}
        self._stamps: dict[str, _Stamp] = {}
        self._folders: dict[str, tuple[int, int, int]] = {}
        self._spare: dict[str, _Copied] = {}
        self._in_use: dict[str, _Copied] = {}

    def supply(self, root: Path, versions: Mapping[str, str]) -> set[str]:
        """Give the empty folder `root` the tree's files that are kept in these versions, and return their paths."""
        wanted = {path for path, version in versions.items() if self._versions.get(path) == version}
        self._versions = versions
        if not wanted:
            return set()
        try:
            present = self._sweep(self._tree, wanted)
            os.rename(self._tree, root)
        except OSError:
            return set()
        return present

    def record_tree(self, root: Path) -> None:
        """Note the tree's files as they are now, and give them all the present time.

        A build tool then finds a kept source as new as one that was just written, and newer than any ignored output.
        """
        now = time.time_ns()
        self._stamps, self._folders = {}, {}
        for path in self._versions:
            with suppress(FileNotFoundError, NotADirectoryError):
                os.utime(f"{root}/{path}", ns=(now, now), follow_symlinks=False)
                self._stamps[path] = _stamp(f"{root}/{path}")
        for path in _folders_of(self._stamps):
            os.utime(f"{root}/{path}", ns=(now, now), follow_symlinks=False)
            self._folders[path] = _identity(f"{root}/{path}")

    def copy_file(self, source: Path, target: Path) -> None:
        """Copy a file with its mode and times, or move the last copy of it here if neither has changed."""
        status = os.stat(source)
        source_stamp = _stamp_of(status)
        if not self._move_spare(str(source), source_stamp, target):
            shutil.copy2(source, target)
        # A second write within one tick of the clock would leave the same times.
        tick = _CLOCK_TICK if status.st_ctime_ns % _SECOND else 2 * _SECOND
        if status.st_ctime_ns < time.time_ns() - tick and not is_env_file(source.name):
            self._in_use[str(source)] = _Copied(str(target), _stamp(str(target)), source_stamp)

    def wait_for_clock(self) -> None:
        """Return once a write would get a later time than any that was noted, or forget all if that takes too long."""
        deadline = time.monotonic_ns() + 2 * _CLOCK_TICK
        times: set[int] = set()
        while time.monotonic_ns() < deadline:
            os.utime(self.home)
            times.add(os.stat(self.home).st_ctime_ns)
            if len(times) > 1:
                return
            time.sleep(0.001)
        self._stamps, self._in_use = {}, {}

    def take_back(self, root: Path) -> None:
        """Move home what a run left untouched in the copy at `root`."""
        is_direct = cache(lambda folder: os.path.realpath(folder) == folder)
        remove(self._tree)
        remove(f"{self.home}/spare")
        os.mkdir(f"{self.home}/spare")
        self._spare = {}
        for number, (source, file) in enumerate(self._in_use.items()):
            with suppress(OSError):
                if is_direct(os.path.dirname(file.place)) and _stamp(file.place) == file.stamp:
                    place = f"{self.home}/spare/{number}"
                    os.rename(file.place, place)
                    self._spare[source] = _Copied(place, _stamp(place), file.source_stamp)
        self._in_use = {}
        if is_direct(str(root)):
            self._sweep(str(root), self._stamps)
            os.rename(root, self._tree)

    def _move_spare(self, source: str, source_stamp: _Stamp, target: Path) -> bool:
        spare = self._spare.pop(source, None)
        with suppress(OSError):
            if spare and spare.source_stamp == source_stamp and _stamp(spare.place) == spare.stamp:
                os.rename(spare.place, target)
                return True
        return False

    def _sweep(self, root: str, wanted: Collection[str]) -> set[str]:
        """Remove all but the untouched files among `wanted`, and return those. No link is followed."""
        if _identity(root) != self._folders.get(""):
            raise NotADirectoryError(f"{root} is not the folder that it was")
        folders = _folders_of(wanted)
        present = set()
        waiting = [""]
        while waiting:
            prefix = waiting.pop()
            for name in os.listdir(f"{root}/{prefix}"):
                path = prefix + name
                place = f"{root}/{path}"
                if path in wanted and _stamp(place) == self._stamps.get(path):
                    present.add(path)
                elif path in folders and _identity(place) == self._folders.get(path):
                    waiting.append(f"{path}/")
                else:
                    remove(place)
                    if os.path.lexists(place):
                        raise PermissionError(f"cannot remove {place}")
        return present


def _folders_of(paths: Collection[str]) -> set[str]:
    """Return the folders on the way to these paths. The top is the empty string."""
    folders = {""}
    for path in paths:
        folder = path.rpartition("/")[0]
        while folder not in folders:
            folders.add(folder)
            folder = folder.rpartition("/")[0]
    return folders


def _stamp(place: str) -> _Stamp:
    return _stamp_of(os.lstat(place))


def _stamp_of(status: os.stat_result) -> _Stamp:
    return status.st_ino, status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _identity(folder: str) -> tuple[int, int, int]:
    status = os.lstat(folder)
    return status.st_ino, status.st_mode, status.st_gid
