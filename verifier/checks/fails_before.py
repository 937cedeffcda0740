"""The `fails_before` check."""

from dataclasses import replace
from typing import ClassVar, Literal, Self

from pydantic import model_validator

from verifier.checks.base import Finding, listed
from verifier.checks.context import Context
from verifier.checks.copy_reliability import require_reliable_copy
from verifier.checks.own_work import MAX_RERUNS, without_others
from verifier.checks.running import RUNS_IN_PLACE, SuiteCheck, cases_of, describe_cases, finding, ids_of
from verifier.errors import CannotJudge
from verifier.execution.model import Execution, describe_exit
from verifier.model.changes import paths_of
from verifier.suite.overlay import overlay_tests


class FailsBefore(SuiteCheck):
    """A test that passes now must fail on the code as it was when you started."""

    needs_start: ClassVar[bool] = True
    most_runs: ClassVar[int] = 4 + RUNS_IN_PLACE + 2 * MAX_RERUNS

    type: Literal["fails_before"]

    @model_validator(mode="after")
    def _comparable(self) -> Self:
        self.require_results("`fails_before`")
        return self

    def evaluate(self, context: Context) -> Finding:
        start, end = context.start["tree"], context.end["tree"]
        now = context.runner.run(self.program, end)
        outcome = self._judge(context, start, end, now)
        if outcome.status == "failed":
            require_reliable_copy(context, self.program, now)
            return without_others(
                context, outcome, lambda tree: self._judge(context, start, tree, context.runner.run(self.program, tree))
            )
        theirs = paths_of(context.changes.others)
        if theirs and self._judge(context, context.workspace.overlay(start, end, theirs), end, now).status == "failed":
            note = f"But it passes with only the changes of others ({listed(theirs, ', ')})"
            return replace(outcome, status="warned", message=f"{outcome.message}. {note}")
        return outcome

    def _judge(self, context: Context, old_code: str, tree: str, now: Execution) -> Finding:
        passing = ids_of(now, "passed")
        if not passing:
            why = describe_cases(cases_of(now, "failed")) or describe_exit(self.program, now)
            return finding("failed", f"no test passes now: {why}", now)
        old = overlay_tests(context.workspace, old_code, tree)
        if old == tree:
            return finding("failed", "nothing but tests changed, so no test can fail before and pass now", now)
        before = context.runner.run(self.program, old)
        fixed = ids_of(before, "failed") - ids_of(now, "failed")
        if proofs := [case for case in cases_of(before, "failed") if fixed[case.id] and passing[case.id]]:
            return finding("passed", f"fails on the starting code and passes now: {describe_cases(proofs)}", before)
        unrun = list(passing - ids_of(before, "passed") - ids_of(before, "skipped"))
        if not unrun:
            return finding("failed", f"none of the {passing.total()} that pass now fails on the starting code", before)
        unloaded = [case for case in cases_of(before, "failed") if case.is_load_failure and fixed[case.id]]
        if not unloaded and (before.cases or not before.exit_status):
            raise CannotJudge(
                f"no test fails on the starting code, and these cannot be laid over it: {listed(unrun)}."
                " A test in a test file can"
            )
        return finding(
            "warned",
            f"passes now, and does not load or build on the starting code, which proves less than a failed assertion:"
            f" {listed(unrun)}. {describe_cases(unloaded) or describe_exit(self.program, before)}",
            before,
        )
