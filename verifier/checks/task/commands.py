"""Judges the `commands` key of a task. verifier runs only the contract's commands, and never a task's."""

import re
from functools import cached_property

from verifier.analysis.selectors import BadClaim
from verifier.analysis.shell.model import Command
from verifier.analysis.syntax.layout import named_as_test
from verifier.checks.base import Finding
from verifier.checks.commands_ran import CommandHistory, HiddenStatus, substance
from verifier.checks.context import Context
from verifier.checks.support.own_work import without_others
from verifier.errors import NotInstalled
from verifier.execution.model import Program, describe_exit
from verifier.model.task import RequirementResult, Task
from verifier.runners.detection.folders import ProjectFiles
from verifier.runners.model import CaseResult, TestId
from verifier.runners.names import cases_in_file
from verifier.runners.same_command import ToolRun, looks_like_a_check, tool_runs
from verifier.suite.failures import describe_cases

_FAILED = re.compile(r"^(FAIL|ERROR)\w*\s|\b[1-9]\d* (failed|failing|errors?)\b", re.MULTILINE)


def succeeded(context: Context, task: Task) -> list[RequirementResult]:
    history, own_runs = CommandHistory(context), _OwnRuns(context)
    return [_result(line, history, own_runs) for line in task.commands]


def may_need_own_run(task: Task) -> bool:
    """Tell whether a command may be one that the contract runs, so that it must wait for the contract's turn."""
    try:
        return any(looks_like_a_check(command.words) for line in task.commands for command in substance(line))
    except BadClaim:
        return False


def _result(line: str, history: CommandHistory, own_runs: "_OwnRuns") -> RequirementResult:
    message = f"`{line}` succeeded"
    try:
        for command in substance(line):
            try:
                history.confirm(command, line)
            except HiddenStatus as hidden:
                # If the parent wrote `!`, `|` or `||`, it wants something else than this command's success.
                found = None if command.masked else own_runs.judge(command, hidden.folder)
                if found is None:
                    raise
                if found.status == "failed":
                    return "unmet", f"`{line}` does not succeed in verifier's own run: {found.message}"
                # Our run has other tests and options, so it cannot overrule what the agent's own printed.
                if _FAILED.search(hidden.output):
                    raise
                message = f"`{line}` succeeds in verifier's own run"
    except BadClaim as error:
        return "unmet", str(error)
    return "met", message


class _OwnRuns:
    def __init__(self, context: Context) -> None:
        self._context = context

    def judge(self, command: Command, folder: str) -> Finding | None:
        """Judge a command by the contract's runs, or return None if they do not cover all of it."""
        handed_in = ProjectFiles(self._context.workspace, self._context.end["tree"])
        variables = dict(word.split("=", 1) for word in command.assignments)
        found = None
        for wanted in tool_runs(handed_in, command.words, folder, variables):
            found = self._judge_one(wanted)
            if found is None or found.status == "failed":
                break
        return found

    @cached_property
    def _ours(self) -> list[tuple[Program, ToolRun]]:
        # The contract's rules and scripts run as they were at the start.
        start = ProjectFiles(self._context.workspace, self._context.start["tree"])
        found = []
        for program in self._context.programs:
            found += [(program, run) for run in tool_runs(start, program.argv, program.cwd, program.env)]
        return found

    def _judge_one(self, wanted: ToolRun) -> Finding | None:
        for program, ours in self._ours:
            paths = wanted.paths_beyond(ours)
            if paths is None or (paths and not program.runs_tests):
                continue
            if found := self._by_program(program, paths):
                return found
        return None

    def _by_program(self, program: Program, paths: list[str]) -> Finding | None:
        context = self._context

        def judge(tree: str | None) -> Finding:
            if not program.runs_tests:
                execution = context.run(program, tree)
                return Finding("failed" if execution.exit_status else "passed", describe_exit(program, execution))
            suite = context.suites.of(program)
            run = suite.run(tree)
            chosen = [self._cases_under(path, run.cases) for path in paths]
            if not all(chosen) or (suite.affected_files and not paths):
                return Finding("skipped", "not all of those tests ran")
            failed = [case for case in run.failed if not paths or any(case in cases for cases in chosen)]
            if failed:
                return Finding("failed", describe_cases(failed))
            is_explained = bool(paths and run.failed)
            return Finding("failed" if run.exit_status and not is_explained else "passed", run.describe_exit())

        try:
            found = without_others(context, judge(None), judge)
        except NotInstalled:
            return None
        return None if found.status == "skipped" else found

    def _cases_under(self, path: str, cases: list[CaseResult]) -> list[CaseResult]:
        """Return the results of a test, a file or a folder, or none unless each of its test files has some."""
        tree = self._context.end["tree"]
        place = f"{TestId.parse(path).file}/"
        files = [file for file in self._context.workspace.paths(tree) if f"{file}/".startswith(place)]
        found = self._context.named_tests.results(path, cases, tree)
        if files and all(cases_in_file(file, found) for file in filter(named_as_test, files)):
            return found
        return []
