"""Decides how little of the starting snapshot must run to show which failures are old."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable

from verifier.model.changes import paths_of
from verifier.runners.model import CaseResult
from verifier.runners.names import cases_behind
from verifier.runners.registry import MANIFESTS, runners_set_by
from verifier.suite.failures import failure_text
from verifier.suite.run import SuiteRun
from verifier.suite.selection import ran_to_the_end
from verifier.suite.trees import Trees

MAX_PRECEDING = 20


def with_preceding(run: SuiteRun, failures: list[CaseResult]) -> list[CaseResult]:
    """Return the failures with the tests before them in their class or file, without which they may fail anyway."""
    failing = set(failures)
    preceding: defaultdict[str, deque[CaseResult]] = defaultdict(lambda: deque(maxlen=MAX_PRECEDING))
    selected = []
    for case in run.cases:
        group = preceding[case.test.file]
        if case in failing:
            selected += [*group, case]
            group.clear()
        else:
            group.append(case)
    return selected


def needs_whole_start(run: SuiteRun, trees: Trees) -> bool:
    """Tell whether only the whole suite can show what is old, such as an error outside the tests."""
    has_ended = run.exit_status == 0 or ran_to_the_end(run.program, run.execution)
    if run.execution.errors or not has_ended:
        return True
    changed = paths_of(trees.workspace.diff(trees.start, trees.handed_in))
    return any(runners_set_by(path) or path.rpartition("/")[2] in MANIFESTS for path in changed)


def shows_all_are_old(before: SuiteRun, run: SuiteRun, failures: list[CaseResult]) -> bool:
    return before.exit_status == run.exit_status and _messages(failures) <= _messages(before.failed)


def not_shown_old(before: SuiteRun, failures: list[CaseResult]) -> list[CaseResult]:
    old = _messages(before.failed)
    return [case for case in failures if (case.id, failure_text(case)) not in old]


def worked(failure: CaseResult, before: SuiteRun) -> bool:
    """Tell whether a run of some of the start shows that a test passed there, or that a file loaded."""
    if failure.is_load_failure:
        has_loaded = before.is_empty or bool(cases_behind(failure, before.passed))
        return has_loaded and all(case.id != failure.id for case in before.failed)
    # A new case of an old test has no result at the start, and ids may differ from run to run.
    statuses = {case.status for case in before.cases if case.test.function == failure.test.function}
    return "passed" in statuses and "failed" not in statuses


def _messages(cases: Iterable[CaseResult]) -> Counter[tuple[str, str]]:
    return Counter((case.id, failure_text(case)) for case in cases)
