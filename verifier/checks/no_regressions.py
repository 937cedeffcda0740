"""Holds the `no_regressions` check."""

from typing import ClassVar, Literal, Self

from pydantic import model_validator

from verifier.checks.base import Finding, listed
from verifier.checks.context import Context
from verifier.checks.support.empty_run import unless_none_pass
from verifier.checks.support.missing_runner import unless_not_installed
from verifier.checks.support.own_work import without_others
from verifier.checks.support.programs import SuiteCheck, finding
from verifier.errors import CannotJudge
from verifier.suite import budget
from verifier.suite.comparison import Comparison
from verifier.suite.failures import describe_cases


class NoRegressions(SuiteCheck):
    """Every test that passed when you started must still run and pass."""

    needs_start: ClassVar[bool] = True
    most_runs: ClassVar[int] = budget.NO_REGRESSIONS

    type: Literal["no_regressions"]

    @model_validator(mode="after")
    def _comparable(self) -> Self:
        self.require_results("`no_regressions`")
        return self

    def evaluate(self, context: Context) -> Finding:
        return unless_not_installed(context, self.program, self._evaluate)

    def _evaluate(self, context: Context) -> Finding:
        found = self._compare(context)
        run = context.suites.of(self.program).handed_in_run
        return unless_none_pass(context, run, found) if run else found

    def _compare(self, context: Context) -> Finding:
        suite, trees = context.suites.of(self.program), context.trees
        before = suite.run(trees.start)
        if trees.start == trees.handed_in and (before.execution.put_back or before.execution.unlike_start):
            # All that changed is outside the tree, so a copy of it would be the start again.
            return _judge(suite.compare(before, suite.run()))
        in_place = None
        if trees.start != trees.handed_in and before.failed and before.passed:
            # A test that fails on every copy hides a regression, so old failures are confirmed in the workspace.
            in_place = suite.compare(before, suite.run())
            outcome = _judge(in_place)
            if outcome.status == "passed" and in_place.fails_just_as_before:
                return outcome

        def judge(tree: str) -> Finding:
            return _judge(suite.compare(before, suite.run(tree)))

        outcome, on_copy = judge(trees.handed_in), suite.run(trees.handed_in)
        # Both runs were on copies, so copying explains a regression only if files were left out.
        if outcome.status != "failed" or on_copy.execution.approximate:
            suite.require_working_copy(on_copy)
        outcome = without_others(context, outcome, judge)
        if in_place and outcome.status != "failed":
            in_place.require_reliable()
        return outcome


def _judge(comparison: Comparison) -> Finding:
    before, now = comparison.before, comparison.after
    if comparison.unlike_start and (comparison.regressions or not (now.cases or now.is_empty)):
        failure = describe_cases(comparison.regressions) or now.describe_exit()
        return finding("failed", comparison.explained(f"may have passed at the start, and fail now: {failure}"), now)
    count = len(before.passed)
    if not count:
        if not before.cases and not now.cases and not now.is_empty:
            raise CannotJudge(f"no test results, before or now: {now.describe_exit()}")
        return finding("warned", "no test passed on the starting snapshot, so there is nothing to compare", before)
    if not now.cases:
        return finding("failed", f"{count} passed at the start; now {now.describe_exit()}", now)
    problems = []
    if comparison.regressions:
        problems.append(f"passed at the start and fail now: {describe_cases(comparison.regressions)}")
    if skipped := [case.id for case in comparison.newly_skipped]:
        problems.append(f"passed at the start and are skipped now: {listed(skipped)}")
    if gone := [case.id for case in comparison.missing if case.status == "passed"]:
        problems.append(f"passed at the start and no longer run: {listed(gone)}")
        if now.execution.failed_build:
            problems.append(now.describe_exit())
        if now.load_failures:
            problems.append(f"not loaded: {describe_cases(now.load_failures)}")
    if problems:
        return finding("failed", comparison.explained("; ".join(problems)), now)
    message = f"all {count} that passed at the start still pass"
    if moved := sum(case.status == "passed" for case in comparison.moved):
        message += f" ({moved} moved)"
    return finding("passed", message, now)
