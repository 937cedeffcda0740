"""Judges a failed check again without other agents' changes, so that an agent is not blamed for them."""

from collections.abc import Callable
from dataclasses import replace

from verifier.analysis.attribution import written_by_name
from verifier.checks.base import Finding, listed
from verifier.checks.context import Context
from verifier.model.changes import paths_of

MAX_RERUNS = 2


def without_others(context: Context, finding: Finding, judge: Callable[[str], Finding]) -> Finding:
    """Where `finding` failed and others changed the tree too, judge the start plus the agent's own changes."""
    if finding.status != "failed":
        return finding
    changes = context.changes
    trials = [(changes.own + changes.unclear, changes.others)] if changes.others else []
    # Keep the files that the agent wrote too, or its work would pass untested.
    written = written_by_name(context.workspace, context.transcript)
    shared = tuple(change for change in changes.unclear if written.intersection(change.paths))
    if doubtful := tuple(change for change in changes.unclear if change not in shared):
        trials.append((changes.own + shared, changes.others + doubtful))
    outcome = finding
    for kept, left_out in trials:
        alone = judge(context.workspace.overlay(context.start["tree"], context.end["tree"], paths_of(kept)))
        note = (
            "Judged on the starting snapshot plus this agent's own changes, because others changed the tree too"
            f" ({listed(paths_of(left_out), ', ')})"
        )
        if alone.status != "failed":
            message = f"{alone.message}. {note}. With their changes: {finding.message}"
            return replace(alone, status="warned", message=message)
        if outcome is finding:
            outcome = replace(alone, message=f"{note}: {alone.message}")
    return outcome
