"""Runs newly failing tests again before any check reads the suite's result, so that all checks agree on it."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from verifier.checks.base import Check, listed
from verifier.checks.context import Context
from verifier.checks.moved_tests import match_results
from verifier.checks.old_failures import run_at_start
from verifier.checks.own_work import own_trees
from verifier.checks.running import cases_of, describe_cases, failure_signature, ids_of
from verifier.checks.task.named_tests import expected_failures, own_cases
from verifier.checks.tests import Tests
from verifier.errors import CannotJudge
from verifier.execution.memo import MemoRunner
from verifier.execution.model import Execution, Executor, Program
from verifier.model.verdict import StoredCheck, new_check
from verifier.runners.model import CaseResult
from verifier.suite.selection import only_cases

MAX_RETRIES = 2
"""A rerun in which one flaky test passes may have another that fails."""


class RetryingRunner(MemoRunner):
    """Its result is always one real run of the whole suite: a test that passes alone may be broken by another."""

    def __init__(self, runner: Executor, context: Context, checks: Iterable[Check]) -> None:
        super().__init__(runner)
        self._context = context
        self._tests_checks = [check for check in checks if isinstance(check, Tests)]
        self.flaky: list[str] = []

    def perform(self, program: Program, tree: str | None) -> Execution:
        run = super().perform(program, tree)
        if run.succeeded or program not in self._context.suites or not self._is_agents_work(tree):
            return run
        # If a rerun cannot be made, the failure stands.
        with suppress(CannotJudge):
            for number in range(1, MAX_RETRIES + 1):
                again = self._retry(program, tree, run, number)
                if again is None:
                    break
                run = again
                if run.succeeded:
                    break
        return run

    def _is_agents_work(self, tree: str | None) -> bool:
        if tree is None:
            return True
        return tree != self._context.start["tree"] and tree in own_trees(self._context)

    def _retry(self, program: Program, tree: str | None, run: Execution, number: int) -> Execution | None:
        """A run to use in place of `run`. None if that one stands."""
        if run.cases is None:
            again = self._rerun(program, tree, number)
            if not again.succeeded:
                return None
            self.flaky.append(f"{program.name} (status {run.exit_status})")
            return again
        suspects = self._new_failures(program, run)
        if not suspects or self._fail_alone(program, tree, suspects, number):
            return None
        again = self._rerun(program, tree, number)
        passed, failed = ids_of(again, "passed"), ids_of(again, "failed")
        recovered = [case for case in suspects if case.id not in failed]
        # A failure that was skipped or not reached this time has not passed. One of a whole file leaves no result.
        has_passed = all(case.id in passed or (case.is_load_failure and again.succeeded) for case in recovered)
        if not recovered or not has_passed:
            return None
        self.flaky += [describe_cases([case]) for case in recovered]
        return again

    def _rerun(self, program: Program, tree: str | None, number: int) -> Execution:
        # The label makes it another program, so no cache answers with the run that failed.
        return self.run(replace(program, label=f"rerun {number} of {program.name}"), tree)

    def _fail_alone(self, program: Program, tree: str | None, cases: list[CaseResult], number: int) -> bool:
        limited = only_cases(program, cases)
        if limited is None:
            return False
        # A test that needs the others fails alone too, but in another way.
        failures = cases_of(self._rerun(limited, tree, number), "failed")
        return set(map(failure_signature, cases)) <= set(map(failure_signature, failures))

    def _new_failures(self, program: Program, run: Execution) -> list[CaseResult]:
        """The failures that the agent would be blamed for."""
        context = self._context
        checks = [check for check in self._tests_checks if check.program == program]
        red = set(expected_failures(context, run))
        failures = [case for case in own_cases([run]) if case.status == "failed" and case not in red]
        if checks:
            unallowed = {case for check in checks for case in check.unallowed_failures(context, run)}
            failures = [case for case in failures if case in unallowed]
        if not failures or not all(check.allow_failing_before for check in checks):
            return failures
        try:
            start = self.result_of(program, context.start["tree"]) or run_at_start(context, program, run, failures)
        except CannotJudge:
            return failures
        old = {now for then, now in match_results(context, start, run) if then.status == "failed"}
        return [case for case in failures if case not in old]


def flaky_note(runners: Iterable[RetryingRunner]) -> StoredCheck | None:
    flaky = dict.fromkeys(test for runner in runners for test in runner.flaky)
    if not flaky:
        return None
    return new_check("flaky", "warned", f"flaky: failed, then passed when the suite was run again: {listed(flaky)}")
