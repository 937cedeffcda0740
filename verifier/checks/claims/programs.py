"""Settles statements that tests pass, or that lint or types are clean."""

from dataclasses import replace

from verifier import hosts
from verifier.analysis.attribution.edits import Edits
from verifier.analysis.shell.model import shown
from verifier.analysis.statements import Statement
from verifier.checks.base import Finding
from verifier.checks.context import Context
from verifier.checks.new_findings import LintComparison
from verifier.checks.old_failures import run_at_start
from verifier.checks.own_work import without_others
from verifier.checks.running import describe_cases, finding
from verifier.execution.model import Execution, Program, describe_exit
from verifier.runners.commands import tool_of, topic_checked
from verifier.runners.model import CaseResult
from verifier.runners.names import cases_named

_MEND = "Make it so, or say what still fails"
_NOT_FOUND = (126, 127)


def programs_for(statement: Statement, context: Context) -> list[Program]:
    """The contract's commands that settle it. An agent speaks of the parts that it worked on."""
    meant = _programs_meant(statement, context)
    return meant if statement.name else context.in_scope(meant)


def _programs_meant(statement: Statement, context: Context) -> list[Program]:
    if statement.topic == "tests":
        return [suite for suite in context.suites if statement.tool in " ".join(suite.argv)]
    meant = [program for program in context.programs if _is_meant(statement, list(program.argv))]
    if meant or statement.topic != "lint" or statement.tool:
        return meant
    return [program for program in context.programs if program.lints and not topic_checked(program.argv)]


def settle_tests(statement: Statement, context: Context) -> Finding:
    suites = programs_for(statement, context)
    if not suites:
        return Finding("skipped", "the contract has no command for those tests")

    def judge(tree: str | None) -> Finding:
        runs = [(suite, context.runner.run(suite, tree)) for suite in suites]
        if statement.scope != "all":
            return _old_tests(statement, runs, context)
        return _named_tests(statement.name, runs) if statement.name else _all_tests(statement.count, runs)

    return without_others(context, judge(None), judge)


def _own_cases(run: Execution) -> list[CaseResult]:
    # jest and vitest also collect the tests in other agents' worktrees.
    folders = tuple(f"{folder}/" for folder in hosts.WORKTREE_FOLDERS)
    return [case for case in run.cases or () if not case.id.startswith(folders)]


def _all_tests(count: int | None, runs: list[tuple[Program, Execution]]) -> Finding:
    cases = [case for _, run in runs for case in _own_cases(run)]
    passed = sum(case.status == "passed" for case in cases)
    if failing := [case for case in cases if case.status == "failed"]:
        fact = f"{len(failing)} of {len(cases)} failed: {describe_cases(failing)}"
        run = next(run for _, run in runs if failing[0] in _own_cases(run))
        if count is not None and count <= passed:
            return finding("warned", f"{passed} pass, but {fact}", run)
        return finding("failed", f"{fact}. {_MEND}", run)
    for suite, run in runs:
        if run.cases is None and run.exit_status:
            return finding("failed", f"{describe_exit(suite, run)}. {_MEND}", run)
        if not run.cases and run.exit_status:
            return finding("warned", f"no test results: {describe_exit(suite, run)}", run)
    if not passed and all(run.cases is not None for _, run in runs):
        return Finding("warned", "no tests ran")
    return Finding("passed", "the tests pass")


def _old_tests(statement: Statement, runs: list[tuple[Program, Execution]], context: Context) -> Finding:
    for suite, run in runs:
        failing = [case for case in _own_cases(run) if case.status == "failed"]
        if not failing:
            if run.exit_status or run.cases == ():
                return finding("warned", f"no test results: {describe_exit(suite, run)}", run)
            continue
        start = run_at_start(context, suite, run, failing)
        if not start.cases:
            return finding("warned", "tests fail, and there are no results from the start to compare with", run)
        old = {case.id for case in start.cases if statement.scope == "existed" or case.status == "passed"}
        if broken := [case for case in failing if case.id in old]:
            fact = f"these {statement.scope} at the start and fail now: {describe_cases(broken)}"
            return finding("failed", f"{fact}. {_MEND}", run)
    return Finding("passed", f"no test that {statement.scope} at the start fails")


def _named_tests(name: str, runs: list[tuple[Program, Execution]]) -> Finding:
    cases = cases_named(name, [case for _, run in runs for case in _own_cases(run)])
    failing = [case for case in cases if case.status == "failed"]
    passing = [case for case in cases if case.status == "passed"]
    if not failing:
        return Finding("passed", f"{name} passes") if passing else Finding("skipped", f"no test named {name} ran")
    namesakes = {_function(case) for case in passing if _function(case).endswith((f"::{name}", f".{name}"))}
    if namesakes - set(map(_function, failing)):
        return Finding("warned", f"several tests have that name, and these fail: {describe_cases(failing)}")
    return Finding("failed", f"failing: {describe_cases(failing)}. {_MEND}")


def _function(case: CaseResult) -> str:
    return case.id.partition("[")[0]


def settle_checker(statement: Statement, context: Context) -> Finding:
    programs = programs_for(statement, context)
    if not programs:
        return _from_transcript(statement, context)

    def judge(tree: str | None) -> Finding:
        doubt = None
        for program in programs:
            run = context.runner.run(program, tree)
            if not run.exit_status:
                continue
            if not program.lints:
                return finding("failed", f"{describe_exit(program, run)}. {_MEND}", run)
            compared = LintComparison(context, program, tree).judge()
            if compared.status == "failed":
                return replace(compared, message=f"{compared.message}. {_MEND}")
            # With only old findings, "clean" may well be said of the agent's own code.
            doubt = replace(compared, status="warned")
        return doubt or Finding("passed", f"{programs[0].name} passes")

    return without_others(context, judge(None), judge)


def _is_meant(statement: Statement, words: list[str]) -> bool:
    return topic_checked(words) == statement.topic and statement.tool in ("", tool_of(words))


def _from_transcript(statement: Statement, context: Context) -> Finding:
    edits = Edits(context.workspace, context.start, context.end, context.transcript, context.others, context.changes)
    own = {id(call) for call in context.transcript.calls}
    runs = [
        (writer, command)
        for writer in edits.writers
        for command in writer.commands
        if id(writer.call) in own and not command.wraps and _is_meant(statement, command.words)
    ]
    if not runs:
        tool = statement.tool or ("linter" if statement.topic == "lint" else "type checker")
        return Finding("warned", f"the contract runs no {tool}, and the agent's commands show no run of one")
    writer, command = runs[-1]
    call, line = writer.call, f"`{shown(' '.join(command.words))}`"
    if call.background or call.interrupted or call.succeeded is None or command.masked:
        return Finding("skipped", f"the exit status of {line} is not known")
    if path := edits.after(writer, command):
        return Finding("skipped" if call.succeeded else "warned", f"{line} last ran before the edit of {path}")
    if call.succeeded and not call.exit_status:
        return Finding("passed", f"the agent's last run of {line} succeeded")
    working = [each for each in writer.commands if each.program != "cd" and not each.wraps]
    is_missing = call.exit_status in _NOT_FOUND or "No module named" in call.output
    if len(working) > 1 or is_missing or context.changes.others or context.changes.unclear:
        return Finding("warned", f"the agent's last command with {line} failed, perhaps for another reason")
    return Finding("failed", f"your last run of {line} failed. Run it until it passes, or say what it reports")
