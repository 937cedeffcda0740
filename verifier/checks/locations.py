"""Where in the workspace a test is."""

import re
from collections.abc import Iterable

from verifier.analysis.sightings import line_at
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
        """A test that is gone has the line where it was."""
        path, *names = subject
        line = None
        if names:
            line = _line_of(names[-1], self._now.text(path)) or _line_of(names[-1], self._then.text(path))
        return Location(path, min(line or 1, self._now.text(path).count("\n") or 1), message)

    def of_cases(self, cases: Iterable[CaseResult], folder: str) -> tuple[Location, ...]:
        """`folder` is where their runner ran. Runners do not say where a test is, so it is looked for by name."""
        prefix = "" if folder == "." else f"{folder.strip('/')}/"
        paths = [path for path in self._now.test_paths if path.startswith(prefix) and named_as_test(path)]
        found = (self._of_case(case, paths, prefix) for case in list(cases)[:MAX_TESTS])
        return tuple(filter(None, found))

    def _of_case(self, case: CaseResult, paths: list[str], prefix: str) -> Location | None:
        message = f"{case.id} fails: {case.message}".removesuffix(": ")
        name = case.title or re.split(r"[\[(/]", re.split("::| > ", case.id)[-1])[0]
        named = [path for path in paths if cases_named(path.removeprefix(prefix), [case])]
        for path, text in self._now.load(named or paths[:MAX_FILES_SEARCHED]).items():
            if line := _line_of(name, text):
                return Location(path, line, message)
        return Location(named[0], 1, message) if named else None


def _line_of(name: str, text: str) -> int | None:
    found = re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text) if name else None
    return line_at(text, found.start()) if found else None
