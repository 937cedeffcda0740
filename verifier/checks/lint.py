"""The `lint` check."""

import os
from dataclasses import replace
from typing import ClassVar, Literal

from pydantic import field_validator

from verifier.checks.base import Finding
from verifier.checks.context import Context
from verifier.checks.new_findings import LintComparison
from verifier.checks.own_work import MAX_RERUNS, without_others
from verifier.checks.running import RUNS_IN_PLACE, ProgramCheck
from verifier.checks.tools import tool_of
from verifier.execution.model import Program

# These write only caches, so they run in the workspace, where those are warm. Any other program runs on a copy.
# Each has the options that overrule what a project's settings may ask for.
_READ_ONLY: dict[tuple[str, ...], tuple[str, ...]] = {
    ("ruff", "check"): ("--no-fix", "--no-fix-only"),
    ("mypy",): ("--no-pretty",),
    ("pyright",): (),
    ("flake8",): (),
    ("pylint",): (),
    ("eslint",): (),
    ("vet",): (),
    ("clippy",): (),
}
_SCRIPT_RUNNERS = {"npm", "pnpm", "yarn", "bun", "make", "just", "hatch", "pdm"}
_FIXES = ("--fix", "--fix-only", "--write")


class Lint(ProgramCheck):
    """The verifier runs this linter, type checker or build. It must report nothing that it did not at the start."""

    needs_start: ClassVar[bool] = True
    most_runs: ClassVar[int] = RUNS_IN_PLACE + MAX_RERUNS + 2

    type: Literal["lint"]

    @field_validator("run")
    @classmethod
    def _does_not_fix(cls, run: list[str]) -> list[str]:
        if option := next((word for word in run if word in _FIXES), None):
            raise ValueError(f"with {option} the program would mend findings and not report them; leave it out")
        return run

    def program_for(self, context: Context) -> Program:
        program = Program(tuple(self.run), self.timeout, self.cwd, self.env, lints=True, may_write=True)
        names = [os.path.basename(word) for word in self.run]
        tool = tool_of(self.run)
        # A script that is named after a tool may do anything.
        if not tool or names[0] in _SCRIPT_RUNNERS:
            return program
        start = names.index(tool)
        for words, options in _READ_ONLY.items():
            end = start + len(words)
            if tuple(names[start:end]) == words:
                argv = (*self.run[:end], *(option for option in options if option not in self.run), *self.run[end:])
                return replace(program, argv=argv, label=program.name, may_write=False)
        return program

    def evaluate(self, context: Context) -> Finding:
        program = self.program_for(context)

        def judge(tree: str | None) -> Finding:
            return LintComparison(context, program, tree).judge()

        return without_others(context, judge(None), judge)
