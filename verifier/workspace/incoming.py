"""Moves an agent's start forward by what a pull, merge, rebase, checkout or submodule update brought in."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from verifier.model.changes import paths_of
from verifier.model.snapshot import Snapshot
from verifier.workspace.git import fields
from verifier.workspace.jujutsu import EXPORT, JjHistory, jj_history
from verifier.workspace.location import common_folder
from verifier.workspace.merging import TreeDraft
from verifier.workspace.reflogs import Move, Reflogs
from verifier.workspace.trees import Workspace

_ARRIVAL = re.compile(
    rf"{EXPORT}|(checkout|reset|clone|Branch): |$|(merge|pull|cherry-pick)[^(]*: [Ff]ast-forward"
    r"|(rebase|pull)[^(]*(\((start|finish|abort|reset)\)|: (checkout|fast-forward))|(initial )?pull$"
)
"""These reflog actions move HEAD to a commit that exists, or that jj has made. Any other makes the commit."""
_CHECKOUT = re.compile(r"checkout: moving from (\S+) to (\S+)")


@dataclass(frozen=True)
class LoggedCommit:
    name: str
    parents: list[str]
    time: int
    subject: str


@dataclass(frozen=True)
class Authorship:
    """This is what an agent's calls tell of its commits."""

    tops: frozenset[str]
    """The agent committed in these work trees."""
    made_elsewhere: Callable[[LoggedCommit], bool]
    squashed: tuple[str, ...] = ()
    """The agent merged these with `--squash`, which leaves no parent and no reflog entry to tell."""


@dataclass(frozen=True)
class Baseline:
    start: Snapshot
    """This is what the workspace would hold if the agent had only brought in the work of others."""
    commits: frozenset[str] = frozenset()
    paths: frozenset[str] = frozenset()
    """`commits` are those that came in, and `paths` are those that they changed."""
    original: Snapshot | None = None
    """This is the start before it was moved, if it was."""


def move_start(workspace: Workspace, start: Snapshot, end: Snapshot, authorship: Authorship) -> Baseline:
    if "reflogs" not in start:
        return Baseline(start)
    reflogs = Reflogs(workspace.top, start["reflogs"])
    steps: list[tuple[Workspace, str | None, str]] = []
    commits: set[str] = set()
    repository, old, new = workspace, start["head"], end["head"]
    jj = jj_history(workspace, start["time"], end["time"])
    if jj and not workspace.is_repository:
        repository, old, new = Workspace(jj.top, workspace.store, session=workspace.session), jj.start, jj.end
    if old and new:
        squashed = _kept_squashes(workspace, old, end["tree"], authorship.squashed)
        history = _NewCommits(repository, old, new, reflogs, authorship, squashed, jj)
        steps += [(repository, *step) for step in history.steps(switches_to_any_commit=False)]
        commits = history.incoming
    submodules = _submodules(workspace)
    at_start: list[str] = []
    if submodules:
        at_start = workspace.paths(start["tree"])
    for inner in submodules:
        if moves := reflogs.of(inner.top):
            first = moves[0].old or moves[0].new
            folder = f"{os.path.relpath(inner.root, workspace.root)}/"
            if not any(path.startswith(folder) for path in at_start):
                steps.append((inner, None, first))
            history = _NewCommits(inner, first, moves[-1].new, reflogs, authorship)
            steps += [(inner, *step) for step in history.steps(switches_to_any_commit=True)]
    if not steps:
        return Baseline(start)
    tree = TreeDraft(workspace, start["tree"])
    for inner in submodules:
        tree.drop(os.path.relpath(inner.root, workspace.root))
    for step in steps:
        tree.apply(*step)
    moved: Snapshot = {**start, "tree": tree.write()}
    paths = paths_of(workspace.diff(start["tree"], moved["tree"]))
    return Baseline(moved, frozenset(commits), frozenset(paths), start)


def start_of_worktree(workspace: Workspace, home: Snapshot, end: Snapshot, authorship: Authorship) -> Snapshot:
    """Return a start for a work tree that no hook recorded: its commit then, and the edits not touched since."""
    home = home.copy()
    home.pop("ignored_files", None)
    reflogs = Reflogs(workspace.top, home["reflogs"])
    moves = reflogs.of(workspace.top)
    head = end["head"]
    if moves:
        head = moves[0].old or moves[0].new
    if head is None:
        return {**home, "tree": workspace.git("mktree").decode().strip(), "head": None}
    if home["head"]:
        head = _NewCommits(workspace, home["head"], head, reflogs, authorship).before_own_work(head)
    committed = workspace.snapshot_at(head)["tree"]
    older: list[str] = []
    for change in workspace.diff(committed, end["tree"]):
        if all(_last_changed(Path(workspace.root, path)) < home["time"] for path in change.paths):
            older += change.paths
    return {**home, "tree": workspace.overlay(committed, end["tree"], older), "head": head}


class _NewCommits:
    """These are the commits that a work tree has gained, parents first."""

    def __init__(
        self,
        workspace: Workspace,
        start: str,
        end: str,
        reflogs: Reflogs,
        authorship: Authorship,
        squashed: Sequence[str] = (),
        jj: JjHistory | None = None,
    ) -> None:
        self._workspace, self._start, self._end, self._jj = workspace, start, end, jj
        self._moves = reflogs.of(workspace.top)
        merging = [*workspace.resolve("MERGE_HEAD").split(), *squashed]
        # If git has moved HEAD since, jj's working copy is out of date.
        if jj and jj.end == end:
            merging += jj.working_copy
        self._commits: dict[str, LoggedCommit] = {}
        if end != start or merging:
            self._commits = log(workspace, end, *merging, f"^{start}")
        common = common_folder(workspace.top)
        tops = {top for top in authorship.tops if top and common_folder(top) == common}
        made: list[Move] = []
        for top in {workspace.top, *tops}:
            made += [move for move in reflogs.of(top) if not _ARRIVAL.match(move.action)]
        own = {move.new for move in made}
        written = [move.new for move in made if re.match(r"commit( \(amend\))?:", move.action)]
        if jj:
            own |= jj.made
            written += jj.made
        own |= {name for name, commit in self._commits.items() if authorship.made_elsewhere(commit)}
        # After a squash, it is the agent's commit that is the copy.
        originals: set[str] = set()
        if squashed:
            originals = set(log(workspace, *squashed, f"^{start}"))
        own |= self._copies_of(written, own) - originals
        # With no reflog, nothing shows that the agent did not make a commit.
        is_unlogged = not self._moves or any(move.action == EXPORT for move in self._moves)
        self._is_blind = is_unlogged and end != start and jj is None
        self.incoming: set[str] = set()
        if not self._is_blind:
            self.incoming = self._commits.keys() - own
        self._after_own: set[str] = set()
        for name, commit in self._commits.items():
            if name in own or self._after_own.intersection(commit.parents):
                self._after_own.add(name)

    def steps(self, *, switches_to_any_commit: bool) -> list[tuple[str | None, str]]:
        """Return pairs of commits whose differences, applied in turn, are what came in."""
        if self._is_blind:
            return []
        steps: list[tuple[str | None, str]] = []
        merged = [self._start]
        if target := self._switched_to(switches_to_any_commit):
            merged = [self.before_own_work(target)]
            steps.append((self._start, merged[0]))
        elif self._jj and self._jj.left and self._jj.start == self._start:
            target = self.before_own_work(self._end)
            if target in self.incoming or target in self._jj.bookmarked:
                merged = [target]
                steps.append((self._jj.left, target))
        plain = [name for name in self._commits if name in self.incoming and name not in self._after_own]
        parents = {parent for name in plain for parent in self._commits[name].parents}
        for tip in (name for name in plain if name not in parents):
            base = self._git("merge-base", tip, *merged, check=False)
            if not base and self._follows_across_a_gap(tip, merged[-1]):
                base = merged[-1]
            steps.append((base or None, tip))
            merged.append(tip)
        for name, commit in self._commits.items():
            if name in self.incoming and name in self._after_own and len(commit.parents) == 1:
                steps.append((commit.parents[0], name))
        return [(old, new) for old, new in steps if old != new]

    def before_own_work(self, name: str) -> str:
        while name in self._after_own and self._commits[name].parents:
            name = self._commits[name].parents[0]
        return name

    def _follows_across_a_gap(self, tip: str, earlier: str) -> bool:
        """Tell whether a commit is newer than another, in a shallow clone that lacks the commits between them."""
        if not self._workspace.is_shallow:
            return False
        return self._commits[tip].time >= int(self._git("rev-list", "--timestamp", "-1", earlier, "--").split()[0])

    def _switched_to(self, to_any_commit: bool) -> str | None:
        """Return the commit that was checked out, if HEAD is now on another branch than at the start."""
        checkouts = [(move, found) for move in self._moves if (found := _CHECKOUT.match(move.action))]
        jumps = [move for move, _ in checkouts if move.old != move.new]
        if not jumps or checkouts[0][1][1] == checkouts[-1][1][2]:
            return None
        is_on_branch = bool(self._git("symbolic-ref", "--quiet", "HEAD", check=False))
        target = jumps[-1].new
        if to_any_commit or is_on_branch or target in self.incoming:
            return target
        # Going back to an old commit undoes work, and brings none in.
        return None

    def _copies_of(self, written: list[str], own: set[str]) -> set[str]:
        """Return the commits that repeat the agent's own, as when a server has squashed or rebased them."""
        candidates = self._commits.keys() - own
        if not written or not candidates:
            return set()
        versions = self._file_versions([*written, *candidates])
        mine = set().union(*(versions.get(name, ()) for name in written))
        return {name for name in candidates if name in versions and versions[name] <= mine}

    def _file_versions(self, commits: list[str]) -> dict[str, set[tuple[str, str]]]:
        asked = "".join(f"{name}\n" for name in commits).encode()
        comparing = ("diff-tree", "--stdin", "-r", "-z", "--no-renames")
        self._workspace.fetch_for(*comparing, stdin=asked)
        words = iter(fields(self._workspace.git(*comparing, stdin=asked)))
        versions: dict[str, set[tuple[str, str]]] = {}
        current: set[tuple[str, str]] = set()
        for word in words:
            if word.startswith(":"):
                current.add((next(words), word.split()[3]))
            else:
                current = versions.setdefault(word, set())
        return versions

    def _git(self, *arguments: str, check: bool = True) -> str:
        return self._workspace.git(*arguments, check=check).decode(errors="replace").strip("\n")


def log(workspace: Workspace, *revisions: str) -> dict[str, LoggedCommit]:
    """Return the commits of these revisions by name, parents first."""
    options = ("--ignore-missing", "--topo-order", "--reverse", "--format=%ct%x00%P%x00%s")
    lines = workspace.git("rev-list", *options, *revisions, "--").decode(errors="replace").strip("\n").split("\n")
    commits = {}
    for header, about in zip(lines[::2], lines[1::2], strict=False):
        name, (time, parents, subject) = header.removeprefix("commit "), about.split("\0")
        commits[name] = LoggedCommit(name, parents.split(), int(time), subject)
    return commits


def _kept_squashes(workspace: Workspace, head: str, tree: str, refs: Sequence[str]) -> list[str]:
    """Return the squashed commits of which `tree` has something, since a merge may have been undone."""
    kept = []
    for commit in filter(None, (workspace.resolve(f"{ref}^{{commit}}") for ref in refs)):
        base = workspace.git("merge-base", head, commit, check=False).decode().strip() or head
        theirs = workspace.snapshot_at(commit)["tree"]
        brought = set(paths_of(workspace.diff(workspace.snapshot_at(base)["tree"], theirs)))
        if brought - set(paths_of(workspace.diff(theirs, tree))):
            kept.append(commit)
    return kept


def _submodules(workspace: Workspace) -> list[Workspace]:
    if not workspace.is_repository or not os.path.exists(f"{workspace.top}/.gitmodules"):
        return []
    settings = workspace.git("config", "-z", "--file=.gitmodules", "--get-regexp", r"\.path$", check=False)
    found = []
    for folder in (f"{workspace.top}/{setting.partition(chr(10))[2]}" for setting in fields(settings)):
        if os.path.realpath(folder).startswith(f"{workspace.root}/") and os.path.isfile(f"{folder}/.git"):
            inner = Workspace(folder, workspace.store, session=workspace.session)
            found += [inner, *_submodules(inner)]
    return found


def _last_changed(place: Path) -> float:
    """Return when the file last changed. For a file that is gone, return the time of the nearest folder."""
    for path in (place, *place.parents):
        with suppress(OSError):
            return path.lstat().st_ctime
    return float("inf")
