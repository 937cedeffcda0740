"""Compares the tests of two snapshots and lists the ones that were weakened."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from verifier.analysis.syntax.comparison import compare_tests
from verifier.analysis.syntax.layout import is_code, is_expected_output, is_test_path, is_vendored
from verifier.analysis.syntax.model import Problem
from verifier.analysis.syntax.sources import Sources
from verifier.analysis.syntax.suite import Suite
from verifier.analysis.syntax.tree import canonical, language_of


@dataclass(frozen=True, slots=True)
class SuiteComparison:
    problems: list[Problem]
    unread: list[str]
    """What could not be read, and why."""
    compared: int


def audit(before: Sources, after: Sources, changed: list[str], is_protected: Callable[[str], bool]) -> SuiteComparison:
    old, new = Suite(before), Suite(after)
    affected = {*changed, *_dependants(old, new, changed), *_affected_by_new_rules(old, new)}
    old_tests, new_tests = old.tests(filter(is_protected, affected)), new.tests(affected)
    read_errors = before.read_errors | after.read_errors
    old_tests = [test for test in old_tests if test.path not in read_errors]
    problems = list(compare_tests(old_tests, new_tests))
    touched = [path for path in changed if is_protected(path) and path in before.paths and not is_vendored(path)]
    problems += [
        Problem(f"the expected output in {path} changed", (path,), serious=False)
        for path in touched
        if is_expected_output(path)
    ]
    return SuiteComparison(problems, [*read_errors.values(), *_unread(old, new, touched)], len(old_tests))


def _affected_by_new_rules(old: Suite, new: Suite) -> Iterator[str]:
    """The files affected by a newly added test runner setting."""
    if rules := set(new.rules) - set(old.rules):
        yield from (path for path in new.sources.paths if any(rule.covers(path) for rule in rules))


def _dependants(old: Suite, new: Suite, changed: list[str]) -> Iterator[str]:
    """Unchanged files whose tests depend on a changed file."""
    before, after = old.files(changed), new.files(changed)
    for path in before.keys() | after.keys():
        was, now = before.get(path), after.get(path)
        names = _definitions(old, path) ^ _definitions(new, path)
        if was and (words := _with_callers({name for name, _ in names}, _definitions(old, path))):
            same_language = (each for each in old.sources.test_paths if language_of(each) == language_of(path))
            for each, source in old.sources.load(same_language).items():
                if any(word in source for word in words) and was.open(each).sees(PurePosixPath(path)):
                    yield each
        old_switches = was.test_switches() if was else None
        new_switches = now.test_switches() if now else None
        if old_switches != new_switches:
            yield from (was or after[path]).switched_files()


def _definitions(suite: Suite, path: str) -> set[tuple[str, str]]:
    """The name and code of each function in a file that other tests could use."""
    file = suite.files([path]).get(path)
    helpers = file.helpers.items() if file and is_test_path(path) else ()
    return {(name, canonical(node)) for name, nodes in helpers if not re.match("[Tt]est", name) for node in nodes}


def _with_callers(names: set[str], definitions: set[tuple[str, str]]) -> set[str]:
    while more := {name for name, code in definitions if names.intersection(code.split())} - names:
        names = names | more
    return names


def _unread(old: Suite, new: Suite, touched: list[str]) -> Iterator[str]:
    for path in touched:
        if is_code(path) and is_test_path(path) and not language_of(path):
            what = "changed" if path in new.sources.paths else "was removed or moved"
            yield f"{path} {what}, and this check cannot read tests in that language ({PurePosixPath(path).suffix})"
        elif is_test_path(path) and _is_broken(new, path) and not _is_broken(old, path):
            yield f"{path} no longer parses, so its tests may be misread"


def _is_broken(suite: Suite, path: str) -> bool:
    return any(file.root.has_error for file in suite.files([path]).values())
