"""Finds the tests that a suite no longer runs, by comparing what it collects now with the start."""

from verifier.analysis.syntax.model import Problem
from verifier.checks.context import Context
from verifier.checks.support.locations import TestLocator
from verifier.errors import CannotJudge
from verifier.model.changes import paths_of
from verifier.runners.model import CaseResult
from verifier.suite.comparison import Comparison
from verifier.suite.selection import may_load
from verifier.suite.suites import Suite
from verifier.suite.trees import WORKSPACE


def uncollected(context: Context, causes: list[str]) -> list[Problem] | None:
    """Return the tests that the agent's changes to `causes` keep from running, or None if no suite can show that."""
    suites = [suite for suite in context.reached_suites if any(may_load(suite.program, path) for path in causes)]
    comparisons = [_compare(context, suite) for suite in suites]
    if not comparisons or None in comparisons:
        return None
    locator = TestLocator(context)
    problems = []
    for suite, comparison in zip(suites, filter(None, comparisons), strict=True):
        for case, fate in _switched_off(comparison):
            path = locator.file_of(case, suite.program.cwd) or case.test.file
            message = f"{case.id} {fate}, after the changes to {', '.join(causes)}"
            problems.append(Problem(message, (path, case.test.name), is_disabled=True))
    return problems


def _compare(context: Context, suite: Suite) -> Comparison | None:
    if not suite.can_collect:
        return None
    tree: str | None = WORKSPACE
    if context.changes.others or context.changes.unclear:
        tree = context.trees.start_with(paths_of(context.changes.own))
    try:
        comparison = suite.compare(suite.run(context.trees.start, collect=True), suite.run(tree, collect=True))
    except CannotJudge:
        return None
    now = comparison.after
    # A suite that breaks loses tests too, and its own check says why.
    is_broken = not (now.cases or now.is_empty) or any(case.is_load_failure for case in comparison.new_failures)
    if is_broken or not comparison.before.cases:
        return None
    return comparison


def _switched_off(comparison: Comparison) -> list[tuple[CaseResult, str]]:
    found = [(case, "is no longer collected") for case in comparison.left_out]
    for old, new in comparison.pairs:
        if new and new.status == "skipped" and old.status != "skipped":
            found.append((old, "is now skipped"))
    if comparison.after.exit_status == 0 and comparison.before.exit_status != 0:
        found += [(case, "no longer fails the run") for case in comparison.after.failed]
    return found
