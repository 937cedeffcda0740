"""Keeps a test runner that this machine lacks from stopping work in another language."""

from collections.abc import Callable

from verifier.checks.base import Finding
from verifier.checks.context import Context
from verifier.errors import NotInstalled
from verifier.execution.model import Program


def unless_not_installed(context: Context, program: Program, evaluate: Callable[[Context], Finding]) -> Finding:
    """Return what `evaluate` finds. A runner that is missing is an error, unless the work has no need of it."""
    try:
        return evaluate(context)
    except NotInstalled as error:
        if context.suites.is_needless(program):
            return Finding("skipped", f"{error}, and {program.name} loads none of the changed files")
        raise NotInstalled(f"{error}, so {program.name} cannot run") from None
