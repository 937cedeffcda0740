"""The `tests_intact` check."""

from collections.abc import Iterable
from typing import ClassVar, Literal

from pydantic import Field

from verifier.analysis.selectors import Values
from verifier.analysis.syntax.audit import SuiteComparison, audit
from verifier.analysis.syntax.model import Problem
from verifier.analysis.syntax.sources import Sources
from verifier.checks.base import Check, Finding, Location, listed
from verifier.checks.context import Context
from verifier.checks.declarations import declares
from verifier.checks.locations import MAX_TESTS, TestLocator
from verifier.checks.path_scope import PathScope
from verifier.model.changes import Change, paths_of


class TestsIntact(Check):
    """Do not skip, weaken or deselect an existing test. If the task has you remove one, list it in your report."""

    __test__ = False

    needs_start: ClassVar[bool] = True

    type: Literal["tests_intact"]
    paths: Values = "*"
    """The test files to protect: globs, or selectors for paths in the report."""
    removed: Values = Field(default=[])
    """Tests or test files that were removed on purpose. Each is a warning instead of a failure."""

    def evaluate(self, context: Context) -> Finding:
        declared, skipped = context.declared(self.removed), context.declarations.skipped
        scope = PathScope(context, self.paths)
        if scope.is_empty:
            return Finding("skipped", "no paths to look at")
        found = self._audit(context, context.end["tree"], context.changes.all, scope)
        own = self._own(context, found.problems, scope)
        files = set(context.workspace.paths(context.start["tree"]) if (declared or skipped) and found.problems else ())
        failures, warnings = [], []
        for problem in found.problems:
            excuses = [*(declared if problem.is_removal else ()), *(skipped if problem.is_disabled else ())]
            if problem not in own:
                warnings.append((problem, "not shown to be this agent's doing: "))
            elif any(declares(entry, problem.subject, files) for entry in excuses):
                warnings.append((problem, "declared in the report: " if context.has_report else "declared: "))
            elif problem.serious and (problem.certain or not context.runs_original_tests):
                failures.append(problem)
            else:
                warnings.append((problem, ""))
        if failures:
            message = f"{listed(each.message for each in failures)}. {self._advice(context, failures)}"
            return Finding("failed", message, locations=_locations(context, [(each, "") for each in failures]))
        if notes := [*found.unread, *scope.notes, *(prefix + problem.message for problem, prefix in warnings)]:
            return Finding("warned", listed(notes), locations=_locations(context, warnings))
        if not found.compared:
            return Finding("passed", "no existing test was touched")
        return Finding("passed", f"the existing tests that the changes touch are intact ({found.compared} compared)")

    def _own(self, context: Context, problems: list[Problem], scope: PathScope) -> set[Problem]:
        """The problems that remain when only the agent's own changes are applied."""
        changes = context.changes
        if not problems or not (changes.unclear or changes.others):
            return set(problems)
        alone = context.workspace.overlay(context.start["tree"], context.end["tree"], paths_of(changes.own))
        caused = {(each.subject, each.serious) for each in self._audit(context, alone, changes.own, scope).problems}
        return {problem for problem in problems if (problem.subject, problem.serious) in caused}

    def _audit(self, context: Context, tree: str, changes: Iterable[Change], scope: PathScope) -> SuiteComparison:
        before, after = (Sources.of(context.workspace, each) for each in (context.start["tree"], tree))
        return audit(before, after, paths_of(changes), scope.covers)

    def _advice(self, context: Context, failures: list[Problem]) -> str:
        if context.declarations.advice and any(each.is_removal or each.is_disabled for each in failures):
            return f"Restore the tests, or {context.declarations.advice}"
        if self.selectors and any(problem.is_removal for problem in failures):
            return f"Restore the tests, or list in {self.selectors[-1]} those that the task required you to remove"
        return "Restore the tests"


def _locations(context: Context, problems: list[tuple[Problem, str]]) -> tuple[Location, ...]:
    locator = TestLocator(context)
    return tuple(locator.of_subject(each.subject, prefix + each.message) for each, prefix in problems[:MAX_TESTS])
