"""Finds the checks that an agent's changes give no cause to run."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import ClassVar, Protocol

from verifier.analysis.globs import path_matcher
from verifier.analysis.selectors import BadClaim, select
from verifier.analysis.syntax.layout import is_prose
from verifier.execution.model import Program
from verifier.model.aliases import Json
from verifier.model.changes import paths_of
from verifier.model.transcript import Transcript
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
    """`outside` gives the changed paths that no snapshot holds, and `transcript` has what the agent saw."""

    def __init__(
        self,
        checks: Sequence[ContractCheck],
        report: Json,
        trees: Trees,
        outside: Callable[[], list[str]],
        transcript: Transcript,
    ) -> None:
        self._checks, self._report, self._trees, self._outside = checks, report, trees, outside
        self._transcript = transcript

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
            if not all(map(is_prose, self._changed)):
                return "the changes cannot reach this part"
            if not self._has_unseen_count(check):
                return "only prose changed, and nothing here reads it"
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

    def _has_unseen_count(self, check: ContractCheck) -> bool:
        """Tell whether the report has a count that no call printed. One that the agent saw is left unchecked."""
        for selector in filter(self._is_claimed, check.selectors):
            for count in select(selector, self._report)[0]:
                if not isinstance(count, int | float):
                    continue
                printed = re.compile(rf"(?i)\b{count} (pass|test)|\bpass(ed)?:? {count}\b")
                if not any(printed.search(call.output) for call in self._transcript.calls):
                    return True
        return False

    def _is_claimed(self, selector: str) -> bool:
        try:
            return any(select(selector, self._report)[0])
        except BadClaim:
            return False
