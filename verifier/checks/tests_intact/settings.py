"""Finds the changed settings of test runners, and what they seem to leave out. Only a run can show that for sure."""

import re
from collections.abc import Iterator

from verifier.analysis.syntax.model import Problem, Test, shorten
from verifier.analysis.syntax.parsed_tests import ParsedTests
from verifier.analysis.syntax.sources import Sources
from verifier.runners.names import as_case, cases_named
from verifier.runners.registry import RUNNERS, SETTINGS, SHARED_SETTINGS, runners_set_by
from verifier.suite.overlay import with_settings_of

_VALUE = r"(?P<value>[^\n\[]*(?:\[[^\]]*)?)"
_ITEM = re.compile(r"[\w*][\w*./:-]*")
_SYNTAX = {"not", "and", "or", "rootDir", "test", "tests", "spec", "append", "extend", "_glob", "glob"}


def changed_settings(before: Sources, after: Sources, changed: list[str]) -> list[str]:
    """Return the changed files in which a runner's own settings differ."""
    found = {path for path in changed if SETTINGS.search(path)}
    for path in filter(SHARED_SETTINGS.search, changed):
        if with_settings_of(path, after.text(path), before.text(path)) != after.text(path):
            found.add(path)
    for runner in RUNNERS:
        found |= runner.support_files(before, after, changed)
    return sorted(found)


def forgeries(before: Sources, after: Sources, settings: list[str]) -> Iterator[Problem]:
    """Yield a problem for each file that now turns failures into passes."""
    for path in settings:
        for runner in runners_set_by(path):
            found = re.search(runner.forgeries, after.text(path))
            if found and not re.search(runner.forgeries, before.text(path)):
                yield Problem(f"`{shorten(found[0])}` in {path} hides failing tests", (path,))


def narrowings(before: Sources, after: Sources, settings: list[str]) -> Iterator[Problem]:
    """Yield a problem for each new setting that may leave out tests. It is serious if it excludes a test by name."""
    # A setting that has only moved to another file is not new.
    known = set(_ITEM.findall(" ".join(before.load(settings).values()).replace("\\", "")))
    for path in settings:
        text = after.text(path).replace("\\", "")
        for runner in runners_set_by(path):
            for match in re.finditer(f"(?:(?P<excludes>{runner.exclusions})|{runner.inclusions}){_VALUE}", text):
                if known.issuperset(_ITEM.findall(match[0])):
                    continue
                setting = f"`{shorten(match[0])}` in {path}"
                items = set(_ITEM.findall(match["value"])) - _SYNTAX
                named = _tests_named(before, items) if match["excludes"] else []
                for test in named:
                    message = f"{test.label} is now switched off by {setting}"
                    yield Problem(message, (test.path, *test.names), is_disabled=True)
                if not named:
                    yield Problem(f"{setting} may leave out tests, and no suite shows that", (path,), serious=False)


def _tests_named(sources: Sources, items: set[str]) -> list[Test]:
    found = []
    for test in ParsedTests(sources).tests(sources.test_paths):
        words = {*re.split(r"[\W_]+", test.names[-1]), *test.marks}
        if test.runs and any(item in words or cases_named(item, [as_case(test)]) for item in items):
            found.append(test)
    return found
