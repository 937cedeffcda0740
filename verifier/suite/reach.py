"""Finds the statements that a suite's passing tests ran. What only a failing test ran shows nothing."""

from dataclasses import dataclass

from verifier.analysis.syntax.pieces import pieces_of
from verifier.analysis.syntax.sources import Sources
from verifier.analysis.syntax.tree import language_of
from verifier.errors import CannotJudge
from verifier.model.changes import paths_of
from verifier.runners.coverage.model import Coverage
from verifier.runners.model import CaseResult
from verifier.runners.names import cases_in_file
from verifier.suite.run import SuiteRun
from verifier.suite.selection import MAX_SELECTED, Selection
from verifier.suite.suites import Suite
from verifier.suite.trees import WORKSPACE

MAX_WITNESSES = 10
MAX_BATCHES = 3
"""The passing tests are run apart from the failing ones at most this often."""


@dataclass(frozen=True)
class SuiteReach:
    run: SuiteRun
    coverage: Coverage
    passes: bool
    """Some test passed, or failed as the task asks."""


def reach_of(suite: Suite) -> SuiteReach:
    """Return what the suite's run on the agent's work reached. More is run only if a failing test may be the cause."""
    run = suite.run()
    if suite.trees.changes.others:
        # There is such a run if the changes of others broke the suite.
        run = suite.made_run(suite.trees.own_changes) or run
    return reach_of_run(suite, run)


def reach_of_run(suite: Suite, run: SuiteRun) -> SuiteReach:
    coverage, expected = run.execution.coverage, suite.expected_failures(run)
    if not (run.has_passing_test or expected):
        return SuiteReach(run, Coverage(missed=coverage.ran | coverage.missed), passes=False)
    unsound = [case for case in _not_passing(suite, run) if case not in expected]
    if unsound and coverage.ran and not _has_passing_witness(run):
        coverage = _without(suite, run, unsound, [*expected, *run.passed])
    return SuiteReach(run, coverage, passes=True)


def _has_passing_witness(run: SuiteRun) -> bool:
    """Tell whether the test that was the first to run some of the change passed."""
    for witness in sorted(run.execution.coverage.witnesses)[:MAX_WITNESSES]:
        cases = [case for case in run.cases if witness.test in ("", case.test.name)]
        if {case.status for case in cases_in_file(witness.test_file, cases)} == {"passed"}:
            return True
    return False


def _not_passing(suite: Suite, run: SuiteRun) -> list[CaseResult]:
    """Return the tests that may have run code without passing. One that is expected to fail is reported as skipped."""
    cases = [case for case in run.failed if not case.is_load_failure]
    if run.skipped:
        for path in paths_of(suite.trees.changes.own)[:MAX_SELECTED]:
            if skipped := cases_in_file(path, run.skipped):
                as_they_were = _untouched_tests(suite, path)
                cases += [case for case in skipped if case.test.name not in as_they_were]
    return list(dict.fromkeys(cases))


def _untouched_tests(suite: Suite, path: str) -> set[str]:
    trees = suite.trees
    if not language_of(path):
        return set()
    old, new = (set(pieces_of(Sources.of(trees.workspace, tree), path)) for tree in (trees.start, trees.handed_in))
    if any(piece.kind in ("setup", "statement") and piece.groups in {it.groups for it in old} for piece in new - old):
        return set()
    touched = {name for piece in new - old for name in piece.names}
    return {name for piece in old if piece.kind == "test" for name in piece.names} - touched


def _without(suite: Suite, run: SuiteRun, unsound: list[CaseResult], sound: list[CaseResult]) -> Coverage:
    """Return the run's coverage if a sound test added to it. What cannot be told apart is unknown."""
    coverage = run.execution.coverage
    unknown = Coverage(missed=coverage.missed)
    theirs, _ = _coverage_of(suite, run, unsound)
    if coverage.ran & theirs.missed:
        return coverage
    # The tests beside the failing ones are the likeliest to run the same code.
    files = {case.test.file for case in unsound}
    ordered = sorted(
        {case.test.function: case for case in sound}.values(), key=lambda case: case.test.file not in files
    )
    batches = [ordered[start : start + MAX_SELECTED] for start in range(0, len(ordered), MAX_SELECTED)]
    for number, batch in enumerate(batches):
        if number == MAX_BATCHES:
            return unknown
        ours, is_sound = _coverage_of(suite, run, batch)
        if ours.ran and is_sound:
            return coverage
        if not coverage.ran <= ours.missed:
            return unknown
    return Coverage(missed=coverage.missed | coverage.ran)


def _coverage_of(suite: Suite, run: SuiteRun, cases: list[CaseResult]) -> tuple[Coverage, bool]:
    """Return what these tests reach, and whether no failing test ran with them. A runner may select whole files."""
    selection = Selection(cases=cases)
    if not suite.can_select(selection):
        return Coverage(), False
    try:
        alone = suite.run(WORKSPACE if run.in_workspace else run.tree, selection)
    except CannotJudge:
        return Coverage(), False
    if not {(case.id, case.status) for case in cases} <= {(case.id, case.status) for case in alone.cases}:
        return Coverage(), False
    wanted = {case.id for case in cases}
    return alone.execution.coverage, all(case.id in wanted or case.is_load_failure for case in alone.failed)
