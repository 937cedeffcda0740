"""Manages the folder where a slot runs jobs. Before each job, it is reset to the output of `setup`."""

import os
import shutil
import stat
from collections.abc import Callable, Iterator
from pathlib import Path

Stamp = tuple[int, ...]


class WorkDir:
    """Holds the files of a job. A reset keeps unchanged ones, so a large `node_modules` is not copied again."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.workspace, self.home = folder / "workspace", folder / "home"
        self._source: Path | None = None
        self._stamps: dict[str, Stamp] = {}

    def reset(self, source: Path | None) -> None:
        """Make the folder a copy of `source`, or empty."""
        stamps = self._stamps if source == self._source else {}
        self._source, self._stamps = None, {}
        self.folder.mkdir(parents=True, exist_ok=True)
        intact = set()
        for name, status in walk(self.folder, descend=lambda name: name in intact):
            if stamps.get(name) == _stamp(status):
                intact.add(name)
            else:
                remove(self.folder / name)
        if source:
            if len(intact) < len(stamps) or not stamps:
                earlier, stamps = stamps, {}
                for name, status in walk(source):
                    if name in intact:
                        stamps[name] = earlier[name]
                    else:
                        stamps[name] = _stamp(copy(source / name, self.folder / name, status))
            self._source, self._stamps = source, stamps
        self.workspace.mkdir(exist_ok=True)
        self.home.mkdir(exist_ok=True)

    def names(self) -> set[str]:
        return {name for name, _ in walk(self.folder)}

    def save(self, target: Path, *, without: set[str]) -> None:
        """Copy all but those names, and the workspace's repository, to `target`."""
        target.mkdir(parents=True)
        for name, status in walk(self.folder, descend=lambda name: name != "workspace/.git"):
            if name not in without and name != "workspace/.git":
                (target / name).parent.mkdir(parents=True, exist_ok=True)
                copy(self.folder / name, target / name, status)
        self._source = None


def walk(folder: Path, descend: Callable[[str], bool] = bool) -> Iterator[tuple[str, os.stat_result]]:
    """Yield each file, link and folder, parents first. `descend` is asked after the folder has been yielded."""
    pending = [""]
    while pending:
        inside = pending.pop()
        for entry in list(os.scandir(f"{folder}/{inside}")):
            name, status = inside + entry.name, entry.stat(follow_symlinks=False)
            yield name, status
            if stat.S_ISDIR(status.st_mode) and descend(name):
                pending.append(f"{name}/")


def copy(source: Path, target: Path, status: os.stat_result) -> os.stat_result:
    if stat.S_ISDIR(status.st_mode):
        target.mkdir()
    elif stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
        shutil.copy2(source, target, follow_symlinks=False)
    else:  # A socket or a pipe is of no use without the process that made it.
        return status
    return target.lstat()


def remove(path: Path) -> None:
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    # Go's module cache, for one, is read-only.
    path.chmod(0o700)
    for name, status in walk(path):
        if stat.S_ISDIR(status.st_mode) and status.st_mode & 0o700 != 0o700:
            (path / name).chmod(0o700)
    shutil.rmtree(path)


def _stamp(status: os.stat_result) -> Stamp:
    if stat.S_ISDIR(status.st_mode):
        return (status.st_mode,)
    # Unlike mtime, a program cannot restore a file's ctime.
    return status.st_mode, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
