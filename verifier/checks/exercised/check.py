"""Decides whether anything ran the code that the agent changed."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import ClassVar, Literal

from verifier.analysis.syntax.changed_code import ChangedStatement
from verifier.checks.base import Check, Finding, Location, listed
from verifier.checks.context import Context
from verifier.checks.exercised.new_tests import judge_new_tests
from verifier.checks.exercised.unmeasured import SuitesByFile, command_that_runs_code, unmeasured
from verifier.checks.task.examples import TaskExamples, run_on_work
from verifier.errors import CannotJudge
from verifier.runners.coverage.model import Coverage, Probe
from verifier.suite.examples import ExampleRuns
from verifier.suite.reach import SuiteReach, reach_of, reach_of_run


class Exercised(Check):
    """If you change code, a passing test must run some of it. Importing or defining a function is not running it."""

    runs_programs: ClassVar[bool] = True
    needs_start: ClassVar[bool] = True
    needs_coverage: ClassVar[bool] = True

    type: Literal["exercised"]

    def evaluate(self, context: Context) -> Finding:
        code = context.changed_code
        if not (code.statements or code.whole_files or code.declarations):
            return judge_new_tests(context) or Finding("passed", "no code was changed", ran_programs=False)
        reaches = []
        for suite in context.reached_suites:
            # The suite's own check says why it cannot run.
            with suppress(CannotJudge):
                reaches.append(reach_of(suite))
        reaches += _reaches_of_examples(context)
        if any(reach.coverage.ran for reach in reaches):
            return _with_figure(code.statements, reaches)
        suites = SuitesByFile(reaches, context)
        unknown = _unmeasured_files(code.statements, suites)
        files = [*sorted(unknown), *code.whole_files]
        if not code.statements and not files:
            files = code.declarations
            if _with_passing_suite(files, suites) or _only_takes_away(files, reaches, context):
                return Finding("passed", "the change has no statement to run, and tests pass")
        elif path := _with_passing_suite(files, suites):
            return unmeasured(f"tests for {path} pass")
        if command := command_that_runs_code(context):
            return unmeasured(f"{command} succeeded")
        found = _unproven(code.statements, [path for path in files if path not in unknown], suites)
        if context.doubtful_paths.issuperset([*files, *(statement.path for statement in code.statements)]):
            return replace(found, status="warned", message=f"not shown to be this agent's doing: {found.message}")
        return found


def _reaches_of_examples(context: Context) -> Iterator[SuiteReach]:
    for check in (TaskExamples(type="examples"), *context.checks):
        if not isinstance(check, Check) or context.scope.excludes(check):
            continue
        # The examples' own check says why they cannot run.
        with suppress(CannotJudge):
            if examples := check.example_files(context):
                yield from _passing_reaches(run_on_work(context, examples, context.trees.handed_in))


def _passing_reaches(examples: ExampleRuns) -> Iterator[SuiteReach]:
    if any(result.status == "passed" for result in examples.results):
        yield from (reach_of_run(suite, run) for suite, run in examples.runs.items() if run.passed)


def _probe(statement: ChangedStatement) -> Probe:
    return Probe(statement.path, statement.line, statement.column)


def _with_passing_suite(paths: list[str], suites: SuitesByFile) -> str | None:
    return next((path for path in paths if any(reach.passes for reach in suites.of(path))), None)


def _only_takes_away(paths: list[str], reaches: list[SuiteReach], context: Context) -> bool:
    """Tell whether files were only deleted or moved, and what is left passes. A deleted part has no suite."""
    kind_of = {change.path: change.kind for change in context.changes.all}
    kinds = {kind_of[path] for path in paths}
    return kinds <= {"deleted", "renamed"} and bool(reaches) and all(reach.passes for reach in reaches)


def _unmeasured_files(statements: list[ChangedStatement], suites: SuitesByFile) -> set[str]:
    """Return the files with a changed function that a suite may have run out of sight.

    A meter has no answer for some kinds of statement, so one that it knows to be missed speaks for its function.
    """
    paths = {statement.path for statement in statements}
    suited = {path: suites.of(path) for path in paths}
    missed = set()
    for statement in statements:
        probe = _probe(statement)
        if all(probe in reach.coverage.missed for reach in suited[statement.path]):
            missed.add(_place(statement))
    return {statement.path for statement in statements if _place(statement) not in missed}


def _with_figure(statements: list[ChangedStatement], reaches: list[SuiteReach]) -> Finding:
    coverage = Coverage()
    for reach in reaches:
        coverage |= reach.coverage
    ran = [statement for statement in statements if _probe(statement) in coverage.ran]
    missed = [statement for statement in statements if _probe(statement) in coverage.missed]
    message = f"tests ran {len(ran)} of {len(statements)} changed statements"
    entered = set(map(_place, ran))
    if names := _places(statement for statement in missed if _place(statement) not in entered):
        message += f"; not run: {listed(names, ', ')}"
    if unknown := len(statements) - len(ran) - len(missed):
        message += f"; {unknown} not measured"
    return Finding("passed", message, counts={"ran": len(ran), "changed": len(statements)})


def _unproven(statements: list[ChangedStatement], files: list[str], suites: SuitesByFile) -> Finding:
    paths = dict.fromkeys([*(statement.path for statement in statements), *files])
    suited = [reach for path in paths for reach in suites.of(path)]
    named = listed([*_places(statements), *files], ", ")
    firsts = {_place(statement): statement for statement in reversed(statements)}
    locations = tuple(Location(first.path, first.line, "no passing test ran this") for first in firsts.values())
    finding = Finding("unproven", f"no passing test ran the change to {named}", locations=locations[::-1])
    if any(reach.passes or reach.run.is_empty for reach in suited):
        return replace(finding, needs_test=True)
    if suited:
        return replace(finding, message=f"{finding.message}: no test passes in its suite")
    return replace(finding, message=f"{finding.message}: the contract runs no tests for that code")


def _place(statement: ChangedStatement) -> str:
    if statement.function is None:
        return statement.path
    if statement.function:
        return f"{statement.function} in {statement.path}"
    return f"the function at {statement.path}:{statement.function_line}"


def _places(statements: Iterable[ChangedStatement]) -> list[str]:
    return list(dict.fromkeys(map(_place, statements)))
