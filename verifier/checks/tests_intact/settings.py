"""Finds the changed settings of test runners, and what they seem to leave out. Only a run can show that for sure."""

import re
from collections.abc import Iterator

from verifier.analysis.syntax.model import Problem, Test, shorten
from verifier.analysis.syntax.parsed_tests import ParsedTests
from verifier.analysis.syntax.sources import Sources
from verifier.runners.base import Runner
from verifier.runners.names import as_case, cases_named
from verifier.runners.registry import RUNNERS, SETTINGS, SHARED_SETTINGS, runners_set_by
from verifier.suite.overlay import with_settings_of

# A value runs to the next option, or to the end of its line or list.
_VALUE = r"""(?P<value>(?:(?!["' ]--?\w)[^\n\[])*(?:\[[^\]]*)?)"""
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
            found = runner.forgery_in(after.text(path))
            if found and not runner.forgery_in(before.text(path)):
                yield Problem(f"`{shorten(found)}` in {path} hides failing tests", (path,))


def narrowings(before: Sources, after: Sources, settings: list[str]) -> list[Problem]:
    """Return the tests that a new setting excludes by name, or else a mild problem for each that may leave some out."""
    # A setting that has only moved to another file is not new.
    known = set(_ITEM.findall(" ".join(before.load(settings).values()).replace("\\", "")))
    excluded, suspected = [], []
    for path in settings:
        text = after.text(path).replace("\\", "")
        for runner in runners_set_by(path):
            exclusions = _new_settings(runner.exclusions, text, known)
            for match in exclusions:
                for test in _tests_named(before, runner, match):
                    message = f"{test.label} is now switched off by `{shorten(match[0])}` in {path}"
                    excluded.append(Problem(message, (test.path, *test.names), is_disabled=True))
            for match in exclusions or _new_settings(runner.inclusions, text, known):
                suspected.append(
                    Problem(f"`{shorten(match[0])}` in {path} may leave out tests", (path,), serious=False)
                )
    return excluded or suspected


def _new_settings(words: str, text: str, known: set[str]) -> list[re.Match[str]]:
    matches = re.finditer(f"(?P<key>{words}){_VALUE}", text)
    return [match for match in matches if not known.issuperset(_ITEM.findall(match[0]))]


def _tests_named(sources: Sources, runner: Runner, exclusion: re.Match[str]) -> list[Test]:
    items = set(_ITEM.findall(exclusion["value"])) - _SYNTAX
    # An expression such as `not slow` holds words of names and marks. Any other setting holds paths or ids.
    is_expression = exclusion["key"].endswith("not")
    found = []
    for test in ParsedTests(sources).tests(path for path in sources.test_paths if re.search(runner.source_files, path)):
        words = {*re.split(r"[\W_]+", test.names[-1]), *test.marks}
        has_word = is_expression and not words.isdisjoint(items)
        if test.runs and (has_word or any(cases_named(item, [as_case(test)]) for item in items)):
            found.append(test)
    return found
