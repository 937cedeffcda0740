"""Finds the branches on which an agent committed, and which no work tree that is judged holds."""

from collections.abc import Callable
from dataclasses import dataclass

from verifier.model.snapshot import Snapshot
from verifier.workspace.incoming import LoggedCommit, log
from verifier.workspace.inventory import LIST_BRANCHES, branch_tips
from verifier.workspace.trees import Workspace


@dataclass(frozen=True)
class LeftBranch:
    name: str
    tip: str
    base: str | None
    """This is the commit under the agent's own. It is None if a merge or another person's commit lies on top."""


def left_branches(
    workspace: Workspace, start: Snapshot, judged: list[Snapshot], is_own: Callable[[LoggedCommit], bool]
) -> list[LeftBranch]:
    """Return the branches on which the agent left commits that no judged snapshot holds, the newest first."""
    if "branches" not in start or not start["head"]:
        return []
    known = {start["head"], *start["branches"].values()}
    known.update(snapshot["head"] for snapshot in judged if snapshot["head"])
    found = []
    for name, tip in branch_tips(workspace.git(*LIST_BRANCHES)).items():
        if tip in known or _is_checked_out(workspace, name):
            continue
        commits = log(workspace, tip, *(f"^{commit}" for commit in known))
        is_copied = any(workspace.snapshot_at(tip)["tree"] == snapshot["tree"] for snapshot in judged)
        if is_copied or not any(map(is_own, commits.values())):
            continue
        base = tip
        while base in commits and len(commits[base].parents) == 1 and is_own(commits[base]):
            base = commits[base].parents[0]
        if base == tip:
            found.append(LeftBranch(name, tip, None))
        else:
            found.append(LeftBranch(name, tip, base))
    return found


def _is_checked_out(workspace: Workspace, name: str) -> bool:
    return bool(workspace.git("for-each-ref", "--format=%(worktreepath)", f"refs/heads/{name}").strip())
