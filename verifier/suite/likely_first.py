"""Runs a suite with its likely failures first, and decides whether that run may stand for the usual one."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Protocol

from verifier.errors import CannotJudge, VerifierError
from verifier.execution.cancelling import raise_if_cancelled
from verifier.execution.model import Program
from verifier.runners.model import CaseResult, LikelyFailure
from verifier.suite.baseline import worked
from verifier.suite.failures import describe_cases, recurring
from verifier.suite.likely import LikelyTests
from verifier.suite.memory import SuiteMemory
from verifier.suite.retrying import Repeatable, fail_alone, settle
from verifier.suite.run import SuiteRun
from verifier.suite.selection import MAX_SELECTED, Selection
from verifier.suite.trees import Trees


class StoppedEarly(VerifierError):
    """The suite has no whole run, because these tests surely fail through the agent's changes."""

    def __init__(self, run: SuiteRun, failures: Sequence[CaseResult]) -> None:
        super().__init__(f"not run, because the suite stopped at the failure of {failures[0].id}")
        self.run, self.failures = run, failures


class Runnable(Repeatable, Protocol):
    program: Program
    trees: Trees

    def run(self, tree: str | None, select: Selection | None = None) -> SuiteRun: ...

    def suspects(self, run: SuiteRun) -> list[CaseResult]: ...

    def blamed(self, run: SuiteRun) -> list[CaseResult]: ...


class LikelyFirstRun:
    """`execute` runs the suite in the workspace, with these tests first, or with None in its usual order."""

    def __init__(
        self, suite: Runnable, likely: LikelyTests, execute: Callable[[tuple[LikelyFailure, ...] | None], SuiteRun]
    ) -> None:
        self._suite, self._likely, self._execute = suite, likely, execute
        self._memory = SuiteMemory(suite.trees.workspace.store, suite.program)

    def make(self, *, is_last: bool) -> SuiteRun:
        """Return the run of the whole suite that counts. Raises StoppedEarly if a part of it is enough to reject."""
        first: tuple[LikelyFailure, ...] = ()
        if not self._memory.needs_usual_order:
            first = self._likely.ranked(self._suite.program, self._memory)
        run = self._execute(first)
        if run.execution.order == "stopped":
            failures = self._confirmed(run, self._suite.suspects(run))
            # New tests may need another file's. An agent that can be sent back says so by handing in the same tree.
            needs_proof = is_last or run.tree == self._memory.stopped_on
            if failures and not (needs_proof and all(map(self._likely.is_added, failures))):
                self._memory.stopped_on = run.tree
                self._remember(run, failures, fails_alone=True)
                raise StoppedEarly(run, failures)
            run = self._in_usual_order(run)
        elif run.execution.order == "usual":
            run = settle(self._suite, run, self._suite.blamed)
        elif (doubtful := self._doubtful(run, first)) and not self._confirmed(run, doubtful):
            run = self._in_usual_order(run)
        blamed = self._suite.blamed(run)
        excused = set(run.failed).difference(blamed)
        self._memory.excused = list(self._likely.places(self._suite.program, excused).values())
        self._remember(run, blamed, fails_alone=self._fail_alone(run, blamed))
        return run

    def _doubtful(self, run: SuiteRun, first: tuple[LikelyFailure, ...]) -> list[CaseResult]:
        """Return the failures that matter, and that the order of a whole run may have caused."""
        blamed = self._suite.blamed(run)
        if blamed or not run.failed or len(run.cases) > MAX_SELECTED:
            return blamed
        # If every test was likely, a failure did not stop the run. One that needs another file's tests looks old.
        places = self._likely.places(self._suite.program, run.cases)
        if not {file for file, _ in places.values()} <= {likely.file for likely in first}:
            return []
        return [case for case in self._suite.suspects(run) if places.get(case) not in self._memory.excused]

    def _confirmed(self, run: SuiteRun, suspects: list[CaseResult]) -> list[CaseResult]:
        """Return the failures that are the agent's, whatever the order of the tests and whoever else is there.

        Each fails again alone, and alone it passed at the start, or is new.
        """
        suite, failures = self._suite, suspects[:MAX_SELECTED]
        if not suite.can_select(suite.selection_of(failures)):
            return []
        with suppress(CannotJudge):
            if old_tests := [case for case in failures if not self._likely.is_added(case)]:
                before = suite.run(suite.trees.start, suite.selection_of(old_tests))
                failures = [case for case in failures if case not in old_tests or worked(case, before)]
            selection = suite.selection_of(failures)
            failures = failures and recurring(failures, suite.repeat(run, 1, selection).failed)
            for tree in suite.trees.without_others:
                failures = failures and recurring(failures, suite.run(tree, selection).failed)
            return failures
        return []

    def _in_usual_order(self, early: SuiteRun) -> SuiteRun:
        run, suspects = self._execute(None), self._suite.suspects(early)
        # What has just failed in two runs of the whole suite needs no third.
        is_repeated = not run.execution.reused and recurring(run.failed, early.failed) == run.failed
        if early.execution.order == "stopped" or not is_repeated:
            run = settle(self._suite, run, self._suite.blamed)
        passed = {case.id for case in run.passed}
        recovered = [case for case in suspects if case.id in passed]
        # A test that fails whenever it is alone only needs its usual place.
        if not recovered or self._fail_alone(early, suspects):
            return run
        return replace(run, flaky=(*run.flaky, *(describe_cases([case]) for case in recovered)))

    def _fail_alone(self, run: SuiteRun, failures: list[CaseResult]) -> bool:
        with suppress(CannotJudge):
            return not failures or fail_alone(self._suite, run, 1, failures)
        return False

    def _remember(self, run: SuiteRun, blamed: list[CaseResult], *, fails_alone: bool) -> None:
        # A failure whose rerun was stopped is not confirmed.
        raise_if_cancelled()
        self._memory.failed = list(self._likely.places(self._suite.program, blamed).values())
        self._memory.needs_usual_order = not fails_alone
        self._memory.save(run.execution.coverage.witnesses)
