"""Holds the `lint` check."""

import re
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath
from typing import ClassVar, Literal

from pydantic import field_validator

from verifier.checks.base import Finding
from verifier.checks.context import Context
from verifier.checks.lint.file_filter import FileFilter
from verifier.checks.lint.new_findings import LintComparison
from verifier.checks.support.own_work import without_others
from verifier.checks.support.programs import ProgramCheck
from verifier.errors import NotInstalled
from verifier.execution.model import Program
from verifier.model.aliases import Json
from verifier.model.changes import paths_of
from verifier.runners.linters import WITHOUT_CACHES, as_read_only, as_written
from verifier.suite import budget

_FIXES = ("--fix", "--fix-only", "--write")


class Lint(ProgramCheck):
    """The verifier runs this linter, type checker or build. It must report nothing that it did not at the start."""

    needs_start: ClassVar[bool] = True
    literal_fields: ClassVar[tuple[str, ...]] = (*ProgramCheck.literal_fields, "files")
    most_runs: ClassVar[int] = budget.LINT

    type: Literal["lint"]
    files: FileFilter | None = None
    """Run it only for the changed files that pass this filter, as a hook of pre-commit is."""

    @field_validator("run")
    @classmethod
    def _does_not_fix(cls, run: list[str]) -> list[str]:
        if option := next((word for word in run if word in _FIXES), None):
            raise ValueError(f"with {option} the program would mend findings and not report them; leave it out")
        return run

    def program_for(self, report: Json) -> Program | None:
        # Without the names of files, the command is not whole.
        if self.files and self.files.pass_names:
            return None
        return self._program

    def evaluate(self, context: Context) -> Finding:
        try:
            return without_others(context, self._judge(context, None), partial(self._judge, context))
        except NotInstalled as error:
            return Finding("skipped", re.sub(r"(?m)(?<=is not installed)$", " here", str(error)))

    def _judge(self, context: Context, tree: str | None) -> Finding:
        if self.files is None:
            return LintComparison(context, self._program, tree).judge()
        workspace, start, end = context.workspace, context.start["tree"], tree or context.end["tree"]
        changed = paths_of(workspace.diff(start, end))
        if self.files.pass_names:
            changed = [path for path in changed if PurePosixPath(path).is_relative_to(self.cwd)]
        now, before = self.files.select(workspace, end, changed), self.files.select(workspace, start, changed)
        if self.files.pass_names and now:
            return LintComparison(context, self._program, tree, names=now, names_at_start=before).judge()
        # A program that finds its own files may fail because one was deleted.
        if not self.files.pass_names and (now or before):
            return LintComparison(context, self._program, tree).judge()
        return Finding("skipped", "none of the files that it checks changed")

    @property
    def _program(self) -> Program:
        program = self.as_configured(
            Program(tuple(self.run), self.timeout, self.cwd, self.env, lints=True, may_write=True)
        )
        if read_only := as_read_only(self.run):
            env = WITHOUT_CACHES | self.env
            return replace(program, argv=tuple(read_only), env=env, label=program.name, may_write=False)
        if (written := as_written(self.run)) != self.run:
            return replace(program, label=Program(tuple(written), self.timeout).name)
        return program
