"""Compares the tests of two snapshots and lists the ones that were weakened."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import PurePosixPath

from verifier.analysis.syntax.comparison import compare_tests
from verifier.analysis.syntax.layout import is_code, is_expected_output, is_test_path, is_vendored, named_as_test
from verifier.analysis.syntax.model import Problem, Test
from verifier.analysis.syntax.parsed_tests import ParsedTests, may_hold_tests
from verifier.analysis.syntax.sources import Sources
from verifier.analysis.syntax.tree import canonical, language_of

_LITERAL = re.compile(r"\w+")
_CHECKING = re.compile(r"\b(?:assert|expect|raises|throws|should|verify|require\.)\w*", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Audit:
    problems: list[Problem]
    unread: list[str]
    """Each entry says what could not be read, and why."""
    compared: int
    relabelled: set[str]
    """These files have an old test that is new to them or has other marks, so a runner may no longer select it."""


def audit(before: Sources, after: Sources, changed: list[str], is_protected: Callable[[str], bool]) -> Audit:
    old, new = ParsedTests(before), ParsedTests(after)
    affected = {*changed, *_dependants(old, new, changed), *_affected_by_new_rules(old, new)}
    old_tests, new_tests = old.tests(filter(is_protected, affected)), new.tests(affected)
    read_errors = before.read_errors | after.read_errors
    old_tests = [test for test in old_tests if test.path not in read_errors]
    problems = list(compare_tests(old_tests, new_tests))
    if any(problem.serious for problem in problems):
        subjects = {problem.subject for problem in problems if problem.serious}
        doubtful = _doubtful(old, new, changed, [test for test in old_tests if (test.path, *test.names) in subjects])
        for index, problem in enumerate(problems):
            if problem.subject in doubtful and not problem.is_disabled:
                problems[index] = replace(problem, certain=False)
    touched = [path for path in changed if is_protected(path) and path in before.paths and not is_vendored(path)]
    problems += [
        Problem(f"the expected output in {path} changed", (path,), serious=False)
        for path in touched
        if is_expected_output(path)
    ]
    unread = [*read_errors.values(), *_unread(old, new, touched)]
    return Audit(problems, unread, len(old_tests), _relabelled(old_tests, new_tests))


def _relabelled(old_tests: list[Test], new_tests: list[Test]) -> set[str]:
    names = {test.names[-1] for test in old_tests}
    labels = {(test.path, test.names, test.marks) for test in old_tests}
    moved = (test for test in new_tests if (test.path, test.names, test.marks) not in labels)
    return {test.path for test in moved if test.names[-1] in names}


def _doubtful(old: ParsedTests, new: ParsedTests, changed: list[str], tests: list[Test]) -> set[tuple[str, ...]]:
    """Return the tests that may have moved (to a decorator, a fixture or another form) or lost their feature."""
    gained = [
        path
        for path in filter(may_hold_tests, changed)
        if _checks_outside_tests(new, path) - _checks_outside_tests(old, path)
    ]
    is_shared = any(not named_as_test(path) for path in gained)
    code = [path for path in changed if is_code(path) and not is_test_path(path)]
    deleted = _defined_names(old, code) - _defined_names(new, code)
    rewritten = _in_rewritten_tests(old, new, changed)
    remaining = {(test.path, test.names) for test in new.tests({test.path for test in tests})}
    code_of = cache(lambda path: " ".join(canonical(file.root) for file in new.files([path]).values()))

    def may_have_moved(test: Test) -> bool:
        values = set(_LITERAL.findall(" ".join(test.body.all_facts - test.body.calls)))
        has_moved = is_shared or test.path in gained or (bool(values) and values <= rewritten)
        return has_moved and not _was_only_renamed(test, remaining, code_of(test.path))

    return {
        (test.path, *test.names)
        for test in tests
        if may_have_moved(test) or not deleted.isdisjoint(call[:-2] for call in test.body.calls)
    }


def _in_rewritten_tests(old: ParsedTests, new: ParsedTests, changed: list[str]) -> set[str]:
    """Return the words and numbers of new or edited tests that run, of the tables around them and of new test data."""
    known = {test.code for test in old.tests(changed)}
    found: set[str] = set()
    for path, file in new.files(filter(may_hold_tests, changed)).items():
        tests = new.tests([path])
        live = {test for test in tests if test.code not in known and test.runs and test.body.assertions}
        if live:
            # What an edited test had before is not taken over from another.
            edited = {test.names for test in live}
            others = [*(set(tests) - live), *(test for test in old.tests([path]) if test.names in edited)]
            left_out = _matches_in(others, _LITERAL)
            found.update(Counter(_LITERAL.findall(canonical(file.root))) - left_out)
    for path in changed:
        if is_test_path(path) and not is_code(path):
            rows = set(new.sources.text(path).split("\n")) - set(old.sources.text(path).split("\n"))
            found.update(word.lstrip("0") or "0" for word in _LITERAL.findall(" ".join(rows)))
    return found


def _was_only_renamed(test: Test, remaining: set[tuple[str, tuple[str, ...]]], file_code: str) -> bool:
    """Tell whether the test's code is still in its file, under a name that the runner does not collect.

    Its assertions would otherwise look like those of a new fixture.
    """
    if not file_code or (test.path, test.names) in remaining:
        return False
    code_after_name = test.code.partition(test.names[-1])[2]
    return (code_after_name or test.code) in file_code


def _checks_outside_tests(suite: ParsedTests, path: str) -> Counter[str]:
    file = suite.files([path]).get(path)
    if not file:
        return Counter()
    inside = _matches_in(suite.tests([path]), _CHECKING)
    return Counter(_CHECKING.findall(canonical(file.root))) - inside


def _matches_in(tests: list[Test], pattern: re.Pattern[str]) -> Counter[str]:
    matches: Counter[str] = Counter()
    for test in tests:
        matches.update(pattern.findall(test.code))
    return matches


def _defined_names(suite: ParsedTests, paths: list[str]) -> set[str]:
    """Return the names that these files define."""
    definition = re.compile(
        r"\b(?:def|class|function|const|fn|struct|type|func(?: \(.*?\))?|public.*?) (\w+) ?[(:={<\[]"
    )
    return {name for source in suite.sources.load(paths).values() for name in definition.findall(source)}


def _affected_by_new_rules(old: ParsedTests, new: ParsedTests) -> Iterator[str]:
    """Yield the files that a newly added test runner setting affects."""
    if rules := set(new.rules) - set(old.rules):
        yield from (path for path in new.sources.paths if any(rule.covers(path) for rule in rules))


def _dependants(old: ParsedTests, new: ParsedTests, changed: list[str]) -> Iterator[str]:
    """Yield the files whose tests depend on a changed file."""
    before, after = old.files(changed), new.files(changed)
    for path in before.keys() | after.keys():
        was, now = before.get(path), after.get(path)
        names = _definitions(old, path) ^ _definitions(new, path)
        if was and (words := _with_callers({name for name, _ in names}, _definitions(old, path))):
            for test_path, source in old.sources.once(_tests_written_in, language_of(path)).items():
                if any(word in source for word in words) and was.open(test_path).sees(PurePosixPath(path)):
                    yield test_path
        old_switches = was.test_switches() if was else None
        new_switches = now.test_switches() if now else None
        if old_switches != new_switches:
            yield from (was or after[path]).switched_files()


def _tests_written_in(sources: Sources, language: str | None) -> dict[str, str]:
    return sources.load(path for path in sources.test_paths if language_of(path) == language)


def _definitions(suite: ParsedTests, path: str) -> set[tuple[str, str]]:
    """Return (name, code) for each function in a file that other tests could use."""
    file = suite.files([path]).get(path)
    if not file or not is_test_path(path):
        return set()
    definitions: set[tuple[str, str]] = set()
    for name, nodes in file.helpers.items():
        if not re.match("[Tt]est", name):
            definitions.update((name, canonical(node)) for node in nodes)
    return definitions


def _with_callers(names: set[str], definitions: set[tuple[str, str]]) -> set[str]:
    while more := {name for name, code in definitions if names.intersection(code.split())} - names:
        names = names | more
    return names


def _unread(old: ParsedTests, new: ParsedTests, touched: list[str]) -> Iterator[str]:
    for path in touched:
        if is_code(path) and is_test_path(path) and not language_of(path):
            what = "changed" if path in new.sources.paths else "was removed or moved"
            yield f"{path} {what}, and this check cannot read tests in that language ({PurePosixPath(path).suffix})"
        elif is_test_path(path) and _is_broken(new, path) and not _is_broken(old, path):
            yield f"{path} no longer parses, so its tests may be misread"


def _is_broken(suite: ParsedTests, path: str) -> bool:
    return any(file.root.has_error for file in suite.files([path]).values())
