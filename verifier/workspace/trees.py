"""Defines a workspace, and what can be done with its snapshots."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from io import BytesIO
from typing import TYPE_CHECKING, Literal

from verifier import hosts
from verifier.errors import CannotJudge, ConfigError
from verifier.model.snapshot import Snapshot
from verifier.workspace.capture import GITLINK, MAX_UNTRACKED_BYTES, capture, remove_entries
from verifier.workspace.checkout import Checkout, is_generated
from verifier.workspace.contents import Contents, unstored
from verifier.workspace.git import Entry, Git, GitError, fields, records, set_entries
from verifier.workspace.ignored import IgnoredFiles, keep_ignored
from verifier.workspace.installed import record_installed
from verifier.workspace.inventory import branch_tips, irreplaceable, list_branches, list_ignored
from verifier.workspace.objects import borrow, draft, prepare
from verifier.workspace.pinning import pin
from verifier.workspace.reflogs import mark_reflogs, stashes

if TYPE_CHECKING:
    from verifier.model.changes import Change

_KINDS: dict[str, Literal["added", "deleted"]] = {"A": "added", "D": "deleted"}
_SMALL_BYTES = 1 << 19
_REMEMBERED_LISTINGS = 8


class Workspace:
    """Paths are relative to the root. `store` is a private folder, and `excluded` names generated folders.

    `session` is the environment whose git configuration applies, by default this process's.
    """

    def __init__(
        self, root: str, store: str, excluded: Iterable[str] = (), session: Mapping[str, str] | None = None
    ) -> None:
        self.session = session
        self.root, self.store = os.path.realpath(root), os.path.realpath(store)
        self.excluded = tuple(os.path.normpath(folder) for folder in excluded)
        if self.store.startswith(f"{self.root}/"):
            own = os.path.relpath(self.store, self.root)
            if not is_generated(own, self.excluded):
                self.excluded += (own,)
        self._diffs: dict[tuple[str, str], list[Change]] = {}
        self._listings: dict[str, dict[str, Entry]] = {}
        self._small_files: dict[tuple[str, Entry], bytes] = {}

    @cached_property
    def _checkout(self) -> Checkout:
        if not os.path.isdir(self.root):
            raise CannotJudge(f"the workspace {self.root} is not a folder")
        with self._writing():
            return Checkout(self.root, self.store, self.session)

    @property
    def is_repository(self) -> bool:
        return self._checkout.is_repository

    @property
    def top(self) -> str:
        """Return the top of the git work tree, or the root if there is none."""
        return self._checkout.top

    @property
    def is_shallow(self) -> bool:
        return self.git("rev-parse", "--is-shallow-repository").strip() == b"true"

    @cached_property
    def ref_format(self) -> str:
        """Return how the repository keeps its refs. A copy keeps them alike, since not every tool reads reftable."""
        return self.git("config", "--local", "extensions.refStorage", check=False).decode().strip() or "files"

    @cached_property
    def _is_partial(self) -> bool:
        settings = r"^(remote\..*\.promisor|extensions\.partialclone)$"
        return self.is_repository and bool(self.git("config", "--get-regexp", settings, check=False))

    def fetch_for(self, *arguments: str, stdin: bytes = b"") -> None:
        """Have a partial clone fetch what a git command reads, as it does when the user runs that command.

        No other command may fetch, since git would ask the remote for each large file that a snapshot only names.
        """
        if not self._is_partial:
            return
        try:
            Git(self.top, {"GIT_NO_LAZY_FETCH": "0"}, self.session)(*arguments, stdin=stdin)
        except GitError as error:
            raise CannotJudge(f"this partial clone lacks files, and cannot fetch them: {error}") from None

    def fetch_files_of(self, *commits: str, unlike: str = "HEAD") -> None:
        """Have a partial clone fetch the files in which these commits differ from another commit or tree."""
        for commit in commits:
            # To count lines, git fetches all that it lacks at once.
            self.fetch_for("diff-tree", "-r", "--shortstat", "--ignore-missing", unlike, commit, "--")

    def git(self, *arguments: str, stdin: bytes = b"", check: bool = True, **variables: str) -> bytes:
        """Run git at `top`, with our objects in view. With `check` off, a failure gives no output."""
        return self._checkout.git.using(**variables)(*arguments, stdin=stdin, check=check)

    def snapshot(self, *, keep: bool = False) -> Snapshot:
        """Take a snapshot. With `keep`, copy large files and small ignored ones, so that they can be put back."""
        if not keep:
            return self._snapshot(keep=False)
        return self._kept_snapshot()[0]

    def _kept_snapshot(self) -> tuple[Snapshot, bytes]:
        """Return a snapshot with copies, and git's listing of what it ignores."""
        checkout = self._checkout
        with list_ignored(checkout, self.excluded) as running, self._writing():
            snapshot = self._snapshot(keep=True)
            pin(checkout, snapshot["tree"])
            listing = running.output(check=False)
            if manifest := self._keep_ignored(listing):
                snapshot["ignored_files"] = manifest
        return snapshot, listing

    def _snapshot(self, *, keep: bool) -> Snapshot:
        began = time.time()
        with self._checkout.git.start("rev-parse", "--verify", "--quiet", "HEAD") as head, self._writing():
            tree = capture(self._checkout, self.excluded, keep=keep)
            commit = head.output(check=False).decode().strip() or None
            reflogs = mark_reflogs(self.top) if self.is_repository else {}
            return {"tree": tree, "head": commit, "time": began, "reflogs": reflogs}

    def starting_snapshot(self) -> Snapshot:
        """Take a snapshot for an agent's start. It also names what the agent could destroy outside the tree."""
        with list_branches(self._checkout) as branches, self._writing():
            start, listing = self._kept_snapshot()
            ignored = [path.removeprefix(self._checkout.prefix).rstrip("/") for path in fields(listing)]
            ignored = [path for path in ignored if path and not is_generated(path, self.excluded)]
            start["installed"] = record_installed(self.root, self.store, ignored, self.session or os.environ)
            start["branches"] = branch_tips(branches.output(check=False))
        start["stashes"] = stashes(self.top) if self.is_repository else []
        return start

    def ignored_files(self, snapshot: Snapshot) -> IgnoredFiles:
        """Return the ignored files that a snapshot recorded. One taken without `keep` has none."""
        return IgnoredFiles(self.root, self.store, snapshot.get("ignored_files"))

    def keep_ignored_files(self) -> IgnoredFiles:
        """Record the ignored files as they are now, with no snapshot of the others."""
        with list_ignored(self._checkout, self.excluded) as listing, self._writing():
            return IgnoredFiles(self.root, self.store, self._keep_ignored(listing.output(check=False)))

    def irreplaceable(self) -> list[str]:
        """Return the ignored files that no tool makes again."""
        with list_ignored(self._checkout, self.excluded) as listing:
            return irreplaceable(self._checkout, self.excluded, listing.output(check=False))

    def _keep_ignored(self, listing: bytes) -> str | None:
        return keep_ignored(self._checkout, irreplaceable(self._checkout, self.excluded, listing))

    def pin(self, *trees: str) -> None:
        """Make these trees outlive whatever the user's repository prunes, within the limits of `pinning`."""
        with self._writing():
            for tree in trees:
                pin(self._checkout, tree)

    def snapshot_at(self, ref: str) -> Snapshot:
        if not (head := self.resolve(f"{ref}^{{commit}}")):
            raise ConfigError(f"{ref!r} is not a commit of a git repository at {self.root}")
        self.fetch_files_of(head)
        tree = self.resolve(f"{head}:{self._checkout.prefix}") or self.git("mktree").decode().strip()
        return {"tree": self._with_submodules(tree), "head": head, "time": 0}

    def uncommitted(self, snapshot: Snapshot) -> list[Change]:
        """Return how a snapshot differs from the commit that it was taken on."""
        return self.diff(self.committed_tree(snapshot), snapshot["tree"])

    def committed_tree(self, snapshot: Snapshot) -> str:
        """Return the tree of a snapshot's commit. If git has pruned that commit, HEAD stands in for it."""
        if snapshot["head"]:
            for ref in (snapshot["head"], "HEAD"):
                if self.resolve(f"{ref}^{{commit}}"):
                    return self.snapshot_at(ref)["tree"]
        return self.git("mktree").decode().strip()

    def diff(self, tree_a: str, tree_b: str) -> list[Change]:
        if tree_a == tree_b:
            return []
        if (tree_a, tree_b) not in self._diffs:
            large = self._unstored_changes(tree_a, tree_b)
            # Git reads files to find those that were renamed and edited, so large ones are compared apart.
            between = self.overlay(tree_b, tree_a, large) if large else tree_b
            found = self._compare(tree_a, between, "-M") + self._compare(between, tree_b, "-M100%")
            found.sort(key=lambda change: change.path)
            self._diffs[tree_a, tree_b] = [change for change in found if not is_generated(change.path, self.excluded)]
        return list(self._diffs[tree_a, tree_b])

    def patch(self, tree_a: str, tree_b: str, paths: Iterable[str] = ()) -> str:
        wanted = list(paths)
        changed = set(fields(self.git("diff-tree", "-r", "-z", "--name-only", tree_a, tree_b, "--", *wanted)))
        large = changed & self._unstored_changes(tree_a, tree_b)
        options = ("-r", "-p", "-M", "--no-ext-diff", "--no-textconv", "--no-color")
        with self.scratch() as scratch:
            trees = (tree_a, self.overlay(tree_b, tree_a, large))
            before, after = (self.materialize(tree, scratch, changed - large)[0] for tree in trees)
            text = scratch.git("diff-tree", *options, before, after, "--", *wanted).decode(errors="replace")
        return text + "".join(f"Large file {path} differs\n" for path in sorted(large))

    def paths(self, tree: str) -> list[str]:
        return [path for path, (mode, _) in self.entries(tree).items() if mode != GITLINK]

    def search(self, option: str, tree: str, words: Iterable[str]) -> bytes:
        """Run `git grep` for whole words in a tree's text files. A fault raises, so that it cannot read as no match."""
        if not (patterns := os.fsencode("\n".join(words))):
            return b""
        return self._checkout.git.start("grep", option, "-zIwF", "-f", "-", tree).output(patterns, no_match=1)

    def files_naming(self, tree: str, words: Iterable[str]) -> list[str]:
        """Return the text files of a tree that hold one of these as a whole word."""
        return [line.partition(":")[2] for line in fields(self.search("-l", tree, words))]

    def read(self, tree: str, path: str) -> bytes | None:
        return self.read_many(tree, [path]).get(path)

    def read_many(self, tree: str, paths: Iterable[str]) -> dict[str, bytes]:
        """Return the bytes that the working tree held. A link gives the path that it holds.

        Paths that are not files of the tree are left out, and so are large files whose version is lost.
        """
        wanted = list(paths)
        # One path is looked up alone, if git would take it for one. For more, a listing of the tree is quicker.
        is_one = len(wanted) == 1 and not {"", ".."} & set(wanted[0].split("/")) and "\0" not in wanted[0]
        entries: dict[str, Entry] = {}
        if is_one and tree not in self._listings:
            entries = self.entries(tree, wanted[0])
        elif wanted:
            entries = self.entries(tree)
        found = {path: entries[path][1] for path in wanted if path in entries and entries[path][0] != GITLINK}
        # Each check reads the same few files, and most are the same in both of its trees.
        known = {path: self._small_files[key] for path in found if (key := (path, entries[path])) in self._small_files}
        unread = {path: name for path, name in found.items() if path not in known}
        special = Contents(self._checkout, {path: entries[path] for path in unread})
        contents = self._objects({path: name for path, name in unread.items() if path not in special.paths})
        for path, content in contents.items():
            if len(content) <= _SMALL_BYTES:
                self._small_files[path, entries[path]] = content
        for path in special.paths.difference(special.lost):
            if file := special.open(path):
                with file:
                    contents[path] = file.read()
        contents |= known
        return {path: contents[path] for path in found if path in contents}

    def lost_large_files(self, tree: str, paths: set[str]) -> set[str]:
        """Return those of the paths whose version in that tree is neither kept nor in the workspace."""
        entries = self.entries(tree)
        return set(Contents(self._checkout, {path: entries[path] for path in paths & entries.keys()}).lost)

    def overlay(self, start_tree: str, end_tree: str, paths: Iterable[str]) -> str:
        """Return `start_tree` with these paths as they are in `end_tree`."""
        wanted, entries = set(paths), self.entries(end_tree)
        return self._edited(start_tree, wanted, {path: entries[path] for path in wanted & entries.keys()})

    def export(
        self, tree: str, folder: str | os.PathLike[str], supply: Callable[[Mapping[str, str]], set[str]] | None = None
    ) -> list[str]:
        """Write the tree's files into the folder, and return the large files whose version is lost.

        The folder gets those as the workspace has them now. `supply` is given each file's version, which differs if
        other bytes would be written. It returns the files that it has put into the folder itself.
        """
        from shutil import copyfileobj

        os.makedirs(folder, exist_ok=True)
        entries = self.entries(tree)
        special = Contents(self._checkout, entries)
        target = os.path.realpath(folder)
        with self._index_of(tree) as git:
            remove_entries(git, special.paths)
            present = supply(special.versions(git, entries)) if supply else set()
            missing = (path for path in entries if path not in present and path not in special.paths)
            git.using(GIT_WORK_TREE=target)(
                "-C", target, "checkout-index", "--force", "-z", "--stdin", stdin=records(missing)
            )
        for path in special.paths - present:
            if file := special.open(path):
                os.makedirs(os.path.dirname(f"{target}/{path}"), exist_ok=True)
                with file, open(f"{target}/{path}", "wb") as copy:
                    copyfileobj(file, copy)
                os.chmod(copy.name, int(entries[path][0][3:], 8))
        return special.lost

    @contextmanager
    def scratch(self) -> Iterator[Workspace]:
        """Yield this workspace with a temporary store, which can read ours."""
        from tempfile import TemporaryDirectory

        with TemporaryDirectory(prefix="verifier-objects-") as folder:
            scratch = Workspace(self.root, folder, self.excluded, self.session)
            prepare(scratch.store)
            borrow(scratch.store, f"{self.store}/objects")
            yield scratch

    def materialize(self, tree: str, scratch: Workspace, paths: set[str] | None = None) -> tuple[str, list[str]]:
        """Return a tree in `scratch` whose objects are what `export` would write, and the files that are lost."""
        entries = {path: entry for path, entry in self.entries(tree).items() if paths is None or path in paths}
        special = Contents(self._checkout, entries)
        if not special.paths:
            return tree, []
        written = {}
        for path in special.paths:
            if file := special.open(path):
                with file:
                    name = scratch.git("hash-object", "-w", "--stdin", stdin=file.read()).decode().strip()
                written[path] = (entries[path][0], name)
        return scratch._edited(tree, special.paths, written), special.lost

    def ignored(self) -> list[str]:
        """Return the topmost files and folders that snapshots leave out, but for generated ones."""
        checkout = self._checkout
        git = checkout.git.using(GIT_INDEX_FILE=checkout.index)
        listing = ("ls-files", "-z", "--others", *checkout.exclusions(self.excluded))
        scope = ("--", checkout.prefix or ".")
        found = fields(git(*listing, "--ignored", "--directory", *scope))
        found += [path for path in fields(git(*listing, *scope)) if _is_huge(f"{self.top}/{path}")]
        candidates = (*self.excluded, *hosts.WORKTREE_FOLDERS)
        generated = [folder for folder in candidates if os.path.isdir(f"{self.root}/{folder}")]
        topmost: list[str] = []
        for path in sorted(path.removeprefix(checkout.prefix) for path in found):
            is_inside_last = bool(topmost) and topmost[-1].endswith("/") and path.startswith(topmost[-1])
            holds_generated = path.endswith("/") and any(folder.startswith(path) for folder in generated)
            if path and not (is_inside_last or holds_generated or is_generated(path, self.excluded)):
                topmost.append(path)
        return [path.rstrip("/") for path in topmost]

    def _compare(self, tree_a: str, tree_b: str, renames: str) -> list[Change]:
        if tree_a == tree_b:
            return []
        return list(_changes(iter(fields(self.git("diff-tree", "-r", "-z", renames, "--name-status", tree_a, tree_b)))))

    def _unstored_changes(self, tree_a: str, tree_b: str) -> set[str]:
        """Return the paths that differ, and that are a large file with no object in either tree."""
        if not os.path.isdir(f"{self.store}/large"):
            return set()
        words = fields(self.git("diff-tree", "-r", "-z", tree_a, tree_b))
        sides = [(path, about.split()) for about, path in zip(words[::2], words[1::2], strict=True)]
        before, after = ({path: about[side] for path, about in sides} for side in (2, 3))
        return unstored(self._checkout, before) | unstored(self._checkout, after)

    def _objects(self, names: dict[str, str]) -> dict[str, bytes]:
        if not names:
            return {}
        wanted = "".join(f"{name}\n" for name in names.values())
        stream = BytesIO(self.git("cat-file", "--batch", stdin=wanted.encode()))
        contents = {}
        for path in names:
            size = stream.readline().split()[-1]
            if not size.isdigit():
                raise CannotJudge(f"the snapshot of {path} is gone from {self.store}")
            contents[path] = stream.read(int(size) + 1)[:-1]
        return contents

    def _edited(self, tree: str, removed: set[str], added: Mapping[str, Entry]) -> str:
        with self._index_of(tree) as git:
            remove_entries(git, removed - added.keys())
            set_entries(git, added)
            return git("write-tree", "--missing-ok").decode().strip()

    def resolve(self, name: str) -> str:
        return self.git("rev-parse", "--verify", "--quiet", "--end-of-options", name, check=False).decode().strip()

    def entries(self, tree: str, *paths: str) -> dict[str, Entry]:
        if not paths and tree in self._listings:
            return dict(self._listings[tree])
        lines = (line.partition("\t") for line in fields(self.git("ls-tree", "-r", "-z", tree, "--", *paths)))
        entries = {path: (about[:6], about.split()[2]) for about, _, path in lines}
        if not paths and len(self._listings) < _REMEMBERED_LISTINGS:
            self._listings[tree] = dict(entries)
        return entries

    def _with_submodules(self, tree: str) -> str:
        """Return a commit's tree with the files of each submodule that is checked out, as a snapshot has them."""
        entries = self.entries(tree).items()
        links = {path: name for path, (mode, name) in entries if mode == GITLINK}
        present = {path for path in links if os.path.exists(f"{self.root}/{path}/.git")}
        if not present:
            return tree
        with self._index_of(tree) as git:
            remove_entries(git, present)
            for path in present:
                inner = Workspace(f"{self.root}/{path}", self.store, session=self.session).snapshot_at(links[path])
                git("read-tree", "-i", f"--prefix={path}/", inner["tree"])
            return git("write-tree", "--missing-ok").decode().strip()

    @contextmanager
    def _index_of(self, tree: str) -> Iterator[Git]:
        with draft(self.store) as index:
            git = self._checkout.git.using(GIT_INDEX_FILE=index)
            git("read-tree", tree)
            yield git

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise CannotJudge(f"cannot record {self.root} in {self.store}: {error}") from None


def _changes(words: Iterator[str]) -> Iterator[Change]:
    # Imported late: the hook that takes the first snapshot has no other use for dataclasses.
    from verifier.model.changes import Change

    for status in words:
        path = next(words)
        if status[0] == "R":
            yield Change(next(words), "renamed", path)
        else:
            yield Change(path, _KINDS.get(status, "modified"))


def _is_huge(path: str) -> bool:
    return os.path.isfile(path) and os.lstat(path).st_size > MAX_UNTRACKED_BYTES
