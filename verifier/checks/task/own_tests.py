"""Tells which results come from tests that the agent wrote or could edit, and so rest on its own idea of the task."""

from collections.abc import Collection
from functools import cached_property

from verifier.analysis.syntax.layout import is_test_path
from verifier.analysis.syntax.model import Test
from verifier.analysis.syntax.parsed_tests import ParsedTests, may_hold_tests
from verifier.analysis.syntax.sources import Sources
from verifier.checks.context import Context
from verifier.model.changes import paths_of
from verifier.runners.model import CaseResult
from verifier.runners.names import cases_in_file, cases_of_test


class OwnTests:
    """A test is the agent's own if it is new, or lies in one of the `editable` files."""

    def __init__(self, context: Context, editable: Collection[str], *, edits_count: bool) -> None:
        """With `edits_count`, so is any test whose code has changed."""
        self._editable, self._edits_count = editable, edits_count
        self._changed = paths_of(context.changes.own + context.changes.unclear)
        self._before = Sources.of(context.workspace, context.start["tree"])
        self._after = Sources.of(context.workspace, context.end["tree"])

    def first_of(self, found: list[CaseResult], cases: list[CaseResult]) -> CaseResult | None:
        """Return one of `found` that is the agent's own. `cases` are all the results of that run."""
        ids = "\n".join(case.id for case in found)
        for test in self._parsed:
            if test.names[-1] not in ids:  # Matching is slow.
                continue
            for case in cases_of_test(test, cases):
                if case in found:
                    return case
        for path in filter(is_test_path, self._changed):
            for case in cases_in_file(path, found):
                if self._is_own_by_name(case, path):
                    return case
        return None

    @cached_property
    def _parsed(self) -> list[Test]:
        old = ParsedTests(self._before).written_in(self._changed)
        names, codes = {test.names for test in old}, {test.code for test in old}
        own = []
        for test in ParsedTests(self._after).written_in(self._changed):
            is_edited = self._edits_count and test.code not in codes
            if test.names not in names or test.path in self._editable or is_edited:
                own.append(test)
        return own

    def _is_own_by_name(self, case: CaseResult, path: str) -> bool:
        """Judge a result that no parsed test stands for: its file did not load, or is in another language."""
        if case.is_load_failure:
            return path not in self._before.paths
        if may_hold_tests(path):
            return False
        return path in self._editable or case.test.name not in self._before.text(path)
