"""Holds the `fails_before` check."""

from dataclasses import replace
from functools import partial
from typing import ClassVar, Literal, Self

from pydantic import model_validator

from verifier.checks.base import Finding, listed
from verifier.checks.context import Context
from verifier.checks.support.own_work import without_others
from verifier.checks.support.programs import SuiteCheck, finding
from verifier.errors import CannotJudge
from verifier.model.changes import paths_of
from verifier.suite import budget
from verifier.suite.failures import describe_cases
from verifier.suite.overlay import overlay_tests
from verifier.suite.suites import Suite


class FailsBefore(SuiteCheck):
    """A test that passes now must fail on the code as it was when you started."""

    needs_start: ClassVar[bool] = True
    most_runs: ClassVar[int] = budget.FAILS_BEFORE

    type: Literal["fails_before"]

    @model_validator(mode="after")
    def _comparable(self) -> Self:
        self.require_results("`fails_before`")
        return self

    def evaluate(self, context: Context) -> Finding:
        suite, trees = context.suites.of(self.program), context.trees
        outcome = _judge(suite, trees.start, trees.handed_in)
        if outcome.status == "failed":
            suite.require_working_copy(suite.run(trees.handed_in))
            return without_others(context, outcome, partial(_judge, suite, trees.start))
        theirs = paths_of(context.changes.others)
        if theirs and _judge(suite, trees.start_with(theirs), trees.handed_in).status == "failed":
            note = f"But it passes with only the changes of others ({listed(theirs, ', ')})"
            return replace(outcome, status="warned", message=f"{outcome.message}. {note}")
        return outcome


def _judge(suite: Suite, old_code: str, tree: str) -> Finding:
    now = suite.run(tree)
    if not now.passed:
        return finding("failed", f"no test passes now: {describe_cases(now.failed) or now.describe_exit()}", now)
    with_new_tests = overlay_tests(suite.trees.workspace, old_code, tree)
    if with_new_tests == tree:
        return finding("failed", "nothing but tests changed, so no test can fail before and pass now", now)
    before = suite.run(with_new_tests)
    comparison = suite.compare(before, now)
    if proofs := list(filter(None, map(comparison.earlier, comparison.fixed))):
        return finding("passed", f"fails on the starting code and passes now: {describe_cases(proofs)}", before)
    unrun = list(dict.fromkeys(case.id for case in comparison.added if case.status == "passed"))
    if not unrun:
        return finding("failed", f"none of the {len(now.passed)} that pass now fails on the starting code", before)
    unloaded = [case for case in comparison.missing if case.status == "failed" and case.is_load_failure]
    if not unloaded and (before.cases or not before.exit_status):
        raise CannotJudge(
            f"no test fails on the starting code, and these cannot be laid over it: {listed(unrun)}."
            " A test in a test file can"
        )
    return finding(
        "warned",
        f"passes now, and does not load or build on the starting code, which proves less than a failed assertion:"
        f" {listed(unrun)}. {describe_cases(unloaded) or before.describe_exit()}",
        before,
    )
