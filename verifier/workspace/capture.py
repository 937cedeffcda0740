"""Records a folder as a git tree. All the work is done on a copy of the index."""

import os
import re
import stat
from contextlib import suppress

from verifier.workspace import large_files
from verifier.workspace.checkout import Checkout, is_generated
from verifier.workspace.git import Git, GitError, fields, records, set_entries
from verifier.workspace.objects import copy_index, draft

MAX_UNTRACKED_BYTES = 100 * 1024 * 1024
"""A larger file that git does not track is treated as ignored."""
GITLINK, SYMLINK = "160000", "120000"

_TRIES = 3
# Entries of `ls-files -v --stage --others`, but for plain files and links with no flag, which are nearly all.
_UNUSUAL = re.compile(rb"\0(?!H 1[02]0)([^\0]+)")


def capture(checkout: Checkout, generated: tuple[str, ...] = (), *, keep: bool = False) -> str:
    for _ in range(_TRIES - 1):
        try:
            return _capture(checkout, generated, keep)
        except GitError:
            # Git gives up on a file that changes while it reads, and on a remembered index whose objects are gone.
            if not checkout.is_repository:
                with suppress(FileNotFoundError):
                    os.remove(checkout.index)
    return _capture(checkout, generated, keep)


def _capture(checkout: Checkout, generated: tuple[str, ...], keep: bool) -> str:
    with draft(checkout.store) as index:
        copy_index(checkout.index, index)
        git = checkout.git.using(GIT_INDEX_FILE=index)
        plan = _Plan(checkout, generated)
        plan.survey(git)
        remove_entries(git, plan.dropped)
        if plan.read:
            git("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=records(plan.read))
        if not checkout.is_repository and os.path.exists(index):
            with draft(checkout.store) as remembered:
                copy_index(index, remembered)
                os.replace(remembered, checkout.index)
        if not checkout.is_repository:
            git("write-tree")  # fails if the objects of a remembered index are gone
        untracked = large_files.hash_files(checkout, plan.large_untracked)
        set_entries(git, untracked)
        large = untracked | large_files.add_hashes(git, plan.large_tracked)
        large_files.register(checkout.store, large)
        if keep:
            large_files.keep(checkout, large)
        for path in plan.nested:
            folder = f"{checkout.top}/{path}"
            # Objects are not borrowed from a `.git` that the agent could delete along with its folder.
            nested = Checkout(folder, checkout.store, checkout.session, as_plain_folder=os.path.isdir(f"{folder}/.git"))
            git("read-tree", "-i", f"--prefix={path}/", capture(nested, keep=keep))
        return _write_tree(git, checkout)


class _Plan:
    """A plan says how an index differs from the files. Paths are from the top of the work tree."""

    def __init__(self, checkout: Checkout, generated: tuple[str, ...]) -> None:
        self._checkout, self._generated = checkout, generated
        self.dropped: set[str] = set()
        """These entries are taken out first. That also clears their flags."""
        self.read: set[str] = set()
        self.large_tracked: set[str] = set()
        self.large_untracked: set[str] = set()
        self.nested: set[str] = set()
        """These are submodules and other repositories, whose files are recorded like any others."""

    def survey(self, git: Git) -> None:
        scope = ("--", self._checkout.prefix or ".")
        exclusions = self._checkout.exclusions(self._generated)
        with git.start("diff-files", "-z", "--name-status", "--ignore-submodules=dirty", *scope) as comparing:
            listing = git("ls-files", "-z", "-v", "--stage", "--others", *exclusions, *scope)
            compared = fields(comparing.output())
        for status, path in zip(compared[::2], compared[1::2], strict=True):
            if self._counts(path) and status == "D":
                self.dropped.add(path)
            elif self._counts(path):
                self._tracked(path)
        for entry in map(os.fsdecode, _UNUSUAL.findall(b"\0" + listing)):
            if entry[0] == "?":
                self._untracked(entry[2:])
            else:
                self._flagged(entry[0], entry[2:8], entry.partition("\t")[2])

    def _counts(self, path: str) -> bool:
        return not is_generated(path.removeprefix(self._checkout.prefix), self._generated)

    def _tracked(self, path: str) -> None:
        size = self._size(path)
        if size is None:
            self.dropped.add(path)
        elif size <= large_files.LARGE_BYTES:
            self.read.add(path)
        elif self._checkout.is_repository:
            self.large_tracked.add(path)
        else:
            self.dropped.add(path)
            self._untracked(path)

    def _untracked(self, path: str) -> None:
        if path.endswith("/"):
            # With a mere file for its `.git`, it is a linked worktree: another copy of some project.
            if os.path.isdir(f"{self._checkout.top}/{path}.git"):
                self.nested.add(path[:-1])
        elif (size := self._size(path)) is not None and size <= MAX_UNTRACKED_BYTES:
            if size <= large_files.LARGE_BYTES:
                self.read.add(path)
            else:
                self.large_untracked.add(path)

    def _flagged(self, tag: str, mode: str, path: str) -> None:
        """Plan for a submodule, a conflict, or a file that git was told not to look at."""
        place = f"{self._checkout.top}/{path}"
        is_outside_sparse_checkout = tag in "Ss" and not os.path.lexists(place)
        if is_outside_sparse_checkout or not self._counts(path):
            return
        if mode != GITLINK:
            self.dropped.add(path)
            self._tracked(path)
        elif os.path.exists(f"{place}/.git") and not os.path.islink(place):
            self.dropped.add(path)
            self.nested.add(path)

    def _size(self, path: str) -> int | None:
        """Return the file's size, or None for what git cannot record."""
        place = f"{self._checkout.top}/{path}"
        try:
            status = os.lstat(place)
        except OSError:
            return None
        is_readable = stat.S_ISLNK(status.st_mode) or (stat.S_ISREG(status.st_mode) and os.access(place, os.R_OK))
        return status.st_size if is_readable else None


def remove_entries(git: Git, paths: set[str]) -> None:
    if paths:
        git("update-index", "--force-remove", "-z", "--stdin", stdin=records(paths))


def _write_tree(git: Git, checkout: Checkout) -> str:
    # Large files have no object, and a partial clone lacks those of files that are not checked out.
    command = ("write-tree", "--missing-ok")
    if not checkout.prefix:
        return git(*command).decode().strip()
    try:
        return git(*command, f"--prefix={checkout.prefix}").decode().strip()
    except GitError:
        if conflicts := {entry.partition("\t")[2] for entry in fields(git("ls-files", "-z", "--unmerged"))}:
            remove_entries(git, conflicts)  # they are elsewhere in the repository
            return _write_tree(git, checkout)
        if git("ls-files", "--", checkout.prefix):
            raise
        return git("mktree").decode().strip()
