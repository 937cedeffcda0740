"""Finds the results of the tests that a task names."""

from collections.abc import Sequence
from pathlib import Path

from verifier.analysis.syntax.model import Test
from verifier.analysis.syntax.parsed_tests import ParsedTests
from verifier.analysis.syntax.sources import Sources
from verifier.runners.model import CaseResult, TestId
from verifier.runners.names import as_case, cases_in_file, cases_named, cases_of_test
from verifier.suite.trees import Trees


class NamedTests:
    """A name may be an absolute path under one of `roots`."""

    def __init__(self, trees: Trees, roots: Sequence[Path]) -> None:
        self._trees, self._roots = trees, roots

    def results(self, name: str, cases: list[CaseResult], tree: str) -> list[CaseResult]:
        """Return those of `cases`, the results of a run of `tree`, that a name means."""
        for root in self._roots:
            name = name.removeprefix(f"{root}/")
        if found := cases_named(name, cases):
            return found
        # Go and cargo do not say which file a test is in, and a runner in a subfolder names files from there.
        named = TestId.parse(name.removeprefix("./"))
        folder = f"{named.file.rstrip('/')}/"
        files = [path for path in self._trees.workspace.paths(tree) if f"{path}/".startswith(folder)]
        for test in self._tests_in(tree, files):
            if not named.in_file or cases_named(named.in_file, [as_case(test)]):
                found += cases_of_test(test, cases)
        return list(dict.fromkeys(found))

    def red_results(self, name: str, cases: list[CaseResult]) -> list[CaseResult]:
        """Return the results of a test that must fail.

        A new test file that imports what is yet to be written fails to load, which counts as failing.
        """
        handed_in = self._trees.handed_in
        if found := [case for case in self.results(name, cases, handed_in) if not case.is_load_failure]:
            return found
        added = [change.path for change in self._trees.changes.own if change.kind == "added"]
        files = {test.path for test in self._tests_in(handed_in, added) if cases_named(name, [as_case(test)])}
        unloaded = [case for case in cases if case.is_load_failure and "SyntaxError" not in case.message]
        return [case for file in files for case in cases_in_file(file, unloaded)]

    def red_failures(self, names: Sequence[str], cases: list[CaseResult]) -> list[CaseResult]:
        """Return the failures that a task asks for with these names."""
        return [case for name in names for case in self.red_results(name, cases) if case.status == "failed"]

    def _tests_in(self, tree: str, paths: list[str]) -> list[Test]:
        return ParsedTests(Sources.of(self._trees.workspace, tree)).written_in(paths)
