"""Holds the `tests` check."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from verifier.analysis.selectors import BadClaim, Selector, Values, is_selector, select
from verifier.checks.base import Finding, listed
from verifier.checks.context import Context, texts_in
from verifier.checks.support.empty_run import unless_none_pass
from verifier.checks.support.locations import TestLocator
from verifier.checks.support.missing_runner import unless_not_installed
from verifier.checks.support.own_work import without_others
from verifier.checks.support.programs import SuiteCheck, finding
from verifier.errors import CannotJudge
from verifier.model.aliases import Json
from verifier.model.strict import as_list
from verifier.runners.model import CaseResult
from verifier.runners.names import matches_any
from verifier.suite import budget
from verifier.suite.comparison import Comparison
from verifier.suite.exits import unexplained_exit
from verifier.suite.failures import describe_cases
from verifier.suite.likely_first import StoppedEarly
from verifier.suite.run import SuiteRun
from verifier.suite.suites import Tolerance

_CANNOT_START = re.compile(r": (command )?not found|Error 127")

Count = Annotated[int, Field(ge=0)] | Selector


class Tests(SuiteCheck):
    """The verifier runs the suite itself. No test may fail but as allowed here, and your counts must be true."""

    __test__ = False
    most_runs: ClassVar[int] = budget.TESTS

    type: Literal["tests"]
    passed: Count | None = None
    """The claimed number of passing tests. The run must show no fewer."""
    failed: Count | None = None
    """The claimed number of failing tests. The run must show no more."""
    require: Values = Field(default=[])
    """Tests that must pass, as `classname::name` with `*` for any text."""
    allow_failing: Values = Field(default=[])
    """Tests that may fail, in the same form."""
    allow_failing_before: bool = False
    """Allow the failures that the starting snapshot has too. It is run only if something fails."""
    min: int = Field(default=1, ge=0)
    """The fewest tests that must pass."""

    @model_validator(mode="after")
    def _comparable(self) -> Self:
        keys = [key for key in ("passed", "failed") if getattr(self, key) is not None]
        keys += [key for key in ("require", "allow_failing") if getattr(self, key)]
        if self.min > 1:
            keys.append("min")
        if keys:
            self.require_results(f"`{keys[0]}`")
        return self

    def tolerance(self, report: Json) -> Tolerance:
        patterns: list[str] = []
        # A missing claim is this check's own finding, and must not fail another check that runs the suite first.
        with suppress(BadClaim):
            for source in as_list(self.allow_failing):
                patterns += texts_in(select(source, report)[0]) if is_selector(source) else [source]
        needs_every_test = bool(self.require) or self.min > 1
        return Tolerance(self.program, tuple(patterns), self.allow_failing_before, needs_every_test=needs_every_test)

    def evaluate(self, context: Context) -> Finding:
        return unless_not_installed(context, self.program, self._evaluate)

    def _evaluate(self, context: Context) -> Finding:
        # Resolve the claims first, so that a missing one fails before the slow test run.
        claimed = self._resolved(context)
        suite = context.suites.of(self.program)
        try:
            handed_in = suite.run()
        except StoppedEarly as stop:
            return claimed._judge_stop(context, stop)
        if suite.affected_files:
            # The agent may have counted the whole suite.
            claimed = claimed.model_copy(update={"passed": None})
        if red := [case.id for case in suite.expected_failures(handed_in)]:
            claimed = claimed.model_copy(update={"allow_failing": [*claimed.allow_failing, *red], "min": 0})
        together = claimed._judge(context, handed_in)
        if together.status == "failed" and context.trees.others_paths:
            # The counts may have been true before the others' changes, so only the run without those is held to them.
            uncounted = claimed.model_copy(update={"passed": None, "failed": None})
            together = replace(together, message=uncounted._judge(context, handed_in).message)

        def judge_alone(tree: str) -> Finding:
            alone = suite.run(tree)
            if handed_in.passed and not alone.passed:
                raise CannotJudge(
                    f"in a tree that others changed too, {together.message}. This agent's changes cannot be tested"
                    " apart from theirs; give agents that share files a worktree each. Without theirs,"
                    f" {describe_cases(alone.failed) or alone.describe_exit()}"
                )
            # The agent's count may include tests that the others added.
            theirs = {case.id for case in handed_in.reported if case.status == "passed"}
            return claimed._judge(context, alone, len(theirs.difference(case.id for case in alone.reported)))

        outcome = without_others(context, together, judge_alone)
        failures = claimed._failures(handed_in)
        if outcome.status != "failed" and failures and (comparison := claimed._with_start(context, handed_in)):
            comparison.require_reliable(failures)
        if suite.affected_files and outcome.status != "failed":
            return replace(outcome, message=f"only the affected tests ran: {outcome.message}")
        return outcome

    def _judge_stop(self, context: Context, stop: StoppedEarly) -> Finding:
        run = stop.run
        failures = [case for case in self._failures(run) if case in stop.failures]
        if not failures:
            raise stop
        message = f"{len(failures)} of {len(run.cases)} failed: {describe_cases(failures)}. The rest was not run"
        locations = TestLocator(context).of_cases(failures, self.cwd)
        return replace(finding("failed", message, run), counts=_counts(run), locations=locations)

    def _resolved(self, context: Context) -> Self:
        """Return this check with the report's claims in place of its selectors."""
        counts = {"passed": self.passed, "failed": self.failed}
        numbers = {key: context.number(count) for key, count in counts.items() if count is not None}
        patterns = {"require": context.texts(self.require), "allow_failing": context.texts(self.allow_failing)}
        return self.model_copy(update=numbers | patterns)

    def _failures(self, run: SuiteRun) -> list[CaseResult]:
        """Return the failures that are not allowed by name."""
        return [case for case in run.failed if not matches_any(case, as_list(self.allow_failing))]

    def _with_start(self, context: Context, run: SuiteRun) -> Comparison | None:
        """Compare a run with the start, if this check excuses what was wrong then."""
        if not self.allow_failing_before:
            return None
        suite = context.suites.of(self.program)
        if len(run.passed) < self.min:
            # Only the whole suite shows whether anything passed then.
            return suite.compare_with_start(run)
        return suite.compare_with_start(run, self._failures(run))

    def _judge(self, context: Context, run: SuiteRun, passing_elsewhere: int = 0) -> Finding:
        return unless_none_pass(context, run, self._judge_run(context, run, passing_elsewhere))

    def _judge_run(self, context: Context, run: SuiteRun, passing_elsewhere: int) -> Finding:
        if run.execution.failed_build:
            return self._judge_failed_build(context, run)
        if not run.names_tests:
            return self._judge_exit_status(context, run)
        counts = _counts(run)
        if run.reported:
            return replace(self._judge_results(context, run, counts, passing_elsewhere), counts=counts)
        return replace(self._judge_no_results(context, run), counts=counts)

    def _judge_failed_build(self, context: Context, run: SuiteRun) -> Finding:
        comparison = self._with_start(context, run)
        if comparison is None:
            return finding("failed", run.describe_exit(), run)
        if comparison.before.execution.failed_build == run.execution.failed_build and not comparison.unlike_start:
            raise CannotJudge(f"no test can run, at the start or now: {run.describe_exit()}")
        return finding("failed", comparison.explained(run.describe_exit()), run)

    def _judge_exit_status(self, context: Context, run: SuiteRun) -> Finding:
        if run.exit_status == 0:
            return finding("passed", f"{self.program.name} exited with status 0; it gives no counts", run)
        comparison = self._with_start(context, run)
        if problem := _unexplained_exit(run, comparison):
            return finding("failed", _explained(problem, comparison), run)
        failure = run.describe_exit()
        if _CANNOT_START.search(run.execution.output):
            raise CannotJudge(f"the tests cannot start: {failure}")
        return finding("warned", f"as on the starting snapshot, which may hide a new failure, {failure}", run)

    def _judge_results(self, context: Context, run: SuiteRun, counts: dict[str, int], elsewhere: int) -> Finding:
        new = self._failures(run)
        comparison = None
        if new or run.execution.errors or run.only_status_fails:
            comparison = self._with_start(context, run)
        if comparison:
            new = [case for case in comparison.new_failures if not matches_any(case, as_list(self.allow_failing))]
        problems = []
        if new:
            problems.append(f"{len(new)} of {len(run.reported)} failed: {describe_cases(new)}")
        elif unexplained := _unexplained_exit(run, comparison):
            problems.append(unexplained)
        # A suite in which nothing passed at the start is not held to the minimum.
        has_minimum = comparison is None or bool(comparison.before.passed)
        if not new and has_minimum and counts["passed"] < self.min:
            problems.append(f"{counts['passed']} passed ({counts['skipped']} skipped), and at least {self.min} must")
        problems += self._unmet_claims(run, counts["passed"] + elsewhere, counts["failed"])
        if problems:
            locations = TestLocator(context).of_cases(new, self.cwd) if new else ()
            return replace(finding("failed", _explained("; ".join(problems), comparison), run), locations=locations)
        return self._passing_finding(run, counts, comparison)

    def _judge_no_results(self, context: Context, run: SuiteRun) -> Finding:
        problems = list(self._unmet_claims(run, 0, 0))
        # A runner that broke refutes no claim. One that found no test does.
        is_refuted = bool(problems) and run.is_empty
        may_be_empty = not self.min and not is_refuted
        if may_be_empty and (comparison := self._with_start(context, run)) and not comparison.before.reported:
            if comparison.unlike_start and not run.is_empty:
                return finding("failed", comparison.explained(f"no test results: {run.describe_exit()}"), run)
            if not comparison.before.is_empty:
                raise CannotJudge(f"no test results, at the start or now: {run.describe_exit()}")
            if run.is_empty:
                return finding("warned", "the suite has no tests, and had none at the start", run)
        return finding("failed", "; ".join([*problems, f"no test results: {run.describe_exit()}"]), run)

    def _unmet_claims(self, run: SuiteRun, passed: int, failed: int) -> Iterator[str]:
        for pattern in self.require:
            matching = [case for case in run.reported if matches_any(case, [pattern])]
            if not matching:
                yield f"the required test {pattern} did not run"
            elif unmet := [f"{case.id} ({case.status})" for case in matching if case.status != "passed"]:
                yield f"required, and did not pass: {listed(unmet)}"
        if isinstance(self.passed, int) and passed < self.passed:
            yield f"the report claims {self.passed} passed, but {passed} did"
        if isinstance(self.failed, int) and failed > self.failed:
            yield f"the report claims {self.failed} failed, but {failed} did"

    def _passing_finding(self, run: SuiteRun, counts: dict[str, int], comparison: Comparison | None) -> Finding:
        message = ", ".join(f"{count} {status}" for status, count in counts.items() if count or status == "passed")
        # Nothing is new, so each failure that is not allowed by name is old.
        old = self._failures(run)
        known = set(old)
        if allowed := [case.id for case in run.reported_failures if case not in known]:
            message += f"; allowed to fail: {listed(allowed, ', ')}"
        if run.only_status_fails:
            note = f"exits with status {run.exit_status} though no test fails, as it does on the starting snapshot"
            return finding("warned", f"{message}; the runner {note}", run)
        if not old or comparison is None:
            return finding("passed", message, run)
        failing = [case for case in old if not case.is_load_failure]
        unloaded = [case for case in old if case.is_load_failure]
        if failing:
            message += f"; already failing on the starting snapshot: {listed((case.id for case in failing), ', ')}"
        if unloaded:
            message += f"; already failing to load, so none of their tests ran: {describe_cases(unloaded)}"
        if changed := [case for case in comparison.changed_failures if case in known]:
            return finding("warned", f"{message}; failing in another way now: {describe_cases(changed)}", run)
        if unloaded:
            return finding("warned", message, run)
        if not run.passed:
            return finding("warned", f"{message}; the first says: {describe_cases(old[:1])}", run)
        return finding("passed", message, run)


def _counts(run: SuiteRun) -> dict[str, int]:
    return {"passed": 0, "failed": 0, "skipped": 0} | Counter(case.status for case in run.reported)


def _unexplained_exit(run: SuiteRun, comparison: Comparison | None) -> str | None:
    if comparison and (comparison.unlike_start or comparison.before.execution.failed_build):
        return unexplained_exit(run, None)
    return unexplained_exit(run, comparison)


def _explained(problem: str, comparison: Comparison | None) -> str:
    return comparison.explained(problem) if comparison else problem
