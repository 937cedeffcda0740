"""Which checks an agent's changes give no cause to run."""

from functools import cached_property

from verifier.analysis.globs import path_matcher
from verifier.analysis.selectors import BadClaim, select
from verifier.checks.base import Check
from verifier.checks.context import Context
from verifier.execution.model import Program
from verifier.model.changes import paths_of
from verifier.suite.affected import AffectedParts


class CheckScope:
    def __init__(self, checks: list[Check], context: Context) -> None:
        self._checks, self._context = checks, context

    def excludes(self, check: Check) -> str | None:
        """Why the check need not run."""
        if check.when == "always" and not check.under:
            return None
        if not self._changed:
            is_claimed = any(map(self._is_claimed, check.selectors))
            return None if is_claimed else "the agent changed nothing and makes no such claim"
        if check.under and not any(map(path_matcher(check.under), self._changed)):
            return f"nothing changed under {', '.join(check.under)}"
        program = check.program_for(self._context)
        if check.when == "affected" and program and not self._affected.include(program):
            return "the changes cannot reach this part"
        return None

    def programs_left_out(self) -> list[Program]:
        programs = [(check, check.program_for(self._context)) for check in self._checks]
        needed = [program for check, program in programs if program and not self.excludes(check)]
        return [program for _, program in programs if program and program not in needed]

    @cached_property
    def _changed(self) -> list[str]:
        return paths_of(self._context.changes.own + self._context.changes.unclear)

    @cached_property
    def _affected(self) -> AffectedParts:
        context = self._context
        programs = (check.program_for(context) for check in self._checks if check.when == "affected")
        parts = {program.cwd for program in programs if program}
        return AffectedParts(context.workspace, context.end["tree"], parts, self._changed)

    def _is_claimed(self, selector: str) -> bool:
        try:
            return any(select(selector, self._context.report)[0])
        except BadClaim:
            return False
