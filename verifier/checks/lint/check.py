"""Holds the `lint` check."""

from dataclasses import replace
from typing import ClassVar, Literal

from pydantic import field_validator

from verifier.checks.base import Finding
from verifier.checks.context import Context
from verifier.checks.lint.new_findings import LintComparison
from verifier.checks.support.own_work import without_others
from verifier.checks.support.programs import ProgramCheck
from verifier.execution.model import Program
from verifier.model.aliases import Json
from verifier.runners.linters import as_read_only
from verifier.suite import budget

_FIXES = ("--fix", "--fix-only", "--write")


class Lint(ProgramCheck):
    """The verifier runs this linter, type checker or build. It must report nothing that it did not at the start."""

    needs_start: ClassVar[bool] = True
    most_runs: ClassVar[int] = budget.LINT

    type: Literal["lint"]

    @field_validator("run")
    @classmethod
    def _does_not_fix(cls, run: list[str]) -> list[str]:
        if option := next((word for word in run if word in _FIXES), None):
            raise ValueError(f"with {option} the program would mend findings and not report them; leave it out")
        return run

    def program_for(self, report: Json) -> Program:
        program = self.as_configured(
            Program(tuple(self.run), self.timeout, self.cwd, self.env, lints=True, may_write=True)
        )
        if read_only := as_read_only(self.run):
            return replace(program, argv=tuple(read_only), label=program.name, may_write=False)
        return program

    def evaluate(self, context: Context) -> Finding:
        program = self.program_for(context.report)

        def judge(tree: str | None) -> Finding:
            return LintComparison(context, program, tree).judge()

        return without_others(context, judge(None), judge)
