"""Finds the branches on which an agent committed, and which no work tree that is judged holds."""

from collections.abc import Callable
from dataclasses import dataclass

from verifier.model.snapshot import Snapshot
from verifier.workspace.incoming import LoggedCommit, log
from verifier.workspace.inventory import LIST_BRANCHES, branch_tips
from verifier.workspace.merging import TreeDraft
from verifier.workspace.trees import Workspace


@dataclass(frozen=True)
class LeftBranch:
    name: str
    tip: str
    base: str | None
    """This is the commit under the agent's own. It is None if the branch has a history of its own."""
    brought_in: list[tuple[str | None, str]]
    """The differences of these pairs of commits are the work of others, which was merged or committed on top."""

    def start_tree(self, workspace: Workspace) -> str:
        assert self.base
        tree = TreeDraft(workspace, workspace.snapshot_at(self.base)["tree"])
        for old, new in self.brought_in:
            tree.apply(workspace, old, new)
        return tree.write()


def left_branches(
    workspace: Workspace, start: Snapshot, judged: list[Snapshot], is_own: Callable[[LoggedCommit], bool]
) -> list[LeftBranch]:
    """Return the branches on which the agent left commits that no judged snapshot holds, the newest first."""
    if "branches" not in start or not start["head"]:
        return []
    known = {start["head"], *start["branches"].values()}
    known.update(snapshot["head"] for snapshot in judged if snapshot["head"])
    found: dict[str, LeftBranch] = {}
    below: set[str] = set()
    for name, tip in branch_tips(workspace.git(*LIST_BRANCHES)).items():
        if tip in known or tip in found or _is_checked_out(workspace, name):
            continue
        commits = log(workspace, tip, *(f"^{commit}" for commit in known))
        own = {commit.name for commit in commits.values() if is_own(commit)}
        if own and all(workspace.snapshot_at(tip)["tree"] != snapshot["tree"] for snapshot in judged):
            found[tip] = _left_branch(workspace, name, tip, commits, own)
            below |= commits.keys() - {tip}
    return [branch for tip, branch in found.items() if tip not in below]


def _left_branch(
    workspace: Workspace, name: str, tip: str, commits: dict[str, LoggedCommit], own: set[str]
) -> LeftBranch:
    holding_own: set[str] = set()
    for commit in commits.values():
        if commit.name in own or holding_own.intersection(commit.parents):
            holding_own.add(commit.name)
    base = tip
    brought_in: list[tuple[str | None, str]] = []
    while base in holding_own:
        if not commits[base].parents:
            return LeftBranch(name, tip, None, [])
        first, *merged = commits[base].parents
        if not merged and base not in own:
            brought_in.append((first, base))
        for other in set(merged) - holding_own:
            brought_in.append((workspace.git("merge-base", first, other, check=False).decode().strip() or None, other))
        base = first
    return LeftBranch(name, tip, base, brought_in[::-1])


def _is_checked_out(workspace: Workspace, name: str) -> bool:
    return bool(workspace.git("for-each-ref", "--format=%(worktreepath)", f"refs/heads/{name}").strip())
