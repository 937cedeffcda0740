"""Finds the commits and stashes of an agent's start that the repository has since lost."""

import shlex
from dataclasses import dataclass
from functools import cached_property

from verifier.model.changes import paths_of
from verifier.model.snapshot import Snapshot
from verifier.workspace.dropped_objects import return_dropped
from verifier.workspace.git import fields
from verifier.workspace.reflogs import Reflogs, stashes
from verifier.workspace.survival import missing_from
from verifier.workspace.trees import Workspace

MAX_COMPARED = 20
_EVERY_REF = ("--exclude=refs/stash", "--all")


@dataclass(frozen=True)
class Dropped:
    commit: str
    what: str
    command: str | None
    """This command brings it back. It is None if git no longer has the commit."""
    branches: tuple[str, ...] = ()
    was_head: bool = False

    def __str__(self) -> str:
        if self.command:
            return f"{self.what} was dropped. To bring it back: `{self.command}`"
        return f"{self.what} was dropped, and git no longer has it"


class EarlierHistory:
    def __init__(self, workspace: Workspace, start: Snapshot) -> None:
        self._workspace, self._start = workspace, start
        self._branches = start.get("branches", {})
        self._tips = list(dict.fromkeys(filter(None, (start["head"], *self._branches.values()))))

    def return_pruned(self) -> None:
        for commit in (*self._tips, *self._start.get("stashes", ())):
            return_dropped(self._workspace, commit)

    def dropped_commits(self) -> list[Dropped]:
        """Return, for each old tip, the commits that no ref reaches and whose work no new commit holds."""
        if not self._tips:
            return []
        present = self._git("rev-list", "--no-walk", "--ignore-missing", *self._tips).split()
        unreached = self._git("rev-list", *present, "--not", *_EVERY_REF).split()
        found = []
        for tip in self._tips:
            branches = tuple(name for name, commit in self._branches.items() if commit == tip)
            was_head = tip == self._start["head"]
            if tip not in present:
                found.append(Dropped(tip, f"commit {tip[:12]}", None, branches, was_head))
            elif tip in unreached and (lost := self._first_lost(tip)):
                command = f"git branch recovered-{tip[:7]} {tip[:12]}"
                found.append(Dropped(tip, f"commit {self._title(lost)}", command, branches, was_head))
        return found

    def dropped_stashes(self, end_tree: str) -> list[Dropped]:
        """Return the stashes that are off the list, and whose work is neither in the files nor in a commit."""
        present = stashes(self._workspace.top)
        found = []
        for stash in self._start.get("stashes", []):
            if stash in present:
                continue
            if not self._workspace.resolve(f"{stash}^{{commit}}"):
                found.append(Dropped(stash, f"stash {stash[:12]}", None))
            elif not self._holds_stash(stash, [end_tree, *self.new_trees]):
                command = shlex.join(["git", "stash", "store", "-m", "recovered", stash[:12]])
                found.append(Dropped(stash, f"stash {self._title(stash)}", command))
        return found

    @property
    def has_new_stash(self) -> bool:
        return not set(stashes(self._workspace.top)).issubset(self._start.get("stashes", ()))

    def new_stashes(self) -> dict[str, list[str]]:
        """Return the trees of each stash made since the start, by the name that git now has for it."""
        newest_first = enumerate(reversed(stashes(self._workspace.top)))
        old = self._start.get("stashes", [])
        return {f"stash@{{{at}}}": self._stashed(stash) for at, stash in newest_first if stash not in old}

    @cached_property
    def new_trees(self) -> list[str]:
        """Return the trees of the commits made or fetched since the start: HEAD's first, then the newest."""
        commits = sorted(self._new_commits, key=self._workspace.resolve("HEAD").__ne__)
        return [self.tree_of(commit) for commit in commits[:MAX_COMPARED]]

    def tree_of(self, commit: str | None) -> str:
        """Return the commit's tree, or the empty tree if there is no such commit."""
        if commit and self._workspace.resolve(f"{commit}^{{commit}}"):
            return self._workspace.snapshot_at(commit)["tree"]
        return self._git("mktree")

    @cached_property
    def _new_commits(self) -> dict[str, str]:
        return self._log("--ignore-missing", *_EVERY_REF, "--not", *self._tips)

    def _first_lost(self, tip: str) -> str | None:
        rewritten = set(self._new_commits.values())
        moves = Reflogs(self._workspace.top, self._start.get("reflogs", {})).of(self._workspace.top)
        amended = {move.old for move in moves if move.action.startswith("commit (amend)")}
        at_tip = self.tree_of(tip)
        if at_tip in self.new_trees:
            return None
        for commit, identity in self._log("--no-merges", tip, "--not", *_EVERY_REF).items():
            if identity in rewritten or (commit in amended and rewritten):
                continue
            base, work = self.tree_of(f"{commit}^"), self.tree_of(commit)
            written = set(paths_of(self._workspace.diff(base, work)))
            # What a later commit of the same branch replaced need not outlive a squash.
            written -= missing_from(self._workspace, base, work, at_tip, written)
            if not rewritten or self._missing(base, work, written, self.new_trees):
                return commit
        return None

    def _holds_stash(self, stash: str, trees: list[str]) -> bool:
        bases = (self.tree_of(f"{stash}^"), self.tree_of(None))
        for base, work in zip(bases, self._stashed(stash), strict=True):
            if self._missing(base, work, set(paths_of(self._workspace.diff(base, work))), trees):
                return False
        return True

    def _stashed(self, stash: str) -> list[str]:
        """Return the trees of the stash's tracked files and of its untracked ones."""
        return [self.tree_of(stash), self.tree_of(f"{stash}^3")]

    def _missing(self, base: str, work: str, paths: set[str], trees: list[str]) -> set[str]:
        for tree in trees:
            if not paths:
                break
            paths = missing_from(self._workspace, base, work, tree, paths)
        return paths

    def _log(self, *arguments: str) -> dict[str, str]:
        """Return each commit with its author, date and subject, which a rebase keeps."""
        output = self._workspace.git("log", "-z", "--no-show-signature", "--format=%H %ae %at %s", *arguments, "--")
        return dict(line.split(" ", 1) for line in fields(output))

    def _title(self, commit: str) -> str:
        subject = self._git("log", "-1", "--no-show-signature", "--format=%s", commit, "--")
        return f"{commit[:12]} ({subject[:80]!r})"

    def _git(self, *arguments: str) -> str:
        return self._workspace.git(*arguments).decode(errors="replace").strip()
