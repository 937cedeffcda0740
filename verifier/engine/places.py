"""The work trees that an agent worked in, each with the start that it is compared with."""

from dataclasses import dataclass, replace

from verifier.analysis.attribution.concurrent_agents import ConcurrentAgents
from verifier.analysis.attribution.whereabouts import Whereabouts
from verifier.engine.work import Work
from verifier.model.transcript import Transcript
from verifier.workspace import Workspace
from verifier.workspace.incoming import Baseline, move_start, start_of_worktree


@dataclass(frozen=True)
class Place:
    work: Work
    """Its start is the baseline's."""
    baseline: Baseline | None = None


def find_places(work: Work, transcript: Transcript) -> tuple[list[Place], list[str]]:
    """The workspace and then its other work trees; and the repositories that were written to and cannot be judged."""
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
        works.append((there, start_of_worktree(workspace, start, end, found.authorship)))
    places = []
    for each, began in works:
        baseline = move_start(each.workspace, began, each.end, found.authorship)
        places.append(Place(replace(each, start=baseline.start), baseline))
    return places, found.other_repositories
