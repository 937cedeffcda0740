"""Finds the checks that an agent's changes give no cause to run."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import ClassVar, Protocol

from verifier.analysis.globs import path_matcher
from verifier.analysis.selectors import BadClaim, select
from verifier.execution.model import Program
from verifier.model.aliases import Json
from verifier.model.changes import paths_of
from verifier.suite.affected import AffectedParts
from verifier.suite.suites import Tolerance
from verifier.suite.trees import Trees


class ContractCheck(Protocol):
    """Says what a check may know of the other checks of its contract."""

    needs_coverage: ClassVar[bool]

    @property
    def type(self) -> str: ...

    @property
    def severity(self) -> str: ...

    @property
    def when(self) -> str: ...

    @property
    def under(self) -> list[str]: ...

    @property
    def selectors(self) -> list[str]: ...

    @property
    def file_claims(self) -> object: ...

    def program_for(self, report: Json) -> Program | None: ...

    def tolerance(self, report: Json) -> Tolerance | None: ...


class CheckScope:
    """`outside` gives the changed paths that no snapshot holds."""

    def __init__(
        self, checks: Sequence[ContractCheck], report: Json, trees: Trees, outside: Callable[[], list[str]]
    ) -> None:
        self._checks, self._report, self._trees, self._outside = checks, report, trees, outside

    def excludes(self, check: ContractCheck) -> str | None:
        """Say why a check need not run, or return None if it must."""
        if check.when == "always" and not check.under:
            return None
        if not self._changed:
            if any(map(self._is_claimed, check.selectors)):
                return None
            return "the agent changed nothing and makes no such claim"
        if check.under and not any(map(path_matcher(check.under), self._changed)):
            return f"nothing changed under {', '.join(check.under)}"
        program = check.program_for(self._report)
        if check.when == "affected" and program and not self._affected.include(program):
            return "the changes cannot reach this part"
        return None

    def reached(self, programs: list[Program]) -> list[Program]:
        """Return the programs that the changes can reach, or all of them if the changes reach none."""
        return [program for program in programs if program in self._needed] or programs

    @cached_property
    def _needed(self) -> list[Program | None]:
        return [check.program_for(self._report) for check in self._checks if not self.excludes(check)]

    @cached_property
    def _changed(self) -> list[str]:
        return [*paths_of(self._trees.changes.own + self._trees.changes.unclear), *self._outside()]

    @cached_property
    def _affected(self) -> AffectedParts:
        programs = (check.program_for(self._report) for check in self._checks if check.when == "affected")
        parts = {program.cwd for program in programs if program}
        return AffectedParts(self._trees.workspace, self._trees.handed_in, parts, self._changed)

    def _is_claimed(self, selector: str) -> bool:
        try:
            return any(select(selector, self._report)[0])
        except BadClaim:
            return False
