"""Holds the `contract` check, which tells whether an agent changed the rules that it is judged by."""

import os
from collections.abc import Callable
from typing import Literal

from verifier.analysis.attribution.owners import Owner, OwnerResolver
from verifier.checks.base import NOTHING_TO_SAY, Finding, StandingCheck, listed
from verifier.checks.context import Context
from verifier.model.changes import paths_of
from verifier.model.snapshot import Snapshot
from verifier.workspace import Workspace


class Tampering(StandingCheck):
    """The agent may not change the settings, a contract, or the code of a contract's checks."""

    type: Literal["contract"] = "contract"
    project_root: str
    rule_files: frozenset[str]
    contracts_folder: str
    is_contract: Callable[[bytes], bool]
    """The contracts' folder may hold the project's own JSON too."""
    changed_on_disk: frozenset[str]
    """These rules of the project have another digest than when the agent started."""
    may_change_rules: bool
    notice: str | None
    """This is the warning to give if the agent changed no rule."""

    def evaluate(self, context: Context) -> Finding:
        rules = self.rule_files | self._changed_contracts(context)
        own = set(rules.intersection(paths_of(context.changes.own)))
        unclear = set(rules.intersection(paths_of(context.changes.unclear)))
        if own and not context.start["time"]:
            own -= _maybe_uncommitted(context)
        for path, owner in self._changed_unseen(context).items():
            if owner == "own":
                own.add(path)
            elif owner == "unclear":
                unclear.add(path)
        if own:
            changed = listed(sorted(own), ", ")
            if self.may_change_rules:
                return Finding("warned", f"{changed} changed. This work was judged by the rules as they were")
            fact = f"the agent changed {changed}, by which agents are judged"
            return Finding("failed", f"{fact}. Restore that before you delegate again")
        if unclear:
            fact = f"this agent or someone else changed {listed(sorted(unclear), ', ')}"
            return Finding("warned", f"{fact}. Look at that before you delegate again")
        if self.notice:
            return Finding("warned", self.notice)
        return NOTHING_TO_SAY

    def _changed_contracts(self, context: Context) -> set[str]:
        """Return the changed files that were or are contracts."""
        in_folder = (path for path in paths_of(context.changes.all) if os.path.dirname(path) == self.contracts_folder)
        candidates = [path for path in in_folder if path.endswith(".json")]
        found = set()
        for snapshot in (context.start, context.end):
            contents = context.workspace.read_many(snapshot["tree"], candidates)
            found |= {path for path, data in contents.items() if self.is_contract(data)}
        return found

    def _changed_unseen(self, context: Context) -> dict[str, Owner]:
        """Return who changed the rules that snapshots miss: those that git ignores, or that are outside a worktree."""
        if not self.changed_on_disk:
            return {}
        own, changed = context.workspace, self.changed_on_disk
        project = Workspace(self.project_root, own.store, own.excluded, own.session)
        if project.root == own.root:
            changed = changed.difference(paths_of(context.changes.all), context.incoming_paths)
        start: Snapshot = {**context.start, "head": None}
        resolver = OwnerResolver(project, start, context.end, context.transcript, context.others)
        return {path: resolver.owner(path) for path in changed}


def _maybe_uncommitted(context: Context) -> set[str]:
    """Return the added files that the agent did not write. If the start is a commit, they may have been there."""
    added = {change.path for change in context.changes.own if change.kind == "added"}
    return added - context.written_by_name
