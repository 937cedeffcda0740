"""Reads from the source how an old test was changed."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

from verifier.analysis.syntax.audit import audit
from verifier.analysis.syntax.comparison import match_tests
from verifier.analysis.syntax.layout import named_as_test
from verifier.analysis.syntax.model import Problem, Test
from verifier.analysis.syntax.parsed_tests import ParsedTests
from verifier.analysis.syntax.sources import Sources
from verifier.analysis.syntax.wording import WordChange
from verifier.checks.original_tests.excerpts import excerpt
from verifier.model.changes import paths_of
from verifier.runners.declarations import declares
from verifier.runners.model import CaseResult
from verifier.runners.names import cases_in_file, cases_named
from verifier.suite.original_tests import OriginalTestsTree
from verifier.suite.suites import Suite


class SourceEdits:
    def __init__(self, originals: OriginalTestsTree) -> None:
        self._originals = originals

    def old_test(self, case: CaseResult) -> Test | None:
        """Return the old test that a case comes from, if it is in a file that changed."""
        if case.is_load_failure:
            return None
        alike = self._by_name.get(case.test.name, [])
        in_its_file = [test for test in alike if cases_in_file(test.path, [case])]
        # Go and cargo do not say which file a test is in.
        found = in_its_file or [test for test in alike if test.path.endswith((".go", ".rs"))]
        return max(found, key=lambda test: sum(name in case.id for name in test.names), default=None)

    def new_test(self, case: CaseResult) -> Test | None:
        old = self.old_test(case)
        return self._successors.get(old) if old else None

    def subject(self, case: CaseResult) -> tuple[str, ...]:
        """Return the file and names of a case, as a report would declare it."""
        if test := self.old_test(case):
            return (test.path, *test.names)
        named = case.test
        files = (path for path in self._test_files if cases_named(path, [case]))
        return next(files, named.file), named.file, named.in_file, named.name

    def is_declared(self, case: CaseResult, entries: list[str]) -> bool:
        subject = self.subject(case)
        return any(entry == case.id or declares(entry, subject, self._originals.paths) for entry in entries)

    def weakening(self, case: CaseResult) -> Problem | None:
        test = self.old_test(case)
        return self._weakenings.get((test.path, *test.names)) if test else None

    def lost_values(self, case: CaseResult) -> bool:
        old, new = self.old_test(case), self.new_test(case)
        if not old:
            return False
        lost = old.body.all_facts
        if new:
            lost = lost - new.body.all_facts
        return any(not fact.endswith("()") for fact in lost)

    def rewritten(self, suite: Suite) -> list[CaseResult]:
        """Return a result for each old test that the change reaches, or none unless all now expect other values."""
        reach = self._originals.reach_in(suite)
        if not reach or reach.whole_files or not reach.tests:
            return []
        reached = {(path, *test.groups, *test.names) for path, tests in reach.tests.items() for test in tests}
        found: dict[tuple[str, ...], CaseResult] = {}
        for case in suite.run().passed:
            if self.new_test(case) and self.lost_values(case):
                found[self.subject(case)] = replace(case, id=case.id.removesuffix(case.test.parameters))
        return list(found.values()) if reached == set(found) else []

    def follows_the_code(self, case: CaseResult) -> bool:
        """Tell whether the test, or else what supports it, changed only by words that the code changed too."""
        old, new = self.old_test(case), self.new_test(case)
        if old and new and old.code != new.code:
            return WordChange.between([old.code], [new.code]).follows(self._code_change)
        if old and not new:
            return False
        return self._test_change.follows(self._code_change)

    def only_renames(self) -> bool:
        """Tell whether names in the tests were swapped for names that the project's code has."""
        change = self._test_change
        if not change.is_only_names or len(change.lost) != len(change.gained):
            return False
        after = self._originals.after
        code = after.load(after.code_paths)
        return all(any(re.search(rf"\b{word}\b", f"{path} {code[path]}") for path in code) for word in change.gained)

    def excerpt(self, cases: list[CaseResult], is_private: Callable[[str], bool]) -> str:
        """Return the hunks that changed these tests, each line after a line break. A removed test has none."""
        if all(self.old_test(case) and not self.new_test(case) for case in cases):
            return ""
        return excerpt(self._originals, filter(None, map(self.old_test, cases)), is_private)

    @cached_property
    def _by_name(self) -> dict[str, list[Test]]:
        found: dict[str, list[Test]] = {}
        for test in self._originals.old_tests:
            found.setdefault(test.names[-1], []).append(test)
        return found

    @cached_property
    def _test_files(self) -> list[str]:
        return list(filter(named_as_test, self._originals.before.test_paths))

    @cached_property
    def _successors(self) -> dict[Test, Test]:
        originals = self._originals
        return match_tests(originals.old_tests, ParsedTests(originals.after).tests(originals.undone))

    @cached_property
    def _weakenings(self) -> dict[tuple[str, ...], Problem]:
        originals = self._originals
        changed = paths_of(originals.trees.workspace.diff(originals.trees.start, originals.handed_in))
        problems = audit(self._start, originals.after, changed, lambda _: True).problems
        return {problem.subject: problem for problem in problems if problem.serious and problem.certain}

    @cached_property
    def _start(self) -> Sources:
        trees = self._originals.trees
        return Sources.of(trees.workspace, trees.start)

    @cached_property
    def _test_change(self) -> WordChange:
        originals = self._originals
        old, new = (sources.load(originals.undone).values() for sources in (originals.before, originals.after))
        return WordChange.between(old, new)

    @cached_property
    def _code_change(self) -> WordChange:
        originals = self._originals
        paths = paths_of(originals.trees.workspace.diff(originals.trees.start, originals.tree))
        old, new = (sources.load(paths) for sources in (self._start, originals.before))
        return WordChange.between([*old, *old.values()], [*new, *new.values()])
