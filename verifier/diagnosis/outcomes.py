"""Judges the gate by one run of a check's program. Findings are no fault, nor are failing tests if one passes."""

import re
from collections import Counter

from verifier.checks.base import listed
from verifier.execution.model import Execution, Program, describe_exit
from verifier.model.diagnosis import Diagnosis
from verifier.runners.model import plain
from verifier.suite.failures import describe_cases
from verifier.suite.run import SuiteRun

_SHELL_CANNOT_RUN = (126, 127)
_LAST_LINES = 12
# What a launcher prints when it has nothing to launch. A linter's finding or a test's failure must not match.
_NOT_INSTALLED = re.compile(
    "|".join(
        (
            r"^\S*python[\d.]*: (No module named|can't open file)",
            r"^ImportError: Couldn't import Django",
            r"^\S*sh: .*(not found|No such file or directory)$",
            r"^make\S*: .*(No such file or directory|No rule to make target|Error 127)",
            r"^npm (error|ERR!) (npx canceled|could not determine executable|Missing script|request to .* failed)",
            r"^ *(error|ERR_PNPM\w+) +Command \".*\" not found",
            r"^(Usage Error: Couldn't find a script|error: Script not found|Command not found:)",
            r"^error: (no such command|Failed to spawn|.* is not installed for the toolchain)",
        )
    ),
    re.MULTILINE,
)
# file:12, file(12,5), or a line and column under the name of their file.
_LOCATION = re.compile(r"\w[:(]\d+[:,)]|^ +\d+:\d+ |\"line\w*\": ?\d", re.MULTILINE)
_INSTALL = "Install it and the project's dependencies, or correct `run`."
_UNTIL_THEN = "Until a test passes, changes to code end unproven."


def diagnose_suite(run: SuiteRun) -> Diagnosis:
    """Diagnose one run of a test command. The message is to follow a check's name."""
    if run.reported:
        return _diagnose_results(run)
    if run.names_tests and not _is_not_installed(run.execution):
        return _diagnose_no_results(run)
    return diagnose_run(run.program, run.execution)


def diagnose_run(program: Program, run: Execution) -> Diagnosis:
    """Diagnose a run by its exit status and its output. The message is to follow a check's name."""
    took = _took(program, run)
    if _is_not_installed(run):
        return Diagnosis("failed", f"cannot start: {describe_exit(program, run)}", _INSTALL)
    if run.exit_status == 0:
        message = f"succeeds {took}."
        if program.runs_tests:
            message += " It gives only an exit status, so its tests cannot be counted."
        return Diagnosis("passed", message)
    if program.stdin:
        # It may well need the claims of a real report.
        return Diagnosis("passed", f"starts, and ends with status {run.exit_status} on an empty report, {took}.")
    if program.runs_tests:
        fix = f"Make it pass, or have it give a result for each test. {_UNTIL_THEN}"
        return Diagnosis("failed", f"fails {took}, so no test is known to pass: {describe_exit(program, run)}", fix)
    if _has_findings(run):
        return Diagnosis("passed", f"starts, and has findings, {took}.")
    fix = "See that this is a failure of the code, and not of the set-up."
    return Diagnosis("warned", f"starts, and fails {took}: {describe_exit(program, run)}", fix)


def _has_findings(run: Execution) -> bool:
    if run.lint:
        return bool(run.lint.findings)
    return bool(_LOCATION.search(plain(run.output)))


def _is_not_installed(run: Execution) -> bool:
    ending = "\n".join(plain(run.output).strip().splitlines()[-_LAST_LINES:])
    return run.exit_status in _SHELL_CANNOT_RUN or (run.exit_status != 0 and bool(_NOT_INSTALLED.search(ending)))


def _took(program: Program, run: Execution) -> str:
    if program.whole_suite:
        return f"in {run.seconds:.1f} s, which its time limit follows"
    return f"in {run.seconds:.1f} s of the {program.timeout:g} s allowed"


def _diagnose_results(run: SuiteRun) -> Diagnosis:
    cases, failures, took = run.reported, run.failed, _took(run.program, run.execution)
    if all(case.status == "failed" and case.is_load_failure for case in cases):
        fix = "Install the project's dependencies where `run` finds them, or mend the code that does not load."
        return Diagnosis("failed", f"starts, but can load no test: {describe_cases(cases)}", fix)
    counts = Counter(case.status for case in cases)
    summary = f"finds tests: {', '.join(f'{counts[status]} {status}' for status in sorted(counts))}, {took}."
    if not run.passed:
        message = f"{summary} No test passes."
        if failures:
            message += f" The first failure: {describe_cases(failures[:1])}"
        return Diagnosis("failed", message, f"Give the tests what they need, or mend them. {_UNTIL_THEN}")
    if failures:
        return Diagnosis("warned", f"{summary} Failing now: {listed((case.id for case in failures), ', ')}")
    if run.exit_status:
        return Diagnosis("warned", f"{summary} Yet {run.describe_exit()}")
    return Diagnosis("passed", summary)


def _diagnose_no_results(run: SuiteRun) -> Diagnosis:
    if not run.is_empty:
        return Diagnosis("failed", f"gives no test results: {run.describe_exit()}", _INSTALL)
    fix = f"Write one. If the project has tests, correct `run`, `cwd` or `junit`. {_UNTIL_THEN}"
    return Diagnosis("failed", f"starts, but {run.program.name} finds no test.", fix)
