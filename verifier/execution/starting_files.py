"""Gives a copy the ignored files that the start had, and finds those that it cannot be given."""

import os
import re
import shutil
import stat
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from verifier.execution.copies import Copy
from verifier.execution.empty_folders import birth_times
from verifier.execution.ignored_files import UNUSED_FOLDERS, relocate_settings
from verifier.execution.model import Execution
from verifier.model.snapshot import Snapshot
from verifier.workspace import Workspace
from verifier.workspace.folders import is_by_product
from verifier.workspace.ignored import is_env_file
from verifier.workspace.installed import read_installed


class StartingFiles:
    """Compares the ignored files, as they are when this object is made, with those of the start."""

    def __init__(self, workspace: Workspace, start: Snapshot) -> None:
        self._workspace, self._start, self._root = workspace, start, Path(workspace.root)
        self._then = workspace.ignored_files(start)
        self._changed = list(filter(_may_be_read, self._then.changed()))
        self._unrecorded_settings = []
        if start["time"]:
            settings = [self._root / path for path in workspace.ignored() if is_env_file(path)]
            settings = [file for file in settings if file.is_file() and file.stat().st_ctime >= start["time"]]
            paths = (file.relative_to(self._root).as_posix() for file in settings)
            self._unrecorded_settings = [path for path in paths if path not in self._then.files]

    @property
    def differing(self) -> list[str]:
        return [*self._changed, *self._unrecorded_settings]

    @property
    def has_other_settings(self) -> bool:
        return any(is_env_file(path) and (self._root / path).exists() for path in self.differing)

    def put_back(self, copy: Copy) -> Copy:
        """Make a copy's ignored files as they were at the start, as far as they were kept."""
        for path in self._unrecorded_settings:
            _clear(copy, path)
        placed = set()
        # A file that was only touched is left out too.
        for path in {*self._changed, *copy.left_out}:
            if (kept := self._then.copy_of(path)) and (target := _clear(copy, path)):
                file = self._then.files[path]
                if stat.S_ISLNK(file.mode):
                    target.symlink_to(copy.relocation.text(os.fsdecode(Path(kept).read_bytes())))
                else:
                    shutil.copyfile(kept, target)
                    relocate_settings(target, copy.relocation)
                    target.chmod(stat.S_IMODE(file.mode))
                    os.utime(target, ns=(file.modified_ns, file.modified_ns))
                placed.add(path)
        return replace(copy, left_out=[path for path in copy.left_out if path not in placed])

    def bring_up_to_date(self, copy: Copy) -> Copy:
        """Give a copy the present version of each file that `put_back` would give it."""
        placed = set()
        for path in copy.left_out:
            if self._then.copy_of(path) and (self._root / path).is_file() and (target := _clear(copy, path)):
                shutil.copy2(self._root / path, target)
                placed.add(path)
        return replace(copy, left_out=[path for path in copy.left_out if path not in placed])

    def lost(self, execution: Execution) -> Iterator[str]:
        """Describe what the start had, no copy can be given, and may explain a run."""
        births = birth_times([str(self._root / path) for path in self._unrecorded_settings])
        for place, birth in births.items():
            if 0 < birth < self._start["time"]:
                yield f"the ignored {os.path.relpath(place, self._root)} was edited"
        gone = [
            path for path in self._changed if not self._then.copy_of(path) and not os.path.lexists(self._root / path)
        ]
        yield from (f"the ignored {path} was deleted" for path in gone)
        # Of these only the name is known. They often change for good reasons, so the run must have missed them.
        record = read_installed(self._workspace.store, self._start.get("installed"))
        folders = [path for path, file in self._then.files.items() if file.is_folder]
        if record["root"] == self._workspace.root:
            folders += [entry for entry in record["ignored"] if not self._is_listed(entry)]
        for entry in filter(_may_be_read, folders):
            for path in _paths_named(entry, execution.printed):
                if entry not in gone and self._may_have_gone(path, entry):
                    yield f"the ignored {path} may have been deleted"

    def _is_listed(self, entry: str) -> bool:
        return any(f"{path}/".startswith(f"{entry}/") for path in self._then.files)

    def _may_have_gone(self, path: str, entry: str) -> bool:
        """Tell whether a path in an entry of the start is missing, from a folder that has changed since."""
        if not os.path.lexists(self._root / entry):
            return True
        place = self._root / path
        folder = next(filter(os.path.isdir, place.parents))
        return not os.path.lexists(place) and folder.stat().st_mtime >= self._start["time"]


def _may_be_read(path: str) -> bool:
    return not (f"{path}/".startswith(UNUSED_FOLDERS) or is_by_product(path))


def _paths_named(entry: str, text: str) -> set[str]:
    return set(re.findall(rf"""(?<=['"/]){re.escape(entry)}(?:/[^\s'":]*|(?=['"]))""", text))


def _clear(copy: Copy, path: str) -> Path | None:
    """Make room for a file in the copy and return its place, or None if the copy has something else there."""
    target = copy.relocation.target / path
    # A link in the copy may lead out of it.
    if not Path(os.path.realpath(target.parent)).is_relative_to(copy.relocation.target):
        return None
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        target.unlink(missing_ok=True)
    except OSError:
        return None
    return target
