"""Runs newly failing tests again before any check reads a suite's result, so that all checks agree on it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Protocol

from verifier.errors import CannotJudge
from verifier.execution.cancelling import raise_if_cancelled
from verifier.runners.model import CaseResult
from verifier.suite.budget import MAX_RETRIES
from verifier.suite.failures import describe_cases, recurring
from verifier.suite.run import SuiteRun
from verifier.suite.selection import Selection


class Repeatable(Protocol):
    def selection_of(self, cases: list[CaseResult]) -> Selection: ...

    def can_select(self, selection: Selection) -> bool: ...

    def repeat(self, run: SuiteRun, attempt: int, select: Selection | None = None) -> SuiteRun: ...


def settle(suite: Repeatable, run: SuiteRun, blamed: Callable[[SuiteRun], list[CaseResult]]) -> SuiteRun:
    """Return the run that counts. It is one real run of the whole suite, since one test may break another."""
    # If a rerun cannot be made, the failure stands.
    with suppress(CannotJudge):
        for attempt in range(1, MAX_RETRIES + 1):
            if run.succeeded:
                break
            if run.names_tests:
                better = _retry_failures(suite, run, attempt, blamed(run))
            else:
                better = _retry_command(suite, run, attempt)
            if better is None:
                break
            run = better
    # A failure whose rerun was stopped is not confirmed.
    raise_if_cancelled()
    return run


def _retry_command(suite: Repeatable, run: SuiteRun, attempt: int) -> SuiteRun | None:
    again = suite.repeat(run, attempt)
    if not again.succeeded:
        return None
    return replace(again, flaky=(f"{run.program.name} (status {run.exit_status})",))


def _retry_failures(suite: Repeatable, run: SuiteRun, attempt: int, suspects: list[CaseResult]) -> SuiteRun | None:
    if not suspects or fail_alone(suite, run, attempt, suspects):
        return None
    again = suite.repeat(run, attempt)
    passed, failed = {case.id for case in again.passed}, {case.id for case in again.failed}
    recovered = [case for case in suspects if case.id not in failed]
    # A failure that was skipped or not reached this time has not passed. One of a whole file leaves no result.
    have_passed = all(case.id in passed or (case.is_load_failure and again.succeeded) for case in recovered)
    if not recovered or not have_passed:
        return None
    return replace(again, flaky=(*run.flaky, *(describe_cases([case]) for case in recovered)))


def fail_alone(suite: Repeatable, run: SuiteRun, attempt: int, suspects: list[CaseResult]) -> bool:
    selection = suite.selection_of(suspects)
    if not suite.can_select(selection):
        return False
    # A test that needs the others fails alone too, but in another way.
    return recurring(suspects, suite.repeat(run, attempt, selection).failed) == suspects
