"""The work trees that an agent worked in, each with the start that it is compared with."""

from dataclasses import dataclass, replace

from verifier.analysis.attribution.concurrent_agents import ConcurrentAgents
from verifier.analysis.attribution.whereabouts import Whereabouts
from verifier.engine.work import Work
from verifier.model.snapshot import Snapshot
from verifier.model.transcript import Transcript
from verifier.workspace import Workspace
from verifier.workspace.incoming import Baseline, move_start, start_of_worktree
from verifier.workspace.left_branches import LeftBranch, left_branches


@dataclass(frozen=True)
class Place:
    work: Work
    """Its start is the baseline's."""
    baseline: Baseline | None = None
    branch: str | None = None
    """Set if it is a branch that the agent committed on and then left."""


def find_places(work: Work, transcript: Transcript) -> tuple[list[Place], list[str]]:
    """The workspace and then its other work trees; and the places that were written to and are not judged."""
    home, start = work.workspace, work.start
    if start is None or work.whole_tree:
        return [Place(work)], []
    found = Whereabouts(home.root, ConcurrentAgents(home.root, transcript, work.others, start["time"]).own)
    if "reflogs" not in start:
        return [Place(work)], found.worktrees + found.other_repositories
    works = [(work, start)]
    for root in found.worktrees:
        workspace = Workspace(root, home.store, home.excluded, home.session)
        end = workspace.snapshot()
        there = replace(work, workspace=workspace, end=end, owns_every_change=False, rule_digests=None)
        there = replace(there, tree_before_task=None)
        works.append((there, start_of_worktree(workspace, start, end, found.authorship)))
    places = []
    for each, began in works:
        baseline = move_start(each.workspace, began, each.end, found.authorship)
        places.append(Place(replace(each, start=baseline.start), baseline))
    ends = [place.work.end for place in places]
    left = left_branches(home, start, ends, found.has_made) if found.has_committed else []
    # Beside work in a work tree, a branch is more likely a backup or an experiment.
    if left and all(place.work.start and place.work.start["tree"] == place.work.end["tree"] for place in places):
        places.append(_on_branch(work, start, left.pop(0)))
    return places, [*found.other_repositories, *(f"the branch {branch.name}" for branch in left)]


def _on_branch(work: Work, start: Snapshot, branch: LeftBranch) -> Place:
    """Its programs run on a copy, as they do whenever the workspace is not what was handed in."""
    base = work.workspace.snapshot_at(branch.base)
    began: Snapshot = {**start, "tree": base["tree"], "head": base["head"]}
    end: Snapshot = {**work.workspace.snapshot_at(branch.tip), "time": work.end["time"]}
    return Place(replace(work, start=began, end=end, owns_every_change=True), branch=branch.name)
