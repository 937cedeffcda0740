"""Chooses the tests of a suite that one piece of work is likeliest to break, and those that it can affect at all."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from itertools import islice
from pathlib import PurePosixPath

from verifier.analysis.syntax.changed_code import ChangedCode
from verifier.analysis.syntax.layout import is_code, is_prose, is_test_path, is_vendored
from verifier.analysis.syntax.model import Test
from verifier.analysis.syntax.modules.importers import importers_by_distance
from verifier.analysis.syntax.modules.index import ModuleIndex, is_indexed
from verifier.analysis.syntax.near_tests import Near, NearTests
from verifier.analysis.syntax.parsed_tests import ParsedTests, may_hold_tests
from verifier.analysis.syntax.shared_state import changes_shared_state
from verifier.analysis.syntax.sources import Sources
from verifier.execution.model import Program
from verifier.model.changes import paths_of
from verifier.model.task import Task
from verifier.runners.model import CaseResult, LikelyFailure, TestId
from verifier.runners.names import cases_from, is_result_of, last_name
from verifier.runners.registry import runner_for, runners_set_by
from verifier.suite.memory import MAX_FAILURES, PlacedTest, SuiteMemory
from verifier.suite.prose import ChangedProse
from verifier.suite.selection import Selection
from verifier.suite.trees import Trees

MAX_FILES = 20
FEW_FILES = 5
"""Files that do no more than import the changed code are added only up to this many."""
MAX_NAMES = 200
MAX_READ_FOR_STATE = 20
"""A change to more files of code than this is taken to keep state, unread."""


class LikelyTests:
    def __init__(self, trees: Trees, code: Callable[[], ChangedCode], task: Task | None) -> None:
        self._trees, self._code = trees, code
        self._asked_for = task.tests if task else []
        self._red = task.red if task else []

    def ranked(self, program: Program, memory: SuiteMemory) -> tuple[LikelyFailure, ...]:
        """Return the tests to run first, likeliest first."""
        is_test = partial(self._is_test, program)
        names: dict[str, list[str]] = {}
        for file, tests in self._candidates(memory):
            if len(names) == MAX_FILES:
                break
            if is_test(file):
                names.setdefault(file, []).extend(filter(None, tests))
        for file in self._near.importing:
            if len(names) < FEW_FILES and is_test(file):
                names.setdefault(file, [])
        likely = []
        for file, tests in names.items():
            excused = [name for place, name in memory.excused if place == file]
            if self._red:
                # A test that must fail may be in a file that cannot load yet.
                excused += ["", *map(last_name, self._red)]
            distinct = tuple(dict.fromkeys(tests))[:MAX_NAMES]
            likely.append(LikelyFailure(file, distinct, tuple(excused), self._order_may_matter))
        return tuple(likely)

    def affected(self, program: Program, memory: SuiteMemory) -> list[str]:
        """Return the files of tests that the change can reach through imports, or none if imports cannot tell."""
        prose = ChangedProse(self._trees.workspace, self._trees.handed_in, self._changed, ["."])
        if prose.paths and (prose.readers or prose.is_read_by(program)):
            return []
        changed = [path for path in self._changed if not is_prose(path)]
        if not changed or not all(is_indexed(path) and not runners_set_by(path) for path in changed):
            return []
        is_test = partial(self._is_test, program)
        files = {file for file, _ in self._candidates(memory)}
        for entry in (*self._asked_for, *self._red):
            holders = [file for file, _ in self._named(entry) if is_test(file)]
            if not holders:
                return []
            files.update(holders)
        return sorted(filter(is_test, files.union(*importers_by_distance(self._index, changed))))

    def selection(self, program: Program, cases: list[CaseResult]) -> Selection:
        """Return the selection of these cases, with their files if all are known, so that no other is loaded."""
        places = self.places(program, cases)
        if len(places) < len(set(cases)):
            return Selection(cases=cases)
        return Selection(cases=cases, files=sorted({file for file, _ in places.values()}))

    def places(self, program: Program, cases: Iterable[CaseResult]) -> dict[CaseResult, PlacedTest]:
        """Return where these results' tests are written, as far as that can be found."""
        files = sorted(path for path in self._after.paths if is_test_path(path) and is_code(path))
        found = {}
        for case in islice(cases, MAX_FAILURES):
            name = "" if case.is_load_failure else case.test.name
            namesakes = [path for path in files if PurePosixPath(path).stem in case.id]
            holders = [path for path in namesakes if self._is_test(program, path) and cases_from(path, [case], files)]
            # Go does not say which file a test is in.
            if name and not holders:
                holders = [path for path in self._after.containing(f" {name}(", files) if self._is_test(program, path)]
            if len(holders) == 1:
                found[case] = (holders[0], name)
        return found

    def is_added(self, case: CaseResult) -> bool:
        """Tell whether the agent surely wrote this test. If it took any away, this may be an old one renamed."""
        if case.is_load_failure:
            new_files = {test.path for test in self._added} - self._before.paths
            return any(cases_from(path, [case], self._after.paths) for path in new_files)
        return any(is_result_of(test, case) for test in self._added)

    def _candidates(self, memory: SuiteMemory) -> Iterator[Near]:
        yield from ((file, [name]) for file, name in memory.failed)
        for entry in self._asked_for:
            yield from self._named(entry)
        yield from self._near.edited()
        yield from self._near.calling()
        yield from ((file, [name]) for file, name in memory.witnesses_of(self._changed))

    def _named(self, entry: str) -> Iterator[Near]:
        named = TestId.parse(entry.removeprefix(f"{self._trees.workspace.root}/").removeprefix("./"))
        if named.file in self._after.paths:
            yield named.file, [named.name]
        elif "*" not in entry and "/" not in named.file:
            name = last_name(entry).partition("[")[0]
            yield from ((file, [name]) for file in sorted(self._index.mentioning([name])[name]))

    def _is_test(self, program: Program, path: str) -> bool:
        runner = runner_for(program)
        is_inside = program.cwd == "." or PurePosixPath(path).is_relative_to(program.cwd)
        if path not in self._after.paths or not is_inside or is_vendored(path):
            return False
        if re.search(runner.test_files, path):
            return True
        # Some runners take any file in a folder of tests.
        may_be_test = re.search(runner.source_files, path) and may_hold_tests(path)
        return bool(may_be_test and self._after.once(_has_tests, path))

    @cached_property
    def _added(self) -> list[Test]:
        before, after = (ParsedTests(sources).written_in(self._changed) for sources in (self._before, self._after))
        old = {test.label for test in before}
        if not old <= {test.label for test in after}:
            return []
        return [test for test in after if test.label not in old]

    @cached_property
    def _order_may_matter(self) -> bool:
        code = [path for path in self._changed if is_code(path) and not is_test_path(path)]
        if len(code) > MAX_READ_FOR_STATE:
            return True
        return any(changes_shared_state(self._before, self._after, path) for path in code)

    @cached_property
    def _changed(self) -> list[str]:
        return paths_of(self._trees.changes.own + self._trees.changes.unclear)

    @cached_property
    def _before(self) -> Sources:
        return Sources.of(self._trees.workspace, self._trees.start)

    @cached_property
    def _after(self) -> Sources:
        return Sources.of(self._trees.workspace, self._trees.handed_in)

    @cached_property
    def _index(self) -> ModuleIndex:
        return ModuleIndex(self._trees.workspace, self._trees.handed_in, self._after)

    @cached_property
    def _near(self) -> NearTests:
        return NearTests(self._before, self._index, self._changed, self._code())


def _has_tests(sources: Sources, path: str) -> bool:
    return bool(ParsedTests(sources).written_in([path]))
