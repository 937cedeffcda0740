"""Undoes what a program wrote in the workspace, and leaves what anyone else wrote meanwhile.

Each file has three versions: the original, the present one, and the one that the program leaves on a copy.
"""

import os
import re
import shutil
import time
from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cache, cached_property
from glob import iglob
from pathlib import Path

from verifier.execution.originals import FilesBeforeRun
from verifier.execution.watched_copy import WatchedCopy, folders_made_since, index_lines
from verifier.store.files import read_json, write_json
from verifier.workspace import Workspace
from verifier.workspace.git import Git, GitError, records
from verifier.workspace.restoring import FileStep, carry_out, refuse_unsafe

_MAX_NAMED = 5
_MAX_MERGED_BYTES = 2_000_000
_STOPPING_SECONDS = 30
_STARTING_SECONDS = 5

Content = bytes | str | None
"""Content is the bytes of a file, the text of a link, or None for neither."""


@dataclass
class Undoing:
    """Plans and carries out the undoing of one run.

    `staged` has the originals of the `touched` paths, but for the `lost` ones.
    """

    workspace: Workspace
    originals: FilesBeforeRun
    touched: set[str]
    staged: Path
    lost: set[str]
    own: set[str] = field(default_factory=set)
    """The program writes these paths."""
    unexplained: set[str] = field(default_factory=set)
    """The program did not write these paths on the copy."""
    foreign: set[str] = field(default_factory=set)
    """Someone else may have written these paths."""
    is_complete: bool = True
    """This is False if a change that may be the program's is still there."""
    _noticed: float = field(default_factory=time.time)
    _planned_from: dict[str, int | None] = field(default_factory=dict)
    """This holds the time of each file's last change when it was planned for."""
    _steps: list[FileStep] = field(default_factory=list)
    _left: set[str] = field(default_factory=set)
    _remarks: list[str] = field(default_factory=list)

    def plan(self, copy: WatchedCopy, second_copy: Callable[[], WatchedCopy | None]) -> None:
        """Plan how to undo the program's writes, by what it wrote on `copy`.

        `second_copy` runs the program once more, which tells output that varies from another's edit.
        """
        second_copy = cache(second_copy)
        added = {path for path in self.touched if not self._existed(path)}
        renamed = _named_at_random(added - copy.written, copy.added - self.touched)
        self.own = ((self.touched - added) & copy.written) | (added & copy.added) | renamed
        self.unexplained = self.touched - self.own
        self.foreign |= self.unexplained
        # The copy lacked these, so it cannot show who removed them.
        self._left.update(path for path in self.lost if not os.path.lexists(Path(self.workspace.root, path)))
        for path in sorted(self.own):
            self._planned_from[path] = self._changed_at(path)
            if path in renamed:
                self._put_back(path)
            elif path in self.lost:
                self._left.add(path)
            else:
                self._plan_file(path, copy, second_copy)

    def seconds_to_write_again(self) -> float:
        """Return how long a slower run of the program may take to make the last of the writes."""
        times = [self._changed_at(path) for path in self.touched]
        last = max((self._noticed if at is None else at / 1e9 for at in times), default=self._noticed)
        return 1.5 * (last - self.originals.began) + _STARTING_SECONDS

    def is_repeated_in(self, copy: Path) -> bool:
        """Tell whether the copy now has each touched path as it is in the workspace."""
        try:
            return all(self._present(path) == self._written(copy, path) for path in self.touched)
        except OSError:  # The program is still at work there.
            return False

    def doubt(self, paths: Collection[str]) -> None:
        """Leave these paths, and save their originals: no copy has shown whether the program wrote them."""
        self.foreign.update(paths)
        self._left.update(path for path in paths if self._existed(path) and not self._is_original(path))

    def reset_index(self, restaged: set[str], copy: WatchedCopy, *, has_head_moved: bool) -> None:
        if has_head_moved and copy.moved_head:
            self._remark("The run also made a commit or changed the branch, which was not undone.")
        prefix = Path(self.workspace.root).relative_to(self.workspace.top)
        removed = {str(prefix / step.path) for step in self._steps if step.source is None}
        paths = restaged & (copy.restaged | removed)
        if has_head_moved or not paths or not copy.restaged:
            return
        git = Git(self.workspace.top, session=self.workspace.session)
        entries = self.originals.index_entries(self.workspace)
        try:
            git("update-index", "--force-remove", "-z", "--stdin", stdin=records(paths))
            git("update-index", "-z", "--index-info", stdin=index_lines(entries, paths))
            self._remarks.append(f"The run changed what git has staged for {_named(paths)}, which was undone.")
        except GitError as error:
            self._remark(f"The run changed what git has staged for {_named(paths)}, and that cannot be undone: {error}")

    def finish(self) -> str:
        """Change the files, and return what the user is to be told, if anything."""
        for step in self._steps:
            step.has_changed = self._changed_at(step.path) != self._planned_from[step.path]
        refuse_unsafe(self._steps, force=False)
        self._left.update(step.path for step in self._steps if step.refusal)
        if steps := [step for step in self._steps if not step.refusal]:
            saved = self._carry_out(steps)
            names = _named([step.path for step in steps])
            self._remarks.insert(0, f"The run changed {names}, which was undone (to redo: `verifier restore {saved}`).")
        if kept := sorted(self._left - self.lost):
            saved = self._save_originals(kept)
            self._remark(
                f"{_named(kept)} changed during the run, and was left because someone else may have written to it."
                f" `verifier restore {saved}` brings back the version from before the run."
            )
        if lost := self._left & self.lost:
            self._remark(f"{_named(lost)} changed during the run, and cannot be put back: no copy was kept of so much.")
        return " ".join(self._remarks)

    def _plan_file(self, path: str, copy: WatchedCopy, second_copy: Callable[[], WatchedCopy | None]) -> None:
        if self._is_original(path):
            return
        original, present, written = self._original(path), self._present(path), self._written(copy.root, path)
        if present in (written, original):
            self._put_back(path)
            return
        if written == original:
            self.foreign.add(path)
            return
        again = second_copy()
        varies = (again is None or self._written(again.root, path) != written) and not self._is_later(path)
        merged = self._merge(present, written, original, varies=varies)
        if varies and present is not None and merged in (None, original) and not self._is_open(path):
            self._put_back(path)
            return
        self.foreign.add(path)
        if merged is None or varies:
            self._left.add(path)
        if merged is not None:
            source = self.staged.with_name(f"merged-{len(self._steps)}")
            source.write_bytes(merged)
            shutil.copymode(self.staged / path, source)
            self._steps.append(FileStep(self.workspace.root, path, source))

    def _merge(self, present: Content, written: Content, original: Content, *, varies: bool) -> bytes | None:
        """Return the present text without the program's changes, or None if they cannot be told from the others."""
        if not (isinstance(present, bytes) and isinstance(written, bytes) and isinstance(original, bytes)):
            return None
        if max(map(len, (present, written, original))) > _MAX_MERGED_BYTES:
            return None
        files = [self.staged.with_name(name) for name in ("present", "written", "original")]
        for file, content in zip(files, (present, written, original), strict=True):
            file.write_bytes(content)
        options = []
        if varies:
            options = ["--theirs"]
        elif _only_adds(written, present) and _only_adds(written, original):
            options = ["--union"]
        try:
            return Git(str(self.staged))("merge-file", "--stdout", *options, *map(str, files))
        except GitError:
            return None

    def _put_back(self, path: str) -> None:
        if self._existed(path):
            self._steps.append(FileStep(self.workspace.root, path, self.staged / path))
        elif self._present(path) is not None:
            self._steps.append(FileStep(self.workspace.root, path, None))

    def _existed(self, path: str) -> bool:
        return path in self.lost or _mode(self.staged / path) is not None

    def _is_original(self, path: str) -> bool:
        if path in self.lost or _mode(Path(self.workspace.root, path)) != _mode(self.staged / path):
            return False
        return self._present(path) == _content(self.staged / path)

    def _is_later(self, path: str) -> bool:
        """Return whether the file was written when the program had surely ended."""
        end = min(self._noticed, self.originals.began + self.originals.program.timeout + _STOPPING_SECONDS)
        return (self._changed_at(path) or 0) > end * 1e9

    def _changed_at(self, path: str) -> int | None:
        try:
            return os.lstat(f"{self.workspace.root}/{path}").st_ctime_ns
        except OSError:
            return None

    def _is_open(self, path: str) -> bool:
        """Return whether a process has the file open, as a server has its database. Only Linux shows that."""
        return f"{self.workspace.root}/{path}" in self._open_files

    @cached_property
    def _open_files(self) -> set[str]:
        found = set()
        for descriptor in iglob("/proc/[0-9]*/fd/*"):
            with suppress(OSError):
                found.add(os.readlink(descriptor))
        return found

    def _present(self, path: str) -> Content:
        return _content(Path(self.workspace.root, path))

    def _original(self, path: str) -> Content:
        return _content(self.staged / path)

    def _written(self, copy: Path, path: str) -> Content:
        """Return what the program left on the copy, with the workspace's path in place of the copy's."""
        content = _content(copy / path)
        if isinstance(content, bytes):
            return content.replace(os.fsencode(copy), os.fsencode(self.workspace.root))
        return content and content.replace(str(copy), self.workspace.root)

    def _remark(self, text: str) -> None:
        self._remarks.append(text)
        self.is_complete = False

    def _carry_out(self, steps: list[FileStep]) -> str:
        root, saved = Path(self.workspace.root), self._undo_folder()
        removed = [step.path for step in steps if step.source is None]
        folders: set[str] = set()
        for step in steps:
            folders.update(str(folder) for folder in Path(step.path).parents[:-1])
        gone = {folder for folder in folders if not os.path.lexists(root / folder)}
        users = folders - folders_made_since(str(root), removed, self.originals.began)
        carry_out(steps, saved, kept_folders={root / folder for folder in users})
        for folder in gone & self.originals.folder_modes.keys():
            with suppress(FileNotFoundError):
                (root / folder).chmod(self.originals.folder_modes[folder])
        return saved.name

    def _save_originals(self, paths: list[str]) -> str:
        """Save the originals as if a restore had replaced them with the present files."""
        root, saved = self.workspace.root, self._undo_folder()
        present = {path: Path(root, path) for path in paths if _mode(Path(root, path)) is not None}
        carry_out([FileStep(str(self.staged), path, present.get(path)) for path in paths], saved)
        record = read_json(f"{saved}/files.json") or {}
        record["files"] = [file | {"root": root} for file in record["files"]]
        write_json(f"{saved}/files.json", record, durable=True)
        return saved.name

    def _undo_folder(self) -> Path:
        # This is the project's `undo_folder`, which lies beside its snapshots.
        return Path(self.workspace.store).with_name("restores") / f"undo-{os.urandom(4).hex()}"


def _named_at_random(in_workspace: set[str], on_copy: set[str]) -> set[str]:
    """Return the added files that are the program's though their names differ in each run, as with a timestamp."""
    found: set[str] = set()
    for shape in (_without_numbers, _by_length):
        here, there = defaultdict(set), defaultdict(set)
        for path in in_workspace - found:
            here[shape(path)].add(path)
        for path in on_copy:
            there[shape(path)].add(path)
        for name, paths in here.items():
            # With more of them here, one is someone else's.
            if len(paths) <= len(there[name]):
                found |= paths
                on_copy = on_copy - there[name]
    return found


def _without_numbers(path: str) -> str:
    return re.sub(r"[0-9a-f]*\d[0-9a-f]*", "0", path)


def _by_length(path: str) -> str:
    """Return the path with only the start, the length and the ending of each name."""
    return "/".join(f"{name[:3]} {len(name)} {Path(name).suffix}" for name in path.split("/"))


def _only_adds(before: bytes, after: bytes) -> bool:
    matcher = SequenceMatcher(None, before.splitlines(), after.splitlines())
    return all(operation in ("equal", "insert") for operation, *_ in matcher.get_opcodes())


def _content(place: Path) -> Content:
    if place.is_symlink():
        return os.readlink(place)
    return place.read_bytes() if place.is_file() else None


def _mode(place: Path) -> int | None:
    if place.is_symlink() or place.is_file():
        return place.lstat().st_mode
    return None


def _named(paths: Collection[str]) -> str:
    names = ", ".join(sorted(paths)[:_MAX_NAMED])
    if len(paths) > _MAX_NAMED:
        names += f" and {len(paths) - _MAX_NAMED} more"
    return names
