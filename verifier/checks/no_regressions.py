"""The `no_regressions` check."""

from typing import ClassVar, Literal, Self

from pydantic import model_validator

from verifier.checks.base import Finding, listed
from verifier.checks.context import Context
from verifier.checks.copy_reliability import require_real_old_failures, require_reliable_copy
from verifier.checks.moved_tests import match_results
from verifier.checks.own_work import MAX_RERUNS, without_others
from verifier.checks.running import RUNS_IN_PLACE, SuiteCheck, cases_of, describe_cases, failure_text, finding, is_empty
from verifier.errors import CannotJudge
from verifier.execution.model import Execution, describe_exit


class NoRegressions(SuiteCheck):
    """Every test that passed when you started must still run and pass."""

    needs_start: ClassVar[bool] = True
    most_runs: ClassVar[int] = 4 + 2 * RUNS_IN_PLACE + MAX_RERUNS

    type: Literal["no_regressions"]

    @model_validator(mode="after")
    def _comparable(self) -> Self:
        self.require_results("`no_regressions`")
        return self

    def evaluate(self, context: Context) -> Finding:
        start, end = context.start["tree"], context.end["tree"]
        before = context.runner.run(self.program, start)
        in_place = None
        if start != end and cases_of(before, "failed") and cases_of(before, "passed"):
            # A test that fails on every copy hides a regression, so old failures are confirmed in the workspace.
            in_place = context.runner.run(self.program)
            outcome = self._compare(context, before, in_place)
            if outcome.status == "passed" and _failures(in_place) <= _failures(before):
                return outcome
        now = before if start == end else context.runner.run(self.program, end)
        outcome = self._compare(context, before, now)
        # Both runs were on copies, so copying explains a regression only if files were left out.
        if outcome.status != "failed" or now.approximate:
            require_reliable_copy(context, self.program, now)
        outcome = without_others(
            context, outcome, lambda tree: self._compare(context, before, context.runner.run(self.program, tree))
        )
        if in_place and outcome.status != "failed":
            require_real_old_failures(context, self.program, before, in_place, cases_of(in_place, "failed"))
        return outcome

    def _compare(self, context: Context, before: Execution, now: Execution) -> Finding:
        passed = cases_of(before, "passed")
        if not passed:
            if not before.cases and not now.cases and not is_empty(now):
                raise CannotJudge(f"no test results, before or now: {describe_exit(self.program, now)}")
            return finding("warned", "no test passed on the starting snapshot, so there is nothing to compare", before)
        if not now.cases:
            return finding("failed", f"{len(passed)} passed at the start; now {describe_exit(self.program, now)}", now)
        pairs = [(old, new) for old, new in match_results(context, before, now) if old.status == "passed"]
        problems = []
        if failing := [new for _, new in pairs if new and new.status == "failed"]:
            problems.append(f"passed at the start and fail now: {describe_cases(failing)}")
        if skipped := [new.id for _, new in pairs if new and new.status == "skipped"]:
            problems.append(f"passed at the start and are skipped now: {listed(skipped)}")
        if gone := [old.id for old, new in pairs if new is None]:
            problems.append(f"passed at the start and no longer run: {listed(gone)}")
            if unloaded := [case for case in cases_of(now, "failed") if case.is_load_failure]:
                problems.append(f"not loaded: {describe_cases(unloaded)}")
        if problems:
            return finding("failed", "; ".join(problems), now)
        moved = sum(new is not None and new.id != old.id for old, new in pairs)
        message = f"all {len(passed)} that passed at the start still pass" + (f" ({moved} moved)" if moved else "")
        return finding("passed", message, now)


def _failures(run: Execution) -> set[tuple[str, str]]:
    return {(case.id, failure_text(case)) for case in cases_of(run, "failed")}
