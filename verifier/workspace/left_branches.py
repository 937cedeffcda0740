"""Branches on which an agent committed, and which no work tree that is judged holds."""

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
    base: str
    """The commit under the agent's own."""


def left_branches(
    workspace: Workspace, start: Snapshot, judged: list[Snapshot], is_own: Callable[[LoggedCommit], bool]
) -> list[LeftBranch]:
    """The newest first."""
    if "branches" not in start or not start["head"]:
        return []
    old = {start["head"], *start["branches"].values()}
    heads = [each["head"] for each in judged if each["head"]]
    found = []
    for name, tip in branch_tips(workspace.git(*LIST_BRANCHES)).items():
        if tip in old or tip in heads:
            continue
        commits = log(workspace, tip, *(f"^{commit}" for commit in (*old, *heads)))
        base = tip
        while base in commits and commits[base].parents and is_own(commits[base]):
            base = commits[base].parents[0]
        is_copied = any(workspace.snapshot_at(tip)["tree"] == each["tree"] for each in judged)
        if base != tip and not is_copied:
            found.append(LeftBranch(name, tip, base))
    return found
