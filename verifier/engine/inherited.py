"""An old failure is excused. If a rejected agent caused it, the parent is told, or the rejection would be undone."""

import hashlib
from collections.abc import Iterator
from itertools import islice

from verifier.analysis.syntax.layout import is_test_path
from verifier.checks.base import listed
from verifier.checks.context import Context
from verifier.checks.running import ids_of
from verifier.engine.work import RejectedWork, Work
from verifier.errors import CannotJudge
from verifier.execution.memo import MemoRunner
from verifier.execution.model import Program
from verifier.model.changes import paths_of
from verifier.model.verdict import StoredCheck, new_check
from verifier.store.files import read_cache, write_cache

MOST_SUSPECTS = 5


def inherited_failures(work: Work, context: Context, runner: MemoRunner) -> StoredCheck | None:
    has_run = any(runner.result_of(program) for program in context.suites)
    notes = list(_weakened_tests(work, context)) if has_run else []
    for program in context.suites:
        now = runner.result_of(program) or runner.result_of(program, context.end["tree"])
        failing = set(ids_of(now, "failed")) if now else set()
        if not failing:
            continue
        # The start may have been run for the failing tests only.
        at_start = runner.results_on(context.start["tree"])
        if at_start or context.start["tree"] != context.end["tree"]:
            failing &= {test for run in at_start for test in ids_of(run, "failed")}
        if not failing:
            continue
        suspects = (each for each in work.rejected_before() if _is_still_there(each, context))
        for suspect in islice(suspects, MOST_SUSPECTS):
            if caused := sorted(failing & _broken_by(suspect, program, context)):
                notes.append(
                    f"{suspect.agent}, which was rejected, broke {listed(caused, ', ')} before this agent started"
                )
                failing.difference_update(caused)
            if not failing:
                break
    return new_check("inherited", "warned", f"{listed(notes)}. Those changes are still there") if notes else None


def _weakened_tests(work: Work, context: Context) -> Iterator[str]:
    """A suite that such an agent left green says less than it seems to."""
    for rejected in islice((each for each in work.rejected_before() if each.weakened_tests), MOST_SUSPECTS):
        try:
            standing = _standing(rejected, context)
        except CannotJudge:  # Its snapshots are gone.
            continue
        if tests := list(filter(is_test_path, standing)):
            yield f"{rejected.agent}, which was rejected, weakened the tests in {listed(tests, ', ')}"


def _standing(rejected: RejectedWork, context: Context) -> list[str]:
    """Its files that are still as it left them. Whoever has committed one has accepted it."""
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


def _broken_by(rejected: RejectedWork, program: Program, context: Context) -> set[str]:
    """Its trees never change, so the two runs are made once."""
    key = hashlib.sha256(ascii((program, rejected.start_tree, rejected.end_tree)).encode()).hexdigest()[:16]
    cache = str(rejected.folder / f"broken-{key}.json")
    known = read_cache(cache)
    if "tests" in known:
        return set(known["tests"])
    try:
        with_changes = context.workspace.overlay(rejected.start_tree, rejected.end_tree, rejected.changed)
        after, before = (context.runner.run(program, tree) for tree in (with_changes, rejected.start_tree))
    except CannotJudge:
        return set()
    broken = set(ids_of(after, "failed")) - set(ids_of(before, "failed"))
    write_cache(cache, {"tests": sorted(broken)})
    return broken
