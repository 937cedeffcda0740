"""Runs the tests that an agent started with on the code that it handed in."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from verifier.analysis.syntax.layout import is_code, is_prose, is_test_path
from verifier.analysis.syntax.model import Test
from verifier.analysis.syntax.parsed_tests import ParsedTests
from verifier.analysis.syntax.pieces import successors
from verifier.analysis.syntax.reach import ReachedTests, reached_tests
from verifier.analysis.syntax.sources import Sources
from verifier.model.changes import paths_of
from verifier.runners.model import CaseResult
from verifier.runners.names import case_to_select, cases_in_file, cases_named
from verifier.runners.registry import runner_for, runners_set_by
from verifier.suite.overlay import overlay_tests
from verifier.suite.run import SuiteRun
from verifier.suite.selection import Selection, may_load
from verifier.suite.suites import Suite
from verifier.suite.trees import Trees


class OriginalTestsTree:
    """Stands for the tree `handed_in` with its tests put back as they were at the start, but for those in `kept`."""

    def __init__(self, trees: Trees, handed_in: str, kept: Collection[str] = ()) -> None:
        self.trees, self.handed_in, self.kept = trees, handed_in, kept
        workspace = trees.workspace
        self.tree = workspace.overlay(overlay_tests(workspace, handed_in, trees.start), handed_in, kept)
        self.undone = paths_of(workspace.diff(self.tree, handed_in))
        self.before = Sources.of(workspace, self.tree)
        self.after = Sources.of(workspace, handed_in)
        self._reaches: dict[Suite, ReachedTests | None] = {}

    @cached_property
    def old_tests(self) -> list[Test]:
        return ParsedTests(self.before).tests(self.undone)

    @cached_property
    def paths(self) -> set[str]:
        return self.before.paths | self.after.paths

    def reach_in(self, suite: Suite) -> ReachedTests | None:
        """Return the old tests of a suite that the changes to tests can affect, or None if any may be."""
        if suite not in self._reaches:
            changed = [path for path in self.undone if may_load(suite.program, path)]
            reaches_all = self._reaches_past_tests(changed)
            self._reaches[suite] = None if reaches_all else reached_tests(self.before, self.after, changed)
        return self._reaches[suite]

    def runs_of(self, suite: Suite) -> "OriginalRuns | None":
        """Return the runs of a suite, or None if the changes to tests cannot affect one of its old tests."""
        reach = self.reach_in(suite)
        if reach and not reach.files:
            return None
        for selection in _selections(self, suite, reach) if reach else ():
            runs = OriginalRuns(self, suite, selection)
            # A test may need the others to have run, and a runner may not take the selection.
            if _has_run(runs.original, selection) and (not runs.original.failed or _works_alone(runs)):
                return runs
        return OriginalRuns(self, suite, None)

    def _reaches_past_tests(self, changed: list[str]) -> bool:
        """Tell whether a runner reads one of these files, or something other than a test names one that is data."""
        if any(runners_set_by(path) and not path.endswith(".py") for path in changed):
            return True
        if any(is_code(path) and not is_test_path(path) for path in changed):
            return True
        names = [PurePosixPath(path).name for path in changed if not is_code(path) and path in self.before.paths]
        naming = set(self.trees.workspace.files_naming(self.tree, names))
        return not all(map(is_prose, naming.difference(self.before.test_paths)))


@dataclass
class OriginalRuns:
    """Holds the runs of one selection on three copies. Each is made when it is first needed."""

    originals: OriginalTestsTree
    suite: Suite
    selection: Selection | None

    @property
    def original(self) -> SuiteRun:
        """Return the run of the old tests on the new code."""
        return self.suite.run(self.originals.tree, self.selection)

    @property
    def control(self) -> SuiteRun:
        """Return the run of the new tests on the new code."""
        return self.suite.run(self.originals.handed_in, self.selection)

    @property
    def at_start(self) -> SuiteRun:
        """Return the run of the old tests on the old code."""
        return self.suite.run(self.suite.trees.start, self.selection)

    def pass_again(self, cases: list[CaseResult]) -> set[str]:
        """Return the ids of the old tests that pass when these are run a second time."""
        selection = Selection(cases=cases)
        if not self.suite.can_select(selection):
            return set()
        again = self.suite.repeat(self.original, 1, selection)
        return {case.id for case in again.passed} - {case.id for case in again.failed}


@dataclass(frozen=True)
class _TestsInFiles(Selection):
    """Names some tests, and their files too, so that the runner need not load the others."""

    written: Sequence[CaseResult] = ()
    """These are the cases that the old files must give."""


def _selections(originals: OriginalTestsTree, suite: Suite, reach: ReachedTests) -> Iterator[Selection]:
    """Yield the ways to run what is reached, the cheapest first."""
    files = reach.files
    if not _are_in_suite(suite, files):
        return
    if (tests := _only_the_tests(originals, suite, reach)) and suite.can_select(tests):
        yield tests
    if suite.can_select(Selection(files=files)):
        yield Selection(files=files)


def _only_the_tests(originals: OriginalTestsTree, suite: Suite, reach: ReachedTests) -> _TestsInFiles | None:
    files, cwd = reach.files, suite.program.cwd
    if reach.whole_files or not all(PurePosixPath(path).is_relative_to(cwd) for path in files):
        return None
    old, new = [], []
    for path in files:
        old += [case_to_select(path, cwd, (*test.groups, *test.names)) for test in reach.tests[path]]
        renamed = successors(originals.before, originals.after, path)
        new += [case_to_select(path, cwd, (*test.groups, *test.names)) for test in renamed if test.names]
    cases, passed = old + new, suite.run().passed
    names = {case.test.name for case in cases}
    namesakes = [case for case in passed if case.test.name in names]
    if not any(cases_named(case.id, namesakes) for case in cases):
        # With no test left to run on the agent's side, a deleted test would look like a broken copy.
        others = passed if runner_for(suite.program).names_no_file else cases_in_file(files[0], passed)
        if not others:
            return None
        cases.append(others[0])
    return _TestsInFiles(cases, files, old)


def _has_run(run: SuiteRun, selection: Selection) -> bool:
    if not isinstance(selection, _TestsInFiles) or run.load_failures:
        return bool(run.cases)
    return {case.test.name for case in selection.written} <= {case.test.name for case in run.cases}


def _are_in_suite(suite: Suite, files: list[str]) -> bool:
    if not runner_for(suite.program).runs_any_named_file:
        return True
    return all(cases_in_file(file, suite.run().cases) for file in files)


def _works_alone(runs: OriginalRuns) -> bool:
    failing = {case.id for case in runs.suite.run().failed}
    return bool(runs.control.cases) and all(case.id in failing for case in runs.control.failed)
