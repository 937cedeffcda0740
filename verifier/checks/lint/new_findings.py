"""Judges a linter's run against its run on the starting snapshot."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Literal

from verifier import hosts
from verifier.checks.base import Finding, Location, listed
from verifier.checks.context import Context
from verifier.checks.lint.file_filter import as_argument
from verifier.checks.support.programs import finding
from verifier.errors import CannotJudge, NotInstalled
from verifier.execution.model import Execution, Program, describe_exit
from verifier.runners.detection.folders import ProjectFiles
from verifier.runners.linters import has_settings, launched_call
from verifier.runners.linting.matching import PlacedDiagnostic, unmatched
from verifier.runners.linting.model import WHOLE_FILE, Diagnostic, LintOutput
from verifier.suite.failures import without_numbers

_MAX_CODE = 300
_CANNOT_START = (126, 127)
_NOTHING_FOUND = Execution(0, "", 0, lint=LintOutput())
_NOT_INSTALLED = re.compile(
    r"python[\d.]*: No module named|no such command|is not installed for the toolchain|Failed to spawn"
    r"|missing packages|could not determine executable|Missing script|: (command )?not found|Command not found"
)


class LintComparison:
    """Judges one run of `program` on `tree`, or on the work as it was handed in if `tree` is None.

    With `names`, the program is given those files, and `names_at_start` on the starting snapshot.
    """

    def __init__(
        self,
        context: Context,
        program: Program,
        tree: str | None,
        *,
        names: Sequence[str] = (),
        names_at_start: Sequence[str] = (),
    ) -> None:
        self._context, self._program = context, program
        self._names, self._names_at_start = names, names_at_start
        self._call = launched_call(program.argv)
        self._tree = tree or context.end["tree"]
        self._ran_in_place = tree is None and not program.may_write
        self._run = context.run(self._given(names), tree)
        self._output = self._output_of(self._run)
        self._changes = context.workspace.diff(context.start["tree"], self._tree)
        self._changed = {change.path for change in self._changes}

    def judge(self) -> Finding:
        findings = self._own(self._output)
        if self._run.exit_status == 0:
            return self._judge_success(findings)
        if self._run.failed_build and self._start and self._start.failed_build and not self._output.findings:
            raise CannotJudge(f"as on the starting snapshot, {describe_exit(self._program, self._run)}")
        if unlike_start := self._unlike_start:
            return finding("failed", f"{describe_exit(self._program, self._run)}. {unlike_start}", self._run)
        if self._run.exit_status < 0 or not self._output.findings:
            return self._judge_no_findings()
        if self._start is None:
            return self._judge_alone(findings)
        gone, new = self._compare(findings)
        # Beside errors, warnings are not what makes the program fail.
        has_errors = any(map(self._is_error, self._output.findings))
        serious = [placed for placed in new if not has_errors or self._is_error(placed.finding)]
        if blamed := self._caused_by_changes(serious, self._start, were_fixed=bool(gone)):
            return self._naming("failed", "new", blamed)
        # Old findings do not explain why a program that passed now fails.
        is_unexplained = not has_errors or (findings and not serious)
        if self._new_errors or (is_unexplained and self._start.exit_status == 0):
            return finding("failed", describe_exit(self._program, self._run), self._run)
        if serious:
            return self._naming("warned", "possibly old", serious, "The starting code could not be checked as fully")
        if new:
            return self._naming("warned", "new", new)
        return self._judge_old_findings(findings, has_errors=has_errors)

    def _judge_alone(self, findings: list[Diagnostic]) -> Finding:
        """Judge a program that has no start to compare with."""
        placed = self._with_code(findings, self._tree)
        if blamed := self._on_new_lines(placed):
            return self._naming("failed", "new", blamed)
        if not placed:
            return self._judge_old_findings(findings, has_errors=True)
        return self._naming("warned", "possibly old", placed, "It was not set up at the start, and no line is new")

    def _judge_success(self, findings: list[Diagnostic]) -> Finding:
        # A program that succeeds names files for other reasons.
        findings = [diagnostic for diagnostic in findings if diagnostic.line != WHOLE_FILE]
        if any(diagnostic.path in self._changed for diagnostic in findings):
            try:
                new = self._compare(findings)[1]
            except CannotJudge as error:
                message = f"{self._program.name} passes, but its warnings cannot be compared with the start: {error}"
                return finding("warned", message, self._run)
            if self._start is None:
                new = self._on_new_lines(new)
            if new := [placed for placed in new if placed.path in self._changed]:
                return self._naming("warned", "new", new, "It exits with status 0")
        return finding("passed", f"{self._program.name} passes", self._run)

    def _judge_no_findings(self) -> Finding:
        failure = describe_exit(self._program, self._run)
        if self._start is None or self._start.exit_status != self._run.exit_status or self._new_errors:
            return finding("failed", failure, self._run)
        if self._run.exit_status in _CANNOT_START or _NOT_INSTALLED.search(self._run.output):
            raise CannotJudge(f"the program cannot start: {failure}")
        return finding("warned", f"no finding can be read: as on the starting snapshot, {failure}", self._run)

    def _judge_old_findings(self, findings: list[Diagnostic], *, has_errors: bool) -> Finding:
        message = f"{self._program.name} reports nothing new"
        if not findings:
            return finding("warned", f"{message}, but fails on files that git ignores", self._run)
        message += f"; {_counted(len(findings), 'old')} left"
        if self._output.stopped_early or self._output.errors:
            return finding("warned", f"{message}. An old error may have kept it from checking everything", self._run)
        if not has_errors:
            return finding("warned", f"{message}. It fails, as at the start, though all are warnings", self._run)
        return finding("passed", message, self._run)

    def _caused_by_changes(
        self, new: list[PlacedDiagnostic], start: Execution, *, were_fixed: bool
    ) -> list[PlacedDiagnostic]:
        """Return the new findings, without those that the run on the starting snapshot may have missed."""
        before = self._output_of(start)
        could_not_run = start.exit_status != 0 and not before.findings
        if could_not_run or (before.stopped_early and were_fixed):
            return self._on_new_lines(new)
        if not new or not self._ran_in_place or self._on_new_lines(new):
            return new
        # A copy may lack what it takes to see these, such as generated code.
        control = self._context.run(self._given(self._names), self._tree)
        seen = {(diagnostic.path, diagnostic.line) for diagnostic in self._output_of(control).findings}
        return [placed for placed in new if (placed.path, placed.finding.line) in seen]

    def _on_new_lines(self, findings: list[PlacedDiagnostic]) -> list[PlacedDiagnostic]:
        old_paths = [change.old_path or change.path for change in self._changes]
        old_code: set[str] = set()
        for lines in self._code(self._context.start["tree"], old_paths).values():
            old_code.update(lines)
        added = {change.path for change in self._changes if change.kind == "added"}

        def is_new(placed: PlacedDiagnostic) -> bool:
            if placed.finding.line == WHOLE_FILE:
                return placed.path in added
            return placed.path in self._changed and placed.code not in old_code

        return list(filter(is_new, findings))

    def _is_error(self, diagnostic: Diagnostic) -> bool:
        return not diagnostic.is_warning or bool(self._call and self._call.tool.fails_on_warnings)

    def _given(self, names: Iterable[str]) -> Program:
        program = self._program
        arguments = [as_argument(path, program.cwd) for path in names]
        if not arguments:
            return program
        return replace(program, argv=(*program.argv, *arguments), label=program.name)

    @property
    def _unlike_start(self) -> str | None:
        """Say why the start's findings excuse nothing. Only a type checker or a build reads the installed packages."""
        if (self._call and self._call.tool.kind in ("lint", "format")) or self._start is None:
            return None
        return self._start.unlike_start

    @cached_property
    def _start(self) -> Execution | None:
        """Return the run on the starting snapshot, or None if that lacks the program's folder or its settings."""
        if not self._changes and not self._context.changed_outside_tree:
            return self._run
        start = ProjectFiles(self._context.workspace, self._context.start["tree"])
        if self._was_set_up_since(start):
            return None
        names: set[str] = set()
        if self._names:
            # A type checker also reports on what the named files import, which the agent may have added to.
            reported = {diagnostic.path for diagnostic in self._output.findings}
            names = {*self._names_at_start, *(reported & start.entries.keys())}
            if not names:
                return _NOTHING_FOUND
        try:
            return self._context.run(self._given(sorted(names)), self._context.start["tree"])
        except CannotJudge as error:
            if isinstance(error, NotInstalled) or start.folder(self._program.cwd) is None:
                return None
            raise

    def _was_set_up_since(self, start: ProjectFiles) -> bool:
        # Whoever writes a command by hand means it to pass, with settings or without.
        if not self._program.look_up or self._call is None:
            return False
        name, cwd = self._call.tool.name, self._program.cwd
        before = start.folder(cwd)
        if before is None or has_settings(name, before):
            return False
        now = ProjectFiles(self._context.workspace, self._tree).folder(cwd)
        return now is not None and has_settings(name, now)

    @property
    def _output_at_start(self) -> LintOutput:
        return self._output_of(self._start or _NOTHING_FOUND)

    @cached_property
    def _new_errors(self) -> set[str]:
        return _signatures(self._output.errors) - _signatures(self._output_at_start.errors)

    def _compare(self, findings: list[Diagnostic]) -> tuple[list[PlacedDiagnostic], list[PlacedDiagnostic]]:
        renamed = {change.old_path: change.path for change in self._changes if change.old_path}
        before = self._with_code(self._own(self._output_at_start), self._context.start["tree"])
        before = [replace(placed, path=renamed.get(placed.path, placed.path)) for placed in before]
        return unmatched(before, self._with_code(findings, self._tree))

    def _with_code(self, findings: list[Diagnostic], tree: str) -> list[PlacedDiagnostic]:
        files = self._code(tree, {diagnostic.path for diagnostic in findings})
        placed = []
        for diagnostic in findings:
            lines = files.get(diagnostic.path, [])
            code = "".join(lines[diagnostic.line - 1 : diagnostic.line])
            placed.append(PlacedDiagnostic(diagnostic, diagnostic.path, code))
        return placed

    def _code(self, tree: str, paths: Iterable[str]) -> dict[str, list[str]]:
        return {
            path: ["".join(line.decode("utf-8-sig", "replace").split())[:_MAX_CODE] for line in content.splitlines()]
            for path, content in self._context.workspace.read_many(tree, paths).items()
        }

    def _own(self, output: LintOutput) -> list[Diagnostic]:
        """Return the findings outside ignored files and other agents' worktrees, which no snapshot holds to compare."""
        return [diagnostic for diagnostic in output.findings if not f"{diagnostic.path}/".startswith(self._ignored)]

    @cached_property
    def _ignored(self) -> tuple[str, ...]:
        return tuple(f"{path}/" for path in (*self._context.workspace.ignored(), *hosts.WORKTREE_FOLDERS))

    def _output_of(self, run: Execution) -> LintOutput:
        if run.lint is None:
            raise CannotJudge(f"the output of {self._program.name} was not read on {run.ran_on}")
        return run.lint

    def _naming(
        self, status: Literal["failed", "warned"], kind: str, found: Sequence[PlacedDiagnostic], note: str = ""
    ) -> Finding:
        named = [placed.finding for placed in found]
        message = f"{self._program.name} reports {_counted(len(named), kind)}: {listed(map(str, named))}"
        unsaid = f"{self._program.name} names this file"
        locations = tuple(Location(place.path, max(place.line, 1), place.message or unsaid) for place in named)
        if note:
            message += f". {note}"
        return replace(finding(status, message, self._run), locations=locations)


def _signatures(lines: Iterable[str]) -> set[str]:
    """Return the lines without numbers, places and plurals, which differ between two runs that fail alike."""
    return {" ".join(re.sub(r"s\b", "", without_numbers(line)).split()) for line in lines} - {""}


def _counted(count: int, kind: str) -> str:
    return f"{count} {kind} finding" if count == 1 else f"{count} {kind} findings"
