"""Finds the work trees that an agent worked in, each with the start that it is compared with."""

from dataclasses import dataclass, replace

from verifier.analysis.attribution.concurrent_agents import ConcurrentAgents
from verifier.analysis.attribution.whereabouts import Whereabouts
from verifier.analysis.statements import read_statements
from verifier.engine.work import Work
from verifier.model.changes import paths_of
from verifier.model.limits import MAX_WORDS_READ
from verifier.model.snapshot import Snapshot
from verifier.model.transcript import Transcript
from verifier.workspace import Workspace
from verifier.workspace.incoming import Baseline, move_start, start_of_worktree
from verifier.workspace.left_branches import LeftBranch, left_branches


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
    ends = [tree.work.end for tree in trees]
    left = []
    if found.has_committed:
        branches = left_branches(home, start, ends, found.has_made)
        left = [branch for branch in branches if branch.name not in found.authorship.squashed]
    # Beside work in a work tree, a branch is more likely a backup or an experiment.
    is_untouched = all(tree.work.start and tree.work.start["tree"] == tree.work.end["tree"] for tree in trees)
    if is_untouched and left and (on_branch := _on_branch(work, start, left[0])) and _is_offered(on_branch.work, said):
        trees.append(on_branch)
        left = left[1:]
    return trees, [*found.other_repositories, *(f"the branch {branch.name}" for branch in left)]


def _on_branch(work: Work, start: Snapshot, branch: LeftBranch) -> JudgedTree | None:
    """Return the branch as a tree to judge. Its programs run on a copy, since the workspace does not hold it."""
    if branch.base is None or start["head"] is None:
        return None
    workspace = work.workspace
    # These stay in place when a branch is checked out.
    untracked = [change.path for change in workspace.uncommitted(start) if change.kind == "added"]
    base, tip = (
        workspace.overlay(workspace.snapshot_at(commit)["tree"], start["tree"], untracked)
        for commit in (branch.base, branch.tip)
    )
    began: Snapshot = {**start, "tree": base, "head": branch.base}
    end: Snapshot = {"tree": tip, "head": branch.tip, "time": work.end["time"]}
    return JudgedTree(replace(work, start=began, end=end, owns_every_change=True), branch=branch.name)


def _is_offered(work: Work, said: list[str]) -> bool:
    """Tell whether the agent presents the branch as its work, and not as an attempt that it gave up."""
    assert work.start
    paths = paths_of(work.workspace.diff(work.start["tree"], work.end["tree"]))
    if any(text == path or text.endswith(f"/{path}") for text in said for path in paths):
        return True
    return any(claim.topic == "changed" for claim in read_statements("\n\n".join(said)[:MAX_WORDS_READ]))
