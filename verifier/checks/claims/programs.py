"""Settles statements that tests pass, or that lint or types are clean."""

import re
from collections.abc import Callable
from dataclasses import replace

from verifier.analysis.attribution.writing_calls import WritingCall
from verifier.analysis.shell.effects import only_reads
from verifier.analysis.shell.model import Command, shown
from verifier.analysis.shell.writes import writes
from verifier.analysis.statements import Statement
from verifier.analysis.statements.output import in_words, shows_failure
from verifier.analysis.statements.subjects import runs_a_part
from verifier.checks.base import Finding, listed
from verifier.checks.context import Context
from verifier.checks.lint import Lint
from verifier.checks.lint.new_findings import LintComparison
from verifier.checks.support.own_work import others_may_affect_tests, without_others
from verifier.checks.support.programs import finding
from verifier.errors import NotInstalled
from verifier.execution.model import Execution, Program, describe_exit
from verifier.runners.commands import runs_tests, tool_of, topic_checked
from verifier.runners.names import cases_named
from verifier.suite.failures import describe_cases
from verifier.suite.likely_first import StoppedEarly
from verifier.suite.run import SuiteRun
from verifier.suite.suites import Suite

_MEND = "Make it so, or say what still fails"
_NOT_FOUND = (126, 127)
_TEST_NAME = re.compile(r"(^|[/:])(test_|Test[A-Z])|[._](test|spec)\.")
_TEST_WORD = re.compile(r"test|spec|check|prove|busted|bats|tox|nox", re.IGNORECASE)


def programs_for(statement: Statement, context: Context) -> list[Program]:
    """Return the contract's commands that settle a statement. An agent speaks of the parts that it worked on."""
    meant = _programs_meant(statement, context)
    return meant if statement.name else context.scope.reached(meant)


def _programs_meant(statement: Statement, context: Context) -> list[Program]:
    if statement.topic == "tests":
        programs = context.suites.programs
        return [program for program in programs if statement.tool in " ".join([*program.argv, program.runner or ""])]
    meant = [program for program in context.programs if _is_meant(statement, list(program.argv))]
    if meant or statement.topic != "lint" or statement.tool:
        return meant
    return [program for program in context.programs if program.lints and not topic_checked(program.argv)]


def settle_tests(statement: Statement, context: Context) -> Finding:
    suites = list(map(context.suites.of, programs_for(statement, context)))
    if not suites:
        return _tests_from_transcript(context)
    # An agent does not speak of a suite that cannot run here and has nothing to do with its work.
    needless = (suite for suite in suites if context.suites.is_needless(suite.program))
    missing = [suite for suite in needless if not _is_installed(context, suite.program)]
    suites = [suite for suite in suites if suite not in missing] or suites

    def judge(tree: str | None) -> Finding:
        runs = [suite.run(tree) for suite in suites]
        if statement.scope != "all":
            return _old_tests(statement, suites, runs)
        if statement.name:
            return _named_tests(statement.name, runs)
        return _all_tests(statement, suites, runs)

    found = without_others(context, judge(None), judge)
    # The start may hold someone's half-done edit, or lack their repair, so a run without their changes can fail too.
    failing = [suite for suite in suites if found.status == "failed" and not suite.run().succeeded]
    if failing and others_may_affect_tests(context) and all(_saw_suite_pass(context, suite) for suite in failing):
        return Finding("warned", "the agent's last run passed, and tests fail now that others have changed files")
    is_settled = found.status == "failed" or (found.status == "passed" and statement.name)
    if not is_settled and any(suite.affected_files for suite in suites):
        return Finding("skipped", "only the affected tests ran")
    return found


def settle_by_stop(statement: Statement, stop: StoppedEarly) -> Finding:
    """Refute what the failures at which a suite stopped are enough to refute."""
    failures = list(stop.failures)
    if statement.name:
        failures = cases_named(statement.name, failures)
    # Nothing says how many of the rest would pass, or that a failing test is an old one.
    if statement.topic != "tests" or statement.may_be_part or statement.scope != "all" or not failures:
        return Finding("skipped", str(stop))
    return finding("failed", f"{len(failures)} of {len(stop.run.cases)} failed. {_MEND}", stop.run)


def _is_installed(context: Context, program: Program) -> bool:
    try:
        _execution(context, program, None)
    except NotInstalled:
        return False
    return True


def _all_tests(statement: Statement, suites: list[Suite], runs: list[SuiteRun]) -> Finding:
    passed = sum(len(run.passed) for run in runs)
    if failing := [case for run in runs for case in run.failed]:
        fact = f"{len(failing)} of {sum(len(run.cases) for run in runs)} failed"
        for suite, run in zip(suites, runs, strict=True):
            # The `tests` check describes the failures for which it rejects the work.
            if run.failed and not (suite.suspects(run) and suite.blamed(run)):
                fact += f": {describe_cases(run.failed)}"
        first = next(run for run in runs if run.failed)
        if statement.fits_a_part(passed):
            return finding("warned", f"{passed} pass, but {fact}", first)
        return finding("failed", f"{fact}. {_MEND}", first)
    for run in runs:
        if run.execution.failed_build or (run.exit_status and not run.names_tests):
            return finding("failed", f"{run.describe_exit()}. {_MEND}", run)
        if run.exit_status and not run.reported:
            return finding("unproven", f"no test results: {run.describe_exit()}", run)
    if not passed and all(run.names_tests for run in runs):
        return Finding("unproven", "no tests ran")
    return Finding("passed", "the tests pass")


def _old_tests(statement: Statement, suites: list[Suite], runs: list[SuiteRun]) -> Finding:
    for suite, run in zip(suites, runs, strict=True):
        if not run.failed:
            if run.exit_status or (run.names_tests and not run.reported):
                return finding("unproven", f"no test results: {run.describe_exit()}", run)
            continue
        # Only the whole start shows how many of the passing tests existed.
        comparison = suite.compare_with_start(run, None if statement.count else run.failed)
        if comparison.unlike_start and comparison.regressions:
            fact = f"these fail now: {describe_cases(comparison.regressions)}"
            return finding("failed", comparison.explained(fact), run)
        if not comparison.before.cases:
            return finding("warned", "tests fail, and there are no results from the start to compare with", run)
        broken = comparison.regressions
        if statement.scope == "existed":
            broken = [case for case in run.failed if comparison.earlier(case)]
        if broken:
            fact = f"these {statement.scope} at the start and fail now: {describe_cases(broken)}"
            added = [case for case in run.passed if not comparison.earlier(case)]
            if statement.fits_a_part(sum(len(other.passed) for other in runs) - len(added)):
                return finding("warned", fact, run)
            return finding("failed", f"{fact}. {_MEND}", run)
        if comparison.unreached:
            fact = f"these passed at the start and no longer run: {listed(case.id for case in comparison.unreached)}"
            return finding("failed", f"{fact}; failing: {describe_cases(run.failed)}. {_MEND}", run)
        comparison.require_reliable()
    if not any(run.has_passing_test for run in runs):
        return Finding("unproven", "no test passes")
    return Finding("passed", f"no test that {statement.scope} at the start fails")


def _named_tests(name: str, runs: list[SuiteRun]) -> Finding:
    cases = cases_named(name, [case for run in runs for case in run.cases])
    failing = [case for case in cases if case.status == "failed"]
    passing = [case.test for case in cases if case.status == "passed"]
    if not failing and not passing:
        # A name in prose may be a part or a kind of test, and a command that gives only a status may have run it.
        may_have_run = any(run.has_passing_test and not run.names_tests for run in runs)
        is_doubtful = may_have_run or (not cases and any(run.passed for run in runs) and not _TEST_NAME.search(name))
        return Finding("skipped" if is_doubtful else "unproven", f"no test named {name} ran")
    if not failing:
        return Finding("passed", f"{name} passes")
    namesakes = {test.function for test in passing if test.is_called(name)}
    if namesakes - {case.test.function for case in failing}:
        return Finding("warned", f"several tests have that name, and these fail: {describe_cases(failing)}")
    return Finding("failed", f"failing: {describe_cases(failing)}. {_MEND}")


def settle_checker(statement: Statement, context: Context) -> Finding:
    programs = [program for program in programs_for(statement, context) if _is_installed(context, program)]
    if not programs:
        return _from_transcript(statement, context)

    def judge(tree: str | None) -> Finding:
        doubt = None
        for program in programs:
            run = _execution(context, program, tree)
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


def _execution(context: Context, program: Program, tree: str | None) -> Execution:
    # One command may both lint and test, as `make lint test` does.
    if program.runs_tests:
        return context.suites.of(program).run(tree).execution
    return context.run(program, tree)


def _is_meant(statement: Statement, words: list[str]) -> bool:
    return topic_checked(words) == statement.topic and statement.tool in ("", tool_of(words))


def _own_runs(context: Context, is_meant: Callable[[Command], bool]) -> list[tuple[WritingCall, Command]]:
    own = {id(call) for call in context.transcript.calls}
    writers = [writer for writer in context.edits.writers if id(writer.call) in own]
    return [(writer, each) for writer in writers for each in writer.commands if not each.wraps and is_meant(each)]


def _may_run_tests(command: Command) -> bool:
    if only_reads(Command(command.words)) or writes(Command(command.words), "/") or command.program in ("git", "mkdir"):
        return False
    if runs_tests(command.words):
        return True
    # `ruff check` has the word too.
    return not topic_checked(command.words) and bool(_TEST_WORD.search(" ".join(command.words[:3])))


def _saw_suite_pass(context: Context, suite: Suite) -> bool:
    """Tell whether the agent's last run of the whole suite passed, and it edited nothing after that."""
    runs = _own_runs(context, lambda command: runs_tests(command.words) and not runs_a_part(" ".join(command.words)))
    folder = str(context.root / suite.program.cwd)
    runs = [(writer, command) for writer, command in runs if writer.folder_of(command) == folder]
    if not runs:
        return False
    writer, command = runs[-1]
    if context.edits.after(writer, command) or shows_failure(writer.call.output):
        return False
    # A pipe hides the exit status, and then the output must say so.
    return _last_run(writer, command, context).status == "passed" or any(in_words(writer.call.output))


def _tests_from_transcript(context: Context) -> Finding:
    """Settle a statement about tests that the contract does not run. Only a run of the agent's can bear it out."""
    lack = "the contract has no command for those tests"
    runs = _own_runs(context, _may_run_tests)
    if not runs:
        return Finding("unproven", f"{lack}, and the agent's commands show no run of them")
    found = _last_run(*runs[-1], context)
    if found.status == "passed":
        return found
    return Finding("unproven", f"{lack}, and {found.message}")


def _from_transcript(statement: Statement, context: Context) -> Finding:
    runs = _own_runs(context, lambda command: _is_meant(statement, command.words))
    if not runs:
        for check in context.checks:
            if isinstance(check, Lint) and not check.program_for({}) and _is_meant(statement, check.run):
                return Finding("skipped", f"the check {check.label} runs it on the changed files")
        tool = statement.tool or ("linter" if statement.topic == "lint" else "type checker")
        lack = f"no {tool} is installed" if programs_for(statement, context) else f"the contract runs no {tool}"
        return Finding("warned", f"{lack}, and the agent's commands show no run of one")
    return _last_run(*runs[-1], context)


def _last_run(writer: WritingCall, command: Command, context: Context) -> Finding:
    call, line = writer.call, f"`{shown(' '.join(command.words))}`"
    if call.background or call.interrupted or call.succeeded is None or command.masked:
        return Finding("skipped", f"the exit status of {line} is not known")
    if path := context.edits.after(writer, command):
        return Finding("skipped" if call.succeeded else "warned", f"{line} last ran before the edit of {path}")
    if call.succeeded and not call.exit_status:
        return Finding("passed", f"the agent's last run of {line} succeeded")
    working = [each for each in writer.commands if each.program != "cd" and not each.wraps]
    is_missing = call.exit_status in _NOT_FOUND or "No module named" in call.output
    if len(working) > 1 or is_missing or context.changes.others or context.changes.unclear:
        return Finding("warned", f"the agent's last command with {line} failed, perhaps for another reason")
    return Finding("failed", f"your last run of {line} failed. Run it until it passes, or say what it reports")
