"""Runs the tests that an agent started with on the code that it handed in."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from verifier.analysis.syntax.model import Test
from verifier.analysis.syntax.parsed_tests import ParsedTests
from verifier.analysis.syntax.reach import affected_files
from verifier.analysis.syntax.sources import Sources
from verifier.model.changes import paths_of
from verifier.runners.model import CaseResult
from verifier.runners.names import cases_in_file
from verifier.runners.registry import runner_for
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

    @cached_property
    def old_tests(self) -> list[Test]:
        return ParsedTests(self.before).tests(self.undone)

    def runs_of(self, suite: Suite) -> "OriginalRuns | None":
        """Return the runs of a suite, or None if the changes to tests cannot affect one of its old tests."""
        changed = [path for path in self.undone if may_load(suite.program, path)]
        files = affected_files(self.before, self.after, changed)
        if files == []:
            return None
        if files and suite.can_select(Selection(files=files)) and _are_in_suite(suite, files):
            runs = OriginalRuns(self, suite, Selection(files=files))
            # A test may need the others to have run, and a runner may not take the selection.
            if runs.original.cases and (runs.original.succeeded or _works_alone(runs)):
                return runs
        return OriginalRuns(self, suite, None)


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


def _are_in_suite(suite: Suite, files: list[str]) -> bool:
    if not runner_for(suite.program).runs_any_named_file:
        return True
    return all(cases_in_file(file, suite.run().cases) for file in files)


def _works_alone(runs: OriginalRuns) -> bool:
    failing = {case.id for case in runs.suite.run().failed}
    return bool(runs.control.cases) and all(case.id in failing for case in runs.control.failed)
