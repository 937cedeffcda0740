"""Runs the tests that an agent started with on the code that it handed in."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from verifier.analysis.syntax.model import Test
from verifier.analysis.syntax.reach import affected_files
from verifier.analysis.syntax.sources import Sources
from verifier.analysis.syntax.suite import Suite
from verifier.checks.context import Context
from verifier.execution.model import Execution, Program
from verifier.model.changes import paths_of
from verifier.runners.model import CaseResult
from verifier.runners.names import cases_named
from verifier.suite.overlay import overlay_tests
from verifier.suite.selection import may_load, only_files

# A test that was marked as expected to fail may be reported as a failure once it passes.
_UNEXPECTED_PASS = re.compile("XPASS|Unexpected success|Expect test to fail|Failing test passed")


def really_fails(case: CaseResult) -> bool:
    return case.status == "failed" and not _UNEXPECTED_PASS.search(case.message)


class Originals:
    """The tree `handed_in` with its tests put back as they were at the start, but for the files in `kept`."""

    def __init__(self, context: Context, handed_in: str, kept: Collection[str] = ()) -> None:
        self.context, self.handed_in, self.kept = context, handed_in, kept
        workspace = context.workspace
        self.tree = workspace.overlay(overlay_tests(workspace, handed_in, context.start["tree"]), handed_in, kept)
        self.undone = paths_of(workspace.diff(self.tree, handed_in))
        self.before = Sources.of(workspace, self.tree)
        self.after = Sources.of(workspace, handed_in)

    @cached_property
    def old_tests(self) -> list[Test]:
        return Suite(self.before).tests(self.undone)

    def run(self, program: Program) -> "Runs | None":
        """None if the changes to tests cannot affect an old test of this suite."""
        changed = [path for path in self.undone if may_load(program, path)]
        files = affected_files(self.before, self.after, changed)
        if files == []:
            return None
        limited = only_files(program, files) if files and self._are_in_suite(program, files) else None
        if limited:
            runs = Runs(self, limited)
            # A test may need the others to have run, and a runner may not take the selection.
            if runs.original.cases and (runs.original.succeeded or self._works_limited(program, runs)):
                return runs
        return Runs(self, program)

    def _are_in_suite(self, program: Program, files: list[str]) -> bool:
        """pytest and Maven run a file that is named even if their settings leave it out."""
        cases = self.context.runner.run(program).cases or ()
        named = (file.rpartition("/")[2] for file in files if file.endswith((".py", ".java")))
        return all(cases_named(name, cases) for name in named)

    def _works_limited(self, program: Program, runs: "Runs") -> bool:
        failing = {case.id for case in self.context.runner.run(program).cases or () if case.status == "failed"}
        cases = runs.control.cases
        return bool(cases) and all(case.id in failing for case in cases or () if case.status == "failed")


@dataclass
class Runs:
    """One command on three copies. Each is run when it is first needed."""

    originals: Originals
    program: Program

    @cached_property
    def original(self) -> Execution:
        """The old tests on the new code."""
        return self.originals.context.runner.run(self.program, self.originals.tree)

    @cached_property
    def control(self) -> Execution:
        """The new tests on the new code."""
        return self.originals.context.runner.run(self.program, self.originals.handed_in)

    @cached_property
    def at_start(self) -> Execution:
        """The old tests on the old code."""
        context = self.originals.context
        return context.runner.run(self.program, context.start["tree"])
