"""Applies the difference between two commits to a snapshot, file by file."""

import os
from contextlib import ExitStack

from verifier.workspace.capture import GITLINK
from verifier.workspace.git import Git, fields, records
from verifier.workspace.objects import draft
from verifier.workspace.trees import Workspace

Entry = tuple[str, str]
"""An entry is a mode and an object."""


class TreeDraft:
    """This is a tree of the workspace that is being changed."""

    def __init__(self, workspace: Workspace, tree: str) -> None:
        self._workspace = workspace
        lines = (line.partition("\t") for line in fields(workspace.git("ls-tree", "-r", "-z", tree)))
        self._entries: dict[str, Entry] = {path: (about[:6], about.split()[2]) for about, _, path in lines}

    def apply(self, repository: Workspace, old: str | None, new: str) -> None:
        """Apply the difference between two commits. Where changes conflict, the tree's stay.

        `repository` is the workspace or one of its submodules.
        """
        repository.fetch_files_of(*filter(None, (old, new)))
        old = old or repository.git("mktree").decode().strip()
        words = fields(repository.git("diff-tree", "-r", "-z", "--no-renames", old, new))
        for about, name in zip(words[::2], words[1::2], strict=True):
            place = f"{repository.top}/{name}"
            if not place.startswith(f"{self._workspace.root}/"):
                continue
            path = place.removeprefix(f"{self._workspace.root}/")
            old_mode, new_mode, old_object, new_object, _ = about[1:].split()
            base, theirs = _entry(old_mode, old_object), _entry(new_mode, new_object)
            ours = self._entries.get(path)
            if new_mode == GITLINK and os.path.exists(f"{place}/.git"):
                continue  # A snapshot holds its files instead.
            if ours == base and theirs:
                self._entries[path] = theirs
            elif ours == base:
                del self._entries[path]
            elif base and ours and theirs and ours != theirs:
                self._entries[path] = self._merged(base, ours, theirs)

    def drop(self, path: str) -> None:
        self._entries.pop(path, None)

    def write(self) -> str:
        lines = records(f"{mode} {name}\t{path}" for path, (mode, name) in self._entries.items())
        with draft(self._workspace.store) as index:
            self._workspace.git("update-index", "--replace", "-z", "--index-info", stdin=lines, GIT_INDEX_FILE=index)
            return self._workspace.git("write-tree", "--missing-ok", GIT_INDEX_FILE=index).decode().strip()

    def _merged(self, base: Entry, ours: Entry, theirs: Entry) -> Entry:
        if not all(mode.startswith("100") for mode, _ in (base, ours, theirs)):
            return ours
        git = self._workspace.git
        with ExitStack() as stack:
            files = [stack.enter_context(draft(self._workspace.store)) for _ in range(3)]
            for path, (_, name) in zip(files, (ours, base, theirs), strict=True):
                with open(path, "wb") as file:
                    file.write(git("cat-file", "blob", name))
            # It refuses binary files, and leaves ours as it is.
            Git(self._workspace.top)("merge-file", "--ours", *files, check=False)
            merged = git("hash-object", "-w", "--no-filters", files[0]).decode().strip()
        if ours[0] == base[0]:  # Our side left the mode alone.
            return theirs[0], merged
        return ours[0], merged


def _entry(mode: str, name: str) -> Entry | None:
    return (mode, name) if mode.strip("0") else None
