"""Tells of a package that the agent added, and that no check covers."""

from pathlib import PurePosixPath
from typing import Literal

from verifier.analysis.syntax.layout import is_vendored, named_as_test
from verifier.checks.base import NOTHING_TO_SAY, Finding, StandingCheck, listed
from verifier.checks.context import Context
from verifier.errors import CannotJudge
from verifier.runners.registry import MANIFESTS


class NewParts(StandingCheck):
    """Some suite must run the tests of each new package."""

    type: Literal["workspace"] = "workspace"
    unreadable: str | None = None
    """This says why the starter could not look for new parts. It opens with the file's path."""

    def evaluate(self, context: Context) -> Finding:
        if self.unreadable:
            note = f"new parts and linters could not be looked for, because of {self.unreadable}"
            is_own = any(self.unreadable.startswith(f"{change.path}:") for change in context.changes.own)
            return Finding("failed" if is_own else "warned", note)
        added = [PurePosixPath(change.path) for change in context.changes.own if change.kind == "added"]
        folders = {path.parent for path in added if path.name in MANIFESTS and not is_vendored(str(path))}
        tests = [str(path) for path in added if named_as_test(str(path)) and not folders.isdisjoint(path.parents)]
        if not tests or not context.suites:
            return NOTHING_TO_SAY
        try:
            runs = [suite.run() for suite in context.reached_suites]
        except CannotJudge:  # The suite's own check says so.
            return NOTHING_TO_SAY
        if not all(run.names_tests for run in runs):
            return NOTHING_TO_SAY
        cases = [case for run in runs for case in run.cases]
        unrun = [path for path in tests if not context.named_tests.results(path, cases, context.end["tree"])]
        if not unrun:
            return NOTHING_TO_SAY
        note = f"no check runs the tests of a new package: {listed(unrun, ', ')}. Add one to the contract"
        return Finding("warned", note)
