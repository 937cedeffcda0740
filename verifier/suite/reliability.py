"""Finds out whether a failure on a copy was caused by copying, by comparing with a run in the workspace."""

from collections.abc import Callable

from verifier.errors import CannotJudge
from verifier.runners.model import CaseResult
from verifier.suite.failures import describe_cases, failure_signature, failure_text
from verifier.suite.run import SuiteRun


def require_real_old_failures(pairs: list[tuple[CaseResult, CaseResult]], control: Callable[[], SuiteRun]) -> None:
    """Raise CannotJudge if a test that fails in the workspace may have failed at the start only as a copy.

    Each pair is a failure at the start and one in the workspace. A test that fails alike in both is an old failure.
    For any other, `control` runs the final tree on a copy too.
    """
    doubtful = [(then, now) for then, now in pairs if failure_text(then) != failure_text(now)]
    if not doubtful:
        return
    on_copy: dict[str, list[CaseResult]] = {}
    for case in control().failed:
        on_copy.setdefault(case.id, []).append(case)
    unproven = []
    for then, now in doubtful:
        if not any(_fails_as_in_place(case, then, now) for case in on_copy.get(now.id, ())):
            unproven.append((then, now))
    if unproven:
        raise CannotJudge(
            f"fails now, and may have passed at the start: {describe_cases(now for _, now in unproven)}. The starting"
            " code can be run only on a copy of the workspace, and copying changes how it fails:"
            f" {describe_cases(then for then, _ in unproven)}"
        )


def require_same_as_in_place(on_copy: SuiteRun, in_place: SuiteRun) -> None:
    """Raise CannotJudge if a copy of the final tree has failures that the workspace does not."""
    real = set(map(failure_signature, in_place.failed))
    spurious = [case for case in on_copy.failed if failure_signature(case) not in real]
    if not spurious and (on_copy.cases or not in_place.cases):
        return
    copy = "a copy of the workspace"
    if on_copy.execution.lacks:
        copy += f" that lacks {on_copy.execution.lacks} (ignored, and new or too large)"
    raise CannotJudge(
        f"the starting code cannot be tested, because the suite does not work on {copy}:"
        f" {describe_cases(spurious) or on_copy.describe_exit()}"
    )


def _fails_as_in_place(control: CaseResult, at_start: CaseResult, in_place: CaseResult) -> bool:
    if failure_text(control) == failure_text(in_place):
        return True
    if failure_text(control) == failure_text(at_start):
        return False
    # The message differs in every run, so only its first word, the kind of error, can be compared.
    return failure_text(control).split()[:1] == failure_text(in_place).split()[:1]
