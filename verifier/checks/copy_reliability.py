"""Checks whether a failure on a copy was caused by copying, by comparing with a run in the workspace."""

from verifier.checks.context import Context
from verifier.checks.moved_tests import match_results
from verifier.checks.running import cases_of, describe_cases, failure_signature, failure_text
from verifier.errors import CannotJudge
from verifier.execution.model import Execution, Program, describe_exit
from verifier.runners.model import CaseResult


def require_real_old_failures(
    context: Context, program: Program, start: Execution, in_place: Execution, failures: list[CaseResult]
) -> None:
    """Raise CannotJudge if one of `failures`, from the workspace, may have failed at the start only as a copy.

    A test that fails alike in both is taken to be an old failure. For any other, the final tree is run on a copy too.
    """
    failing = set(failures)
    doubtful = [
        (then, now)
        for then, now in match_results(context, start, in_place)
        if now and now in failing and then.status == "failed" and failure_text(then) != failure_text(now)
    ]
    if not doubtful:
        return
    control = context.runner.run(program, context.end["tree"])
    on_copy: dict[str, list[CaseResult]] = {}
    for case in cases_of(control, "failed"):
        on_copy.setdefault(case.id, []).append(case)
    unproven = [
        (then, now)
        for then, now in doubtful
        if not any(_fails_as_in_place(case, then, now) for case in on_copy.get(now.id, ()))
    ]
    if unproven:
        raise CannotJudge(
            f"fails now, and may have passed at the start: {describe_cases(now for _, now in unproven)}. The starting"
            " code can be run only on a copy of the workspace, and copying changes how it fails:"
            f" {describe_cases(then for then, _ in unproven)}"
        )


def _fails_as_in_place(control: CaseResult, at_start: CaseResult, in_place: CaseResult) -> bool:
    if failure_text(control) == failure_text(in_place):
        return True
    if failure_text(control) == failure_text(at_start):
        return False
    # The message differs in every run, so only its first word, the kind of error, can be compared.
    return failure_text(control).split()[:1] == failure_text(in_place).split()[:1]


def require_reliable_copy(context: Context, program: Program, on_copy: Execution) -> None:
    """Raise CannotJudge if `on_copy`, a run on a copy of the final tree, fails only because it is a copy."""
    if on_copy.succeeded:
        return
    if not on_copy.approximate and (
        cases_of(on_copy, "passed") or cases_of(context.runner.run(program, context.start["tree"]), "passed")
    ):
        return
    in_place = context.runner.run(program)
    real = {failure_signature(case) for case in cases_of(in_place, "failed")}
    spurious = [case for case in cases_of(on_copy, "failed") if failure_signature(case) not in real]
    if spurious or (in_place.cases and not on_copy.cases):
        lack = f" that lacks {on_copy.lacks} (ignored, and new or too large)" if on_copy.lacks else ""
        raise CannotJudge(
            f"the starting code cannot be tested, because the suite does not work on a copy of the workspace{lack}:"
            f" {describe_cases(spurious) or describe_exit(program, on_copy)}"
        )
