"""Holds the `inherited` check. An old failure is excused, so without it a rejection would be undone in silence."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Literal

from verifier.analysis.syntax.layout import is_test_path
from verifier.checks.base import NOTHING_TO_SAY, Finding, StandingCheck, listed
from verifier.checks.context import Context
from verifier.errors import CannotJudge
from verifier.model.changes import paths_of
from verifier.store.files import read_cache, write_cache
from verifier.suite.cache import run_key
from verifier.suite.suites import Suite
from verifier.suite.trees import WORKSPACE

MOST_SUSPECTS = 5


@dataclass(frozen=True)
class RejectedWork:
    agent: str
    start_tree: str
    end_tree: str
    changed: list[str]
    weakened_tests: bool
    folder: Path
    """What is learnt about the work can be kept here."""


class Inherited(StandingCheck):
    """Tells the parent of the failures and weakened tests that a rejected agent left behind."""

    type: Literal["inherited"] = "inherited"
    rejected_before: Callable[[], list[RejectedWork]]
    """This returns the work of the earlier agents that were rejected, newest first."""

    def evaluate(self, context: Context) -> Finding:
        notes: list[str] = []
        if any(suite.made_run(WORKSPACE) for suite in context.suites):
            notes += self._weakened_tests(context)
        for suite in context.suites:
            notes += self._broken_tests(context, suite)
        if not notes:
            return NOTHING_TO_SAY
        return Finding("warned", f"{listed(notes)}. Those changes are still there")

    def _weakened_tests(self, context: Context) -> Iterator[str]:
        """Name the agents that left the suite green by weakening it."""
        suspects = (rejected for rejected in self.rejected_before() if rejected.weakened_tests)
        for rejected in islice(suspects, MOST_SUSPECTS):
            try:
                standing = _standing(rejected, context)
            except CannotJudge:  # Its snapshots are gone.
                continue
            if tests := list(filter(is_test_path, standing)):
                yield f"{rejected.agent}, which was rejected, weakened the tests in {listed(tests, ', ')}"

    def _broken_tests(self, context: Context, suite: Suite) -> Iterator[str]:
        failing = _old_failures(suite)
        if not failing:
            return
        suspects = (rejected for rejected in self.rejected_before() if _is_still_there(rejected, context))
        for rejected in islice(suspects, MOST_SUSPECTS):
            if caused := sorted(failing & _broken_by(rejected, suite)):
                yield f"{rejected.agent}, which was rejected, broke {listed(caused, ', ')} before this agent started"
                failing.difference_update(caused)
            if not failing:
                return


def _old_failures(suite: Suite) -> set[str]:
    """Return the ids at the start of the failures that the runs made so far show to be old."""
    now, trees = suite.handed_in_run, suite.trees
    if now is None or not now.failed:
        return set()
    found = set()
    # The start may have been run for the failing tests only. If nothing changed, `now` is such a run itself.
    for before in suite.made_runs:
        if before.tree == trees.start:
            comparison = suite.compare(before, now)
            found |= {case.id for case in map(comparison.earlier, comparison.old_failures) if case}
    return found


def _standing(rejected: RejectedWork, context: Context) -> list[str]:
    """Return its files that are still as it left them. Whoever has committed one has accepted it."""
    workspace = context.workspace
    touched = paths_of(workspace.diff(rejected.end_tree, context.end["tree"]))
    standing = [path for path in rejected.changed if path not in touched]
    if not context.start["head"]:
        return standing
    uncommitted = paths_of(workspace.uncommitted(context.start))
    return [path for path in standing if path in uncommitted]


def _is_still_there(rejected: RejectedWork, context: Context) -> bool:
    try:
        differing = paths_of(context.workspace.diff(rejected.start_tree, context.start["tree"]))
    except CannotJudge:  # Its snapshots are gone.
        return False
    return not set(rejected.changed).isdisjoint(differing)


def _broken_by(rejected: RejectedWork, suite: Suite) -> set[str]:
    """Return the ids of the tests that its changes made fail. Its trees never change, so the answer is stored."""
    keys = run_key(suite.program, rejected.start_tree) + run_key(suite.program, rejected.end_tree)
    file = str(rejected.folder / f"broken-{hashlib.sha256(keys.encode()).hexdigest()[:16]}.json")
    known = read_cache(file)
    if "tests" in known:
        return set(known["tests"])
    try:
        with_changes = suite.trees.workspace.overlay(rejected.start_tree, rejected.end_tree, rejected.changed)
        comparison = suite.compare(suite.run(rejected.start_tree), suite.run(with_changes))
        broken = {case.id for case in comparison.new_failures}
    except CannotJudge:
        return set()
    write_cache(file, {"tests": sorted(broken)})
    return broken
