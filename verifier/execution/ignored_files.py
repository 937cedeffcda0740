"""Adds to a workspace copy the git-ignored files that tests need, except those built from other code."""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from verifier import hosts
from verifier.analysis.globs import path_matcher
from verifier.execution.private_copies import Copying, copy_whole, destination_of
from verifier.execution.relocation import Relocation
from verifier.runners.toolchains import LINTER_CACHES
from verifier.workspace.folders import is_build_cache, is_by_product, is_dependency

MAX_BYTES = 512 << 20
MAX_FILES = 50_000
UNUSED_FOLDERS = (".idea/", ".vscode/", "coverage/", *(f"{folder}/" for folder in hosts.CONFIG_FOLDERS))
"""These ignored folders change while an agent works, and no suite misses them."""

_is_setting = path_matcher([".env", ".env.*", "_version.py", "*.egg-info", "*.egg-info/"])


def needed_in_any_checkout(root: Path, ignored: Iterable[str]) -> list[str]:
    """Return the ignored entries of a project that a worktree can use unchanged."""
    return [entry for entry in ignored if is_dependency(root / entry) or _is_setting(entry)]


class IgnoredFileCopier:
    """Copies ignored files into a workspace copy.

    `repository` relocates the whole repository, of which the workspace may be one folder.
    """

    def __init__(
        self, relocation: Relocation, repository: Relocation, written_before: float, copy_file: Copying
    ) -> None:
        self._relocation, self._repository, self._written_before = relocation, repository, written_before
        self.copy_file = copy_file
        self._bytes = self._files = 0
        self._folders: set[Path] = set()
        self.left_out: list[str] = []
        self.links: list[Path] = []
        self.dependencies: dict[Path, Path] = {}
        """This maps each folder of dependencies that the copy is yet to be given to its original."""

    def add(self, root: Path, entries: Iterable[str]) -> None:
        """Copy the entries, so that a run cannot write to the originals. Dependencies are only noted."""
        for entry in entries:
            found = self._within_limits(root, entry)
            if found is None:
                self.left_out.append(entry)
                continue
            for path in found:
                # A file that is gone or unreadable is of no use in the workspace either.
                with suppress(FileNotFoundError, PermissionError, FileExistsError, NotADirectoryError):
                    self._place(root, path.relative_to(root).as_posix())

    def add_linter_caches(self, cwd: str) -> None:
        for name in LINTER_CACHES:
            source, target = self._relocation.workspace / cwd / name, self._relocation.target / cwd / name
            is_inside = target.parent.is_dir() and target.parent.resolve().is_relative_to(self._relocation.target)
            if is_inside and not source.is_symlink() and not os.path.lexists(target):
                self.copy_whole(source, target)

    def add_dependency(self, source: Path, target: Path) -> None:
        # The project's packages are both lent to a worktree and above it.
        if source not in self.dependencies.values():
            self.dependencies[target] = source

    def copy_whole(self, source: Path, target: Path, skipped: Collection[str] = ()) -> None:
        copy_whole(source, target, self.copy_file, self.copy_link, skipped)

    def copy_link(self, link: Path, target: Path) -> None:
        """Make a link that leads to the copy's counterpart of its destination, if there is one."""
        destination = destination_of(link)
        for place in self.dependencies.keys() & target.parents:
            if destination.is_relative_to(original := self.dependencies[place].resolve()):
                target.symlink_to(place / destination.relative_to(original))
                return
        for relocation in (self._relocation, self._repository):
            if (inside := relocation.relative(destination)) is not None:
                target.symlink_to(relocation.target / inside)
                return
        target.symlink_to(destination)

    def _within_limits(self, root: Path, entry: str) -> list[Path] | None:
        """Return the paths to copy or link for this entry, or None if they exceed the limits."""
        found: list[Path] = []
        size = self._bytes
        is_limited = not is_dependency(root / entry)
        for path in _contents(root, root / entry):
            found.append(path)
            with suppress(OSError):
                size += path.lstat().st_size
            if is_limited and (size > MAX_BYTES or self._files + len(found) > MAX_FILES):
                return None
        self._bytes, self._files = size, self._files + len(found)
        return found

    def _place(self, root: Path, name: str) -> None:
        source, target = root / name, self._relocation.target / name
        # A symlink in the snapshot may point outside the copy.
        if target.parent not in self._folders:
            if not Path(os.path.realpath(target.parent)).is_relative_to(self._relocation.target):
                return
            target.parent.mkdir(parents=True, exist_ok=True)
            self._folders.add(target.parent)
        if os.path.lexists(target):
            return
        if is_dependency(source):
            self.dependencies[target] = source
        elif source.is_symlink():
            self.copy_link(source, target)
            self.links.append(target)
        elif source.is_dir():
            target.mkdir()
        elif source.stat().st_ctime >= self._written_before and not _is_setting(name):
            self.left_out.append(name)
        elif source.is_file():
            # This keeps the modification time, so a build tool sees that the sources are newer.
            self.copy_file(source, target)
            relocate_settings(target, self._relocation)


def relocate_settings(file: Path, relocation: Relocation) -> None:
    """Point a file of settings at the copy. A setting may name a file, such as a database, by its absolute path."""
    if file.name.startswith(".env"):
        settings = os.fsdecode(file.read_bytes())
        if (moved := relocation.text(settings)) != settings:
            file.write_bytes(os.fsencode(moved))


def _contents(root: Path, path: Path) -> Iterator[Path]:
    if is_dependency(path) or path.is_symlink():
        yield path
    elif not (is_by_product(path.relative_to(root).as_posix()) or is_build_cache(path)):
        yield path
        with suppress(OSError):
            is_worktree = (path / ".git").is_file()
            if not is_worktree:
                for child in path.iterdir():
                    yield from _contents(root, child)
