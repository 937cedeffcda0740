"""Finds where in the workspace a test is."""

import re
from collections.abc import Iterable
from functools import cached_property

from verifier.analysis.source_findings import line_at
from verifier.analysis.syntax.layout import named_as_test
from verifier.analysis.syntax.sources import Sources
from verifier.checks.base import Location
from verifier.checks.context import Context
from verifier.runners.model import CaseResult
from verifier.runners.names import cases_named

MAX_TESTS = 30
MAX_FILES_SEARCHED = 500


class TestLocator:
    __test__ = False

    def __init__(self, context: Context) -> None:
        self._now = Sources.of(context.workspace, context.end["tree"])
        self._then = Sources.of(context.workspace, context.start["tree"])

    def of_subject(self, subject: tuple[str, ...], message: str) -> Location:
        """Locate a test by its file and names. One that is gone has the line where it was."""
        path, *names = subject
        line = None
        if names:
            line = _line_of(names[-1], self._now.text(path)) or _line_of(names[-1], self._then.text(path))
        return Location(path, min(line or 1, self._now.text(path).count("\n") or 1), message)

    def of_cases(self, cases: Iterable[CaseResult], folder: str) -> tuple[Location, ...]:
        """Locate failing cases. `folder` is where their runner ran."""
        locations = []
        for case in list(cases)[:MAX_TESTS]:
            if place := self._find(case, folder):
                locations.append(Location(*place, f"{case.id} fails: {case.message}".removesuffix(": ")))
        return tuple(locations)

    def file_of(self, case: CaseResult, folder: str) -> str | None:
        place = self._find(case, folder)
        return place[0] if place else None

    def _find(self, case: CaseResult, folder: str) -> tuple[str, int] | None:
        """Return the file and line of a case. Runners do not say where a test is, so it is looked for by name."""
        prefix = "" if folder == "." else f"{folder.strip('/')}/"
        paths = [path for path in self._test_files if path.startswith(prefix)]
        named = [path for path in paths if cases_named(path.removeprefix(prefix), [case])]
        for path, text in self._now.load(named or paths[:MAX_FILES_SEARCHED]).items():
            if line := _line_of(case.test.name, text):
                return path, line
        return (named[0], 1) if named else None

    @cached_property
    def _test_files(self) -> list[str]:
        return list(filter(named_as_test, self._now.test_paths))


def _line_of(name: str, text: str) -> int | None:
    if name and (found := re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text)):
        return line_at(text, found.start())
    return None
