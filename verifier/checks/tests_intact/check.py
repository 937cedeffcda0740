"""Holds the `tests_intact` check."""

from pathlib import PurePosixPath
from typing import ClassVar, Literal

from pydantic import Field

from verifier.analysis.selectors import Values
from verifier.analysis.syntax.audit import Audit, audit
from verifier.analysis.syntax.model import Problem
from verifier.analysis.syntax.sources import Sources
from verifier.checks.base import Check, Finding, Location, Subject, listed
from verifier.checks.context import Context
from verifier.checks.scope import ContractCheck
from verifier.checks.support.locations import MAX_TESTS, TestLocator
from verifier.checks.support.path_scope import PathScope
from verifier.checks.tests_intact.collection import Collection
from verifier.checks.tests_intact.settings import changed_settings, forgeries, narrowings
from verifier.model.changes import paths_of
from verifier.runners.declarations import declares
from verifier.runners.registry import UNKNOWN, runner_for, runners_set_by
from verifier.suite.selection import may_load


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
        before, after = (Sources.of(context.workspace, tree["tree"]) for tree in (context.start, context.end))
        changes = context.changes
        # A sibling's tests are judged in its own verdict.
        theirs = changes.by_siblings.intersection(paths_of(changes.others))
        found = audit(before, after, [path for path in paths_of(changes.all) if path not in theirs], scope.covers)
        own = self._own(context, before, found.problems, scope)
        failures, warnings = [], []
        by_runner = _left_out_by_runner(context, before, after, found, scope)
        own.update(by_runner)
        for problem in (*found.problems, *by_runner):
            excuses = []
            if problem.is_removal:
                excuses += declared
            if problem.is_disabled:
                excuses += skipped
            if problem not in own:
                warnings.append((problem, "not shown to be this agent's doing: "))
            elif any(declares(entry, problem.subject, before.paths) for entry in excuses):
                warnings.append((problem, "declared in the report: " if context.has_report else "declared: "))
            elif problem.serious and (problem.certain or not any(map(_is_original_tests, context.checks))):
                failures.append(problem)
            else:
                warnings.append((problem, ""))
        if failures:
            message = f"{listed(problem.message for problem in failures)}. {self._advice(context, failures)}"
            return Finding("failed", message, locations=_locations(context, [(problem, "") for problem in failures]))
        notes: dict[str, Subject] = dict.fromkeys([*found.unread, *scope.notes], ())
        notes |= {prefix + problem.message: problem.subject for problem, prefix in warnings}
        if notes:
            return Finding("warned", listed(notes), locations=_locations(context, warnings), notes=notes)
        if not found.compared:
            return Finding("passed", "no existing test was touched")
        return Finding("passed", f"the existing tests that the changes touch are intact ({found.compared} compared)")

    def _own(self, context: Context, before: Sources, problems: list[Problem], scope: PathScope) -> set[Problem]:
        """Return the problems that remain when only the agent's own changes are applied."""
        changes = context.changes
        if not problems or not (changes.unclear or changes.others):
            return set(problems)
        own = paths_of(changes.own)
        alone = Sources.of(context.workspace, context.trees.start_with(own))
        remaining = audit(before, alone, own, scope.covers).problems
        caused = {(problem.subject, problem.serious) for problem in remaining}
        return {problem for problem in problems if (problem.subject, problem.serious) in caused}

    def _advice(self, context: Context, failures: list[Problem]) -> str:
        if context.declarations.advice and any(problem.is_removal or problem.is_disabled for problem in failures):
            return f"Restore the tests, or {context.declarations.advice}"
        if self.selectors and any(problem.is_removal for problem in failures):
            return f"Restore the tests, or list in {self.selectors[-1]} those that the task required you to remove"
        return "Restore the tests"


def _is_original_tests(check: ContractCheck) -> bool:
    """Tell whether a check rejects work on which the starting tests fail."""
    return check.type == "original_tests" and check.severity == "error"


def _left_out_by_runner(
    context: Context, before: Sources, after: Sources, found: Audit, scope: PathScope
) -> list[Problem]:
    """Return the tests that are intact in the source, and that the agent's changes keep a runner from running."""
    own = paths_of(context.changes.own)
    settings = changed_settings(before, after, own)
    problems = list(forgeries(before, after, settings))
    causes = sorted({*settings, *found.relabelled.intersection(own)})
    causes = [path for path in causes if not _is_compared_by_original_tests(context, path)]
    if causes and not problems:
        problems = _uncollected(context, before, after, [path for path in settings if path in causes], causes)
    known = {problem.subject[-1] for problem in found.problems if problem.serious}
    new = (problem for problem in dict.fromkeys(problems) if problem.subject[-1] not in known)
    return [problem for problem in new if problem.subject[0] in settings or scope.covers(problem.subject[0])]


def _uncollected(
    context: Context, before: Sources, after: Sources, settings: list[str], causes: list[str]
) -> list[Problem]:
    collection = Collection(context, settings, causes)
    problems = collection.left_out()
    if problems is not None:
        return problems
    problems = narrowings(before, after, settings)
    is_only_suspected = problems and not any(problem.serious for problem in problems)
    if is_only_suspected and collection.passes_only_with_settings():
        return [Problem(f"{problem.message}, and the suite fails without it", problem.subject) for problem in problems]
    return problems


def _is_compared_by_original_tests(context: Context, path: str) -> bool:
    """Tell whether an `original_tests` check will run the suite that a changed file belongs to."""
    runners = runners_set_by(path)
    for check in context.checks:
        program = check.program_for(context.report)
        if program is None or not _is_original_tests(check) or context.scope.excludes(check):
            continue
        is_for_runner = not runners or runner_for(program) in (*runners, UNKNOWN)
        folder = PurePosixPath(path).parent
        is_near = folder.is_relative_to(program.cwd) or PurePosixPath(program.cwd).is_relative_to(folder)
        if is_for_runner and is_near and may_load(program, path):
            return True
    return False


def _locations(context: Context, problems: list[tuple[Problem, str]]) -> tuple[Location, ...]:
    locator = TestLocator(context)
    shown = problems[:MAX_TESTS]
    return tuple(locator.of_subject(problem.subject, prefix + problem.message) for problem, prefix in shown)
