"""Keeps what others changed from counting against an agent, and from being told more than once."""

from dataclasses import replace

from verifier.checks.base import Check, Finding, listed
from verifier.checks.context import Context
from verifier.checks.exercised import Exercised
from verifier.checks.support.own_work import OTHERS_CHANGED, excused
from verifier.execution.on_tree import OnTree
from verifier.model.verdict import StoredCheck
from verifier.suite.suites import Suite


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


def failures_by_others(suite: Suite) -> int:
    """Count the failures that went away when a check ran the suite without the changes of others."""
    together = suite.handed_in_run
    if not (together and together.failed and suite.trees.others_paths):
        return 0
    alone = suite.made_run(suite.trees.own_changes)
    if alone is None or not alone.passed:
        return 0
    failing, failing_alone = ({case.id for case in run.failed} for run in (together, alone))
    # Another failure, such as a file that does not load, may have kept a test from running.
    if not failing_alone <= failing:
        return 0
    return len(failing - failing_alone)


def warn_once_of_others(results: list[StoredCheck]) -> None:
    """Keep one of the warnings that say only what others changed: that of a failing test, if there is one.

    It names each other check that fails with their changes.
    """
    warnings = [result for result in results if result["status"] == "warned"]
    repeats = [result for result in warnings if result["message"].startswith(OTHERS_CHANGED)]
    repeats.sort(key=lambda result: (result["type"] != "tests", result["type"] == "changes"))
    for result in repeats[1:]:
        result["status"] = "passed"
    if failing := [result["name"] for result in repeats[1:] if result["type"] != "changes"]:
        repeats[0]["message"] += f". Also failing only with that: {listed(failing, ', ')}"
