"""Reads the tests of one snapshot, in whichever language."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

from verifier.analysis.syntax.go import GoFile
from verifier.analysis.syntax.java import JavaFile
from verifier.analysis.syntax.javascript import JavaScriptFile
from verifier.analysis.syntax.layout import is_vendored
from verifier.analysis.syntax.model import Skip, Test
from verifier.analysis.syntax.python import PythonFile
from verifier.analysis.syntax.rust import RustFile
from verifier.analysis.syntax.selection import rules_of
from verifier.analysis.syntax.selection.rule import ExclusionRule
from verifier.analysis.syntax.sources import Sources
from verifier.analysis.syntax.testfile import TestFile
from verifier.analysis.syntax.tree import language_of

_READERS: dict[str | None, type[TestFile]] = {
    "python": PythonFile,
    "javascript": JavaScriptFile,
    "go": GoFile,
    "rust": RustFile,
    "java": JavaFile,
}


class ParsedTests:
    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self._opened: dict[str, TestFile] = {}

    def files(self, paths: Iterable[str]) -> dict[str, TestFile]:
        """Open those of the paths that exist and may hold tests."""
        present = self.sources.load(filter(may_hold_tests, paths))
        for path in present.keys() - self._opened.keys():
            self._opened[path] = _READERS[language_of(path)](path, self.sources, self._opened)
        return {path: self._opened[path] for path in present}

    def written_in(self, paths: Iterable[str]) -> list[Test]:
        """Return the tests in these files, whatever the runner's settings say."""
        return [test for file in self.files(paths).values() for test in _tests_of(file)]

    def tests(self, paths: Iterable[str]) -> list[Test]:
        """Return the tests in these files. A setting that leaves one out counts as a skip."""
        found: list[Test] = []
        for path, file in self.files(paths).items():
            try:
                tests = _tests_of(file)
            except RecursionError:
                self.sources.read_errors[path] = f"{path} was not read: its code is nested too deeply"
                continue
            rules = [rule for rule in self.rules if rule.covers(path)] if tests else []
            for test in tests:
                test.body.skips += [Skip(rule.cause, "configuration") for rule in rules if rule.drops(test)]
            found += tests
        return found

    @cached_property
    def rules(self) -> list[ExclusionRule]:
        return list(rules_of(self.sources))


def _tests_of(file: TestFile) -> list[Test]:
    """Return a file's tests. Reading them is slow, and several checks want them, at a try and again at the hand-in."""
    tests = file.sources.shared((_tests_of, file.path), lambda: list(file.tests()))
    # A caller may add skips.
    return [replace(test, body=replace(test.body, skips=list(test.body.skips))) for test in tests]


def may_hold_tests(path: str) -> bool:
    reader = _READERS.get(language_of(path))
    return reader is not None and reader.holds_tests(path) and not is_vendored(path)
