"""Checks whether a failure on a copy was caused by copying, by comparing with a run in the workspace."""

from verifier.checks.context import Context
from verifier.checks.running import cases_of, describe_cases, failure_signature
from verifier.errors import CannotJudge
from verifier.execution.model import Execution, Program, describe_exit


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
