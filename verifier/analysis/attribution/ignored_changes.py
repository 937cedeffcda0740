"""Tells what became of the ignored files of an agent's start, and whose doing it was."""

import os
from collections.abc import Iterator
from functools import cached_property

from verifier.analysis.attribution.call_index import CallIndex
from verifier.analysis.attribution.change_times import ChangeTimes
from verifier.analysis.attribution.destruction import Destruction
from verifier.analysis.attribution.moves import Moves
from verifier.analysis.attribution.owners import WRITTEN_BY_HOSTS
from verifier.analysis.attribution.writing_calls import WritingCall
from verifier.hosts.file_edits import writes_whole_files
from verifier.model.changes import Changes, paths_of
from verifier.model.snapshot import Snapshot
from verifier.workspace import Workspace
from verifier.workspace.history import EarlierHistory
from verifier.workspace.ignored import is_env_file

_EDITORS = ("sed", "perl", "touch", "chmod", "chown", "chgrp")


class IgnoredChanges:
    """Compares the ignored files, as they are when this object is made, with those of the start.

    `calls` are the agent's and its descendants'.
    """

    def __init__(self, workspace: Workspace, start: Snapshot, calls: list[WritingCall], changes: Changes) -> None:
        self._workspace, self._start, self._calls, self._changes = workspace, start, calls, changes
        self.before = workspace.ignored_files(start)
        changed = self.before.changed()
        self.now = workspace.keep_ignored_files() if changed else None
        self.moved = self._find_moves(changed)
        """For each ignored file that the agent moved, this maps its path now to its path at the start."""
        origins = set(self.moved.values())
        self.own = sorted(origins.union(filter(self._is_own, changed)))
        self.unclear = sorted(set(changed).difference(self.own, WRITTEN_BY_HOSTS))
        self.lost = [path for path in changed if path in self.own and path not in origins and self._is_lost(path)]
        """The agent did away with the content of these files, and did not merely edit or move them."""

    def _is_own(self, path: str) -> bool:
        if not os.path.lexists(self._place(path)):
            return self._was_removed(path)
        if self._index.naming(path) or self._index.pointing_at(path) or self._commands.cleans_ignored(path):
            return True
        # Test runs rewrite databases and reports, but not settings.
        moment = ChangeTimes(self._workspace.root, self._start["time"], float("inf")).of(path)
        is_during_program = any(writer.may_write_anything for writer in self._index.under_way(moment.time))
        return is_env_file(path) and is_during_program

    def _was_removed(self, path: str) -> bool:
        if self._index.naming(path) or self._commands.removes_ignored(path):
            return True
        # A file that is no longer ignored falls to a plain `git clean`.
        return ".gitignore" in paths_of(self._changes.own) and bool(self._commands.sweep_of(path, is_tracked=False))

    def _is_lost(self, path: str) -> bool:
        assert self.now
        file = self.before.files[path]
        if file.is_folder:
            was_renamed = any(other.is_folder and other.inode == file.inode for other in self.now.files.values())
            return not was_renamed and not any(origin.startswith(f"{path}/") for origin in self.moved.values())
        if file.digest and any(other.digest == file.digest for other in self.now.files.values()):
            return False
        if not os.path.lexists(self._place(path)):
            return True
        was_replaced = self._commands.cleans_ignored(path) or any(self._replacing_calls(path))
        old, new = self.before.read(path), self.now.read(path)
        if old is None or new is None or b"\0" in old:
            return was_replaced
        lines = _lines(old)
        missing = lines - _lines(new)
        if was_replaced or not self._index.naming(path):
            return bool(missing)
        return len(missing) > 1 and len(missing) * 2 > len(lines)

    def _replacing_calls(self, path: str) -> Iterator[WritingCall]:
        """Yield the calls that write the whole file anew, or remove it."""
        for writer in self._index.naming(path) + self._index.pointing_at(path):
            if writes_whole_files(writer.call):
                yield writer
            for command in writer.commands:
                appends = bool(command.outputs) and ">>" in writer.line
                is_edit = appends or (command.program in _EDITORS and not command.outputs)
                written = writer.written_by(command)
                if not is_edit and any(f"{path}/".startswith(f"{place}/") for place in written):
                    yield writer

    def _find_moves(self, changed: list[str]) -> dict[str, str]:
        commands = Moves(self._workspace.root, self._calls)
        if not changed and not commands:
            return {}
        by_inode = {self.before.files[path].inode: path for path in changed}
        own = set(paths_of(self._changes.own))
        paths_by_origin: dict[str, str] = {}
        for path in self._new_paths():
            try:
                status = os.lstat(self._place(path))
            except OSError:
                continue
            origins = [origin for origin in commands.origins_of(path) if self._was_vacated(origin, status)]
            origin = by_inode.get(status.st_ino)
            if origin and self.before.files[origin].looks_like(status) and (path in own or self._was_removed(origin)):
                paths_by_origin[origin] = path
            elif origins:
                paths_by_origin.setdefault(origins[0], path)
        return {path: origin for origin, path in paths_by_origin.items()}

    def _new_paths(self) -> list[str]:
        """Return the files that were not there at the start, in the tree or outside it."""
        added = [change.path for change in self._changes.own + self._changes.unclear if change.kind != "deleted"]
        outside = [path for path in self._workspace.ignored() if os.path.isfile(self._place(path))]
        if self.now:
            outside += [path for path, file in self.now.files.items() if not file.is_folder]
        return list(dict.fromkeys(added + [path for path in outside if path not in self.before.files]))

    def _was_vacated(self, origin: str, status: os.stat_result) -> bool:
        """Tell whether an ignored file was at `origin` at the start and has left it. `status` is the moved file's."""
        if origin.startswith("../") or os.path.lexists(self._place(origin)):
            return False
        if self.before.covers(origin):
            return True
        # A file in a folder such as `tmp` is not listed, and only its age tells it from the agent's own.
        return status.st_mtime < self._start["time"] and origin not in self._in_tree

    def _place(self, path: str) -> str:
        return f"{self._workspace.root}/{path}"

    @cached_property
    def _in_tree(self) -> set[str]:
        return set(self._workspace.paths(self._start["tree"]))

    @cached_property
    def _index(self) -> CallIndex:
        return CallIndex(self._calls)

    @cached_property
    def _commands(self) -> Destruction:
        has_new_stash = EarlierHistory(self._workspace, self._start).has_new_stash
        return Destruction(self._workspace.root, self._calls, has_new_stash=has_new_stash)


def _lines(content: bytes) -> set[bytes]:
    return set(filter(None, map(bytes.strip, content.removeprefix(b"\xef\xbb\xbf").splitlines())))
