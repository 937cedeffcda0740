"""Judges a failed check again without the changes of others, so that an agent is not blamed for them."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from verifier.analysis.attribution import written_by_name
from verifier.checks.base import Finding, listed
from verifier.checks.context import Context
from verifier.errors import CannotJudge
from verifier.model.changes import paths_of

MAX_RERUNS = 2


class UnclearCause(CannotJudge):
    """A check fails only with changes that may or may not be the agent's."""


def without_others(context: Context, finding: Finding, judge: Callable[[str], Finding]) -> Finding:
    """Only what others surely changed is excused. A failure that a doubtful change causes blames nobody."""
    if finding.status != "failed":
        return finding
    changes = context.changes

    def judge_with(paths: set[str]) -> Finding:
        return judge(_tree_with(context, paths))

    kept = _kept(context)
    if changes.others:
        alone = judge_with(kept)
        note = (
            "Judged on the starting snapshot plus this agent's own changes, because others changed the tree too"
            f" ({listed(paths_of(changes.others), ', ')})"
        )
        if alone.status != "failed":
            message = f"{alone.message}. {note}. With their changes: {finding.message}"
            return replace(alone, status="warned", message=message)
        finding = replace(alone, message=f"{note}: {alone.message}")
    doubtful = _doubtful(context)
    if not doubtful:
        return finding
    named = listed(sorted(doubtful), ", ")
    if judge_with(kept - doubtful).status != "failed":
        raise UnclearCause(
            f"{finding.message}. It passes without the changes to {named}, which this agent or someone else made"
        )
    return replace(finding, message=f"{finding.message}. Someone else may have changed {named}; leave their work alone")


def own_trees(context: Context) -> Iterator[str]:
    """The trees on which the agent's work may be judged."""
    yield context.end["tree"]
    if context.changes.others:
        yield _tree_with(context, _kept(context))
    if doubtful := _doubtful(context):
        yield _tree_with(context, _kept(context) - doubtful)


def _tree_with(context: Context, paths: set[str]) -> str:
    return context.workspace.overlay(context.start["tree"], context.end["tree"], paths)


def _kept(context: Context) -> set[str]:
    return set(paths_of(context.changes.own + context.changes.unclear))


def _doubtful(context: Context) -> set[str]:
    doubtful = set(paths_of(context.changes.unclear)) - context.claimed_paths
    if doubtful:
        doubtful -= written_by_name(context.workspace, context.transcript)
    return doubtful
