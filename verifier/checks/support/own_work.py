"""Judges a failed check again without the changes of others, so that an agent is not blamed for them."""

from collections.abc import Callable
from dataclasses import replace

from verifier.checks.base import Finding, listed
from verifier.checks.context import Context
from verifier.errors import CannotJudge
from verifier.model.changes import paths_of


class UnclearCause(CannotJudge):
    """A check fails only with changes that may or may not be the agent's."""


def without_others(context: Context, finding: Finding, judge: Callable[[str], Finding]) -> Finding:
    """Excuse a failure only for what others surely changed. One that a doubtful change causes blames nobody."""
    if finding.status != "failed":
        return finding
    if others := context.changes.others:
        alone = judge(context.trees.own_changes)
        note = (
            "Judged on the starting snapshot plus this agent's own changes, because others changed the tree too"
            f" ({listed(paths_of(others), ', ')})"
        )
        if alone.status == "unproven":
            return alone
        if alone.status != "failed":
            message = f"{alone.message}. {note}. With their changes: {finding.message}"
            return replace(alone, status="warned", message=message)
        finding = replace(alone, message=f"{note}: {alone.message}")
    if not context.doubtful_paths:
        return finding
    named = listed(sorted(context.doubtful_paths), ", ")
    if judge(context.trees.sure_changes).status != "failed":
        raise UnclearCause(
            f"{finding.message}. It passes without the changes to {named}, which this agent or someone else made"
        )
    return replace(finding, message=f"{finding.message}. Someone else may have changed {named}; leave their work alone")
