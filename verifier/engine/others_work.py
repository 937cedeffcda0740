"""Keeps what others changed from counting against an agent, and from being told more than once."""

from dataclasses import replace

from verifier.checks.base import Check, Finding, listed
from verifier.checks.context import Context
from verifier.checks.exercised import Exercised
from verifier.checks.support.own_work import OTHERS_CHANGED, excused
from verifier.execution.on_tree import OnTree
from verifier.model.verdict import StoredCheck


def evaluate_own_work(check: Check, context: Context) -> Finding:
    """Evaluate a check. If it objects to files that others edited after the agent, it gets the agent's versions."""
    finding = check.evaluate(context)
    # The checks that run programs use `without_others`, but `exercised` also reads the changed code.
    reads_files = not check.runs_programs or isinstance(check, Exercised)
    if finding.status not in ("failed", "unproven") or not reads_files or check.type == "changes":
        return finding
    shared = context.changes.edited_later
    if not shared:
        return finding
    tree = context.trees.own_changes
    own = replace(context, end={**context.end, "tree": tree}, executor=OnTree(context.executor, tree))
    alone = check.evaluate(own)
    fact = f"{OTHERS_CHANGED} {listed(sorted(shared), ', ')}"
    if alone.status in ("failed", "unproven"):
        return replace(alone, message=f"{alone.message}. Also, {fact}; keep that")
    if finding.status == "unproven":
        return alone
    return excused(alone, finding, fact)


def warn_once_of_others(results: list[StoredCheck]) -> None:
    """Keep one of the warnings that say only what others changed: that of a failing test, if there is one."""
    warnings = [result for result in results if result["status"] == "warned"]
    repeats = [result for result in warnings if result["message"].startswith(OTHERS_CHANGED)]
    repeats.sort(key=lambda result: (result["type"] != "tests", result["type"] == "changes"))
    for result in repeats[1:]:
        result["status"] = "passed"
