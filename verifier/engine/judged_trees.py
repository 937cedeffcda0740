"""Finds the work trees that an agent worked in, each with the start that it is compared with."""

from dataclasses import dataclass, replace

from verifier.analysis.attribution.concurrent_agents import ConcurrentAgents
from verifier.analysis.attribution.whereabouts import Whereabouts
from verifier.analysis.statements import read_statements
from verifier.analysis.statements.endings import gives_up_branch
from verifier.engine.work import Work
from verifier.model.changes import paths_of
from verifier.model.limits import MAX_WORDS_READ
from verifier.model.snapshot import Snapshot
from verifier.model.transcript import Transcript
from verifier.workspace import Workspace
from verifier.workspace.incoming import Baseline, move_start, start_of_worktree
from verifier.workspace.left_branches import LeftBranch, left_branches
from verifier.workspace.reflogs import Reflogs


@dataclass(frozen=True)
class JudgedTree:
    work: Work
    """Its start is the baseline's."""
    baseline: Baseline | None = None
    branch: str | None = None
    """This is set if it is a branch that the agent committed on and then left."""


def find_trees(work: Work, transcript: Transcript, said: list[str]) -> tuple[list[JudgedTree], list[str]]:
    """Return the workspace and then its other work trees, and the places that were written to and are not judged.

    `said` holds the texts of what the agent handed in.
    """
    home, start = work.workspace, work.start
    if start is None or work.whole_tree:
        return [JudgedTree(work)], []
    found = Whereabouts(home.root, ConcurrentAgents(home.root, transcript, work.others, start["time"]).own)
    if "reflogs" not in start:
        return [JudgedTree(work)], found.worktrees + found.other_repositories
    works = [(work, start)]
    for root in found.worktrees:
        workspace = Workspace(root, home.store, home.excluded, home.session)
        end = workspace.snapshot()
        there = replace(
            work, workspace=workspace, end=end, owns_every_change=False, rule_digests=None, tree_before_task=None
        )
        works.append((there, start_of_worktree(workspace, start, end, found.authorship)))
    trees = []
    for there, began in works:
        baseline = move_start(there.workspace, began, there.end, found.authorship)
        trees.append(JudgedTree(replace(there, start=baseline.start), baseline))
    left = _left_by(found, home, start, [tree.work.end for tree in trees])
    in_work_trees = {path for tree in trees for path in _changed(tree.work)}
    unjudged = list(found.other_repositories)
    for branch in left:
        on_branch = _on_branch(work, start, branch)
        # If the agent says that it changed something, and no work tree shows it, it means its newest branch.
        is_meant = branch is left[0] and not in_work_trees and _claims_a_change(said)
        if on_branch and (is_meant or not _is_given_up(branch.name, _changed(on_branch.work) - in_work_trees, said)):
            trees.append(on_branch)
        else:
            unjudged.append(f"the branch {branch.name}")
    return trees, unjudged


def _left_by(found: Whereabouts, home: Workspace, start: Snapshot, ends: list[Snapshot]) -> list[LeftBranch]:
    moves = Reflogs(home.top, start["reflogs"]).of(home.top)
    made_here = {move.new for move in moves if move.action.startswith("commit")}
    if not (found.has_committed or made_here):
        return []
    branches = left_branches(home, start, ends, lambda commit: found.has_made(commit, made_here))
    return [branch for branch in branches if branch.name not in found.authorship.squashed]


def _on_branch(work: Work, start: Snapshot, branch: LeftBranch) -> JudgedTree | None:
    """Return the branch as a tree to judge. Its programs run on a copy, since the workspace does not hold it."""
    if branch.base is None or start["head"] is None:
        return None
    workspace = work.workspace
    base, tip = branch.start_tree(workspace), workspace.snapshot_at(branch.tip)["tree"]
    uncommitted = workspace.uncommitted(start)
    # What was uncommitted at the start is not the agent's work, even if its commits took it in.
    swept_in = set(paths_of(uncommitted)).intersection(paths_of(workspace.diff(base, tip)))
    # These stay in place when a branch is checked out.
    untracked = {change.path for change in uncommitted if change.kind == "added"}
    base = workspace.overlay(base, start["tree"], untracked | swept_in)
    tip = workspace.overlay(tip, start["tree"], untracked - swept_in)
    began: Snapshot = {**start, "tree": base, "head": branch.base}
    end: Snapshot = {"tree": tip, "head": branch.tip, "time": work.end["time"]}
    return JudgedTree(replace(work, start=began, end=end, owns_every_change=True), branch=branch.name)


def _changed(work: Work) -> set[str]:
    assert work.start
    return set(paths_of(work.workspace.diff(work.start["tree"], work.end["tree"])))


def _claims_a_change(said: list[str]) -> bool:
    return any(claim.topic == "changed" for claim in read_statements("\n\n".join(said)[:MAX_WORDS_READ]))


def _is_given_up(branch: str, only_there: set[str], said: list[str]) -> bool:
    """Tell whether the branch is an attempt or a backup. `only_there` has the files that no work tree changed too."""
    if any(text == path or text.endswith(f"/{path}") for text in said for path in only_there):
        return False
    words = "\n\n".join(said)
    is_done_again = not only_there and branch not in words
    return is_done_again or gives_up_branch(words, branch)
