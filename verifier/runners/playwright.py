"""Describes Playwright Test."""

import os
from collections.abc import Iterator
from functools import partial
from typing import Any

from verifier.runners.base import ANY_FILE, Arguments, has_load_failure
from verifier.runners.model import CaseResult, FinishedRun, Status, plain
from verifier.runners.npm import NodeRunner
from verifier.runners.results.sources import SCRATCH, ReportFile, ResultSource, has_placeholder, read_json

_REPORT = "{playwright-report}"
_GO_ON = "--max-failures=0"
_UNEXPECTED_PASS = "Expected to fail, but passed"


class Playwright(NodeRunner):
    name = "playwright test"
    programs = ("playwright",)
    source_files = ANY_FILE
    settings = r"(^|/)playwright[\w.-]*\.config\.\w+$"
    exclusions = r"\b(testIgnore|grepInvert)\b|--grep-invert"
    inclusions = r"\b(testMatch|testDir|grep)\b|--project| -g\b"
    found_no_tests = "No tests found"
    unexpected_pass = _UNEXPECTED_PASS

    spelling = r"(^|/)(playwright(/cli\.js)?|@playwright/test/cli\.js)$"
    subcommand = "test"
    runs_no_tests = "--list"
    step = r"\bplaywright test\b"
    options = ("--reporter=dot,json", f"--output={SCRATCH}/test-results", _GO_ON, "--pass-with-no-tests")
    clashes = (
        r" (--(reporter|output|max-failures|shard)[= ]\S+|--ui|--headed|--debug|-x|--pass-with-no-tests"
        r"|(-u|--update-snapshots)([= ](all|changed|missing|none))?)(?= |$)"
    )
    # Without CI, the usual settings reuse a web server that is already running, which may serve other code.
    launcher = ("env", "CI=1", f"PLAYWRIGHT_JSON_OUTPUT_NAME={_REPORT}")
    package = "@playwright/test"

    def results(self, argv: Arguments) -> ResultSource | None:
        if has_placeholder(argv, _REPORT):
            return ReportFile(argv, _REPORT, partial(read_json, cases_of=_cases))
        return None

    def ran_to_the_end(self, argv: Arguments, run: FinishedRun) -> bool:
        return _GO_ON in argv and not has_load_failure(run.cases or ())


def _cases(report: dict[str, Any]) -> Iterator[CaseResult]:
    for suite in report["suites"]:
        file = os.path.normpath(os.path.join(report["config"]["rootDir"], suite["file"]))
        yield from _cases_in(suite, file, [])
    for error in report["errors"]:
        if "location" in error:
            yield CaseResult(f"{error['location']['file']}::(file)", "failed", _message(error))
        # A run that could not start, as when its server's port is taken, has no results.
        elif report["suites"]:
            yield CaseResult("playwright::(suite)", "failed", _message(error))


def _cases_in(suite: dict[str, Any], file: str, groups: list[str]) -> Iterator[CaseResult]:
    for spec in suite["specs"]:
        for test in spec["tests"]:
            names = [*groups, spec["title"]]
            if test["projectName"]:
                names.insert(0, f"[{test['projectName']}]")
            status, message = _outcome(test)
            yield CaseResult(f"{file}::{' '.join(filter(None, names))}", status, message, spec["title"])
    for group in suite.get("suites", ()):
        yield from _cases_in(group, file, [*groups, group["title"]])


def _outcome(test: dict[str, Any]) -> tuple[Status, str]:
    if test["status"] == "unexpected":
        last_attempt = test["results"][-1]
        if last_attempt["status"] == "passed":
            return "failed", _UNEXPECTED_PASS
        return "failed", _message(last_attempt.get("error", {}))
    if test["status"] == "skipped" or test["expectedStatus"] != "passed":
        return "skipped", ""
    return "passed", ""


def _message(error: dict[str, Any]) -> str:
    return plain(error.get("message") or error.get("value", ""))


RUNNER = Playwright()
