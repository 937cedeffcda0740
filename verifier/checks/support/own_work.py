"""Judges a failed check again without the changes of others, so that an agent is not blamed for them."""

from collections.abc import Callable
from dataclasses import replace

from verifier.analysis.syntax.layout import is_prose
from verifier.checks.base import Finding, listed
from verifier.checks.context import Context
from verifier.errors import CannotJudge

OTHERS_CHANGED = "someone else changed"
"""A warning that says only what others did starts with these words."""

MAX_FAILURE = 200


class UnclearCause(CannotJudge):
    """A check fails only with changes that may or may not be the agent's."""


def without_others(context: Context, finding: Finding, judge: Callable[[str], Finding]) -> Finding:
    """Excuse a failure only for what others surely changed. One that a doubtful change causes blames nobody."""
    if finding.status != "failed":
        return finding
    trees = context.trees
    if trees.others_paths:
        alone = judge(trees.own_changes)
        fact = f"{OTHERS_CHANGED} {listed(trees.others_paths, ', ')}"
        if alone.status == "unproven":
            return alone
        if alone.status != "failed":
            return excused(alone, finding, fact)
        finding = replace(alone, message=f"{alone.message}. This is without the changes of others: {fact}; keep that")
    if not trees.doubtful_paths:
        return finding
    named = listed(sorted(trees.doubtful_paths), ", ")
    if judge(trees.sure_changes).status != "failed":
        raise UnclearCause(f"{finding.message}. It passes without the changes to {named}, whose author is not known")
    if shared := sorted(trees.doubtful_paths.intersection(context.changes.edited_later)):
        return replace(finding, message=f"{finding.message}. Also, {OTHERS_CHANGED} {listed(shared, ', ')}; keep that")
    return replace(finding, message=f"{finding.message}. It fails without the changes to {named} too; leave those")


def others_may_affect_tests(context: Context) -> bool:
    """Tell whether someone else may have changed anything but prose."""
    return not all(map(is_prose, [*context.trees.others_paths, *context.trees.doubtful_paths]))


def excused(alone: Finding, together: Finding, fact: str) -> Finding:
    """Return the warning for a check that fails only with the changes of others, which `fact` names."""
    note = f"{fact}. The agent's work passes without that; with it, {_brief(together)}"
    if alone.status == "warned":
        return replace(alone, message=f"{alone.message}. Also, {note}")
    return replace(alone, status="warned", message=note)


def _brief(finding: Finding) -> str:
    text = " ".join(finding.message.split())
    if len(text) > MAX_FAILURE:
        return f"{text[:MAX_FAILURE]}…"
    return text
