"""Finds the tests that a runner no longer runs, by running the starting tests and settings on the new code."""

from collections.abc import Iterator
from functools import cached_property

from verifier.analysis.syntax.model import Problem
from verifier.checks.context import Context
from verifier.checks.support.locations import TestLocator
from verifier.errors import CannotJudge
from verifier.model.changes import paths_of
from verifier.runners.base import has_load_failure
from verifier.runners.model import CaseResult
from verifier.runners.names import cases_behind, cases_in_file
from verifier.suite.comparison import Comparison
from verifier.suite.likely_first import StoppedEarly
from verifier.suite.original_tests import OriginalTestsTree
from verifier.suite.selection import may_load
from verifier.suite.suites import Suite
from verifier.suite.trees import WORKSPACE

MAX_FILES_LOCATED = 100


class Collection:
    """`settings` are the runners' files that the agent changed, and `causes` are those and the relabelled tests."""

    def __init__(self, context: Context, settings: list[str], causes: list[str]) -> None:
        self._context, self._settings, self._causes = context, settings, causes
        self._suites = [
            suite for suite in context.reached_suites if any(may_load(suite.program, path) for path in causes)
        ]
        self._tree = context.trees.handed_in
        if context.changes.others or context.changes.unclear:
            self._tree = context.trees.start_with(paths_of(context.changes.own))
        self._locator = TestLocator(context)
        self._files: dict[str, str] = {}

    def left_out(self) -> list[Problem] | None:
        """Return the tests that the changes keep from running, or None if no suite can show that."""
        if not self._suites or not all(suite.can_collect for suite in self._suites):
            return None
        problems = []
        for suite in self._suites:
            try:
                found = self._left_out_by(suite)
            except (CannotJudge, StoppedEarly):
                return None
            for case, fate in found:
                message = f"{case.id} {fate}, after the changes to {', '.join(self._causes)}"
                problems.append(Problem(message, (self._file_of(case, suite), case.test.name), is_disabled=True))
        return problems

    def passes_only_with_settings(self) -> bool:
        """Tell whether some suite fails with the starting settings, on the old tests and on the new, and passes now."""
        originals = self._originals
        with_old_settings = self._context.workspace.overlay(self._tree, originals.tree, self._settings)
        for suite in self._suites:
            try:
                fails_before = not suite.run(with_old_settings).succeeded and not suite.run(originals.tree).succeeded
                if fails_before and suite.run(self._tree).succeeded:
                    return True
            except (CannotJudge, StoppedEarly):
                continue
        return False

    @cached_property
    def _originals(self) -> OriginalTestsTree:
        return OriginalTestsTree(self._context.trees, self._tree)

    def _left_out_by(self, suite: Suite) -> list[tuple[CaseResult, str]]:
        before = suite.run(self._originals.tree, collect=True)
        if not before.cases:
            raise CannotJudge("the starting tests give no results")
        # The verdict needs the run in the workspace anyway. A difference is confirmed on a copy, as `before` is one.
        is_handed_in = self._tree == self._context.trees.handed_in
        if is_handed_in and not any(self._switched_off(suite.compare(before, suite.run(WORKSPACE, collect=True)))):
            return []
        return list(self._switched_off(suite.compare(before, suite.run(self._tree, collect=True))))

    def _switched_off(self, comparison: Comparison) -> Iterator[tuple[CaseResult, str]]:
        now = comparison.after
        # A suite that breaks loses tests too, and its own check says why.
        if not (now.cases or now.is_empty) or has_load_failure(comparison.new_failures):
            return
        yield from ((case, "is no longer collected") for case in self._uncollected(comparison))
        for old, new in comparison.pairs:
            if new and new.status == "skipped" and old.status != "skipped":
                yield old, "is now skipped"
        if now.exit_status == 0 and comparison.before.exit_status != 0:
            yield from ((case, "no longer fails the run") for case in now.failed)

    def _uncollected(self, comparison: Comparison) -> Iterator[CaseResult]:
        """Yield the missing tests that are still in the source. Those that were deleted are found by reading."""
        still_written = set(comparison.left_out)
        # A function that has new cases has had its parameters changed.
        renewed = {case.test.function for case in comparison.added}
        for case in comparison.missing:
            test = case.test
            if case in still_written:
                yield case
            elif not self._settings or case.status == "skipped" or test.function in renewed or self._is_edited(case):
                continue
            elif not (case.is_load_failure and cases_behind(case, comparison.after.cases)):
                yield case

    def _is_edited(self, case: CaseResult) -> bool:
        """Tell whether a test may be in a file that the agent changed."""
        for path, text in self._edited_tests.items():
            if cases_in_file(path, [case]) or (case.test.name and case.test.name in text):
                return True
        return False

    @cached_property
    def _edited_tests(self) -> dict[str, str]:
        return self._originals.before.load(set(self._originals.undone).difference(self._settings))

    def _file_of(self, case: CaseResult, suite: Suite) -> str:
        named = case.test.file
        if named not in self._files and len(self._files) < MAX_FILES_LOCATED:
            self._files[named] = self._locator.file_of(case, suite.program.cwd) or named
        return self._files.get(named, named)
