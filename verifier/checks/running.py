"""What the checks that run a command from the contract have in common."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import ClassVar, Literal

from pydantic import Field, field_validator

from verifier.analysis.selectors import is_selector
from verifier.checks.base import Finding, TimedCheck, listed
from verifier.checks.context import Context
from verifier.execution.model import Execution, Program
from verifier.execution.notes import notes_of
from verifier.runners.model import CaseResult, Status
from verifier.runners.registry import source_for

RUNS_IN_PLACE = 2
"""A run in the workspace is made again on a copy if the tree changes under it."""

_FOUND_NO_TEST = re.compile("no tests ran|No tests found|NO TESTS RAN|No test files found")
# Source locations, addresses, times, and absolute paths, whole or shortened.
_INCIDENTAL = re.compile(
    r"\S+:\d+\S*|0x[0-9a-f]+|\d[\d.]* ?(?:[mnµ]?s|seconds)\b|(?<![\w.])/[^\s'\"]+|(?:\.\.\.|…)[^\s'\"]*/[^\s'\"]*"
)


class ProgramCheck(TimedCheck):
    # An argument such as jq's `$.x` is the program's business.
    literal_fields: ClassVar[tuple[str, ...]] = ("run",)

    run: list[str] = Field(min_length=1)
    """The program and its arguments. No shell reads them."""

    @field_validator("run")
    @classmethod
    def _not_from_the_report(cls, run: list[str]) -> list[str]:
        if is_selector(run[0]):
            raise ValueError("a command comes from the contract, never from the report")
        return run

    @field_validator("cwd")
    @classmethod
    def _inside(cls, cwd: str) -> str:
        if cwd.startswith("/") or ".." in PurePosixPath(cwd).parts:
            raise ValueError(f"{cwd!r} must be a folder inside the workspace, named from its top")
        return cwd


class SuiteCheck(ProgramCheck):
    run: list[str] = Field(min_length=1)
    """The test command. `{junit}` stands for a fresh path to write JUnit XML to. `go test -json`, `jest --json`,
    `vitest --reporter=json` and `cargo test` need none. `{node-reporter}`, `{mocha-reporter}` and
    `{unittest-reporter}` stand for reporters that verifier brings."""
    junit: str | None = Field(default=None, min_length=1)
    """A glob for the JUnit files of a runner that names them itself. Files from earlier runs do not count."""

    @property
    def program(self) -> Program:
        return Program(tuple(self.run), self.timeout, self.cwd, self.env, runs_tests=True, junit=self.junit)

    def program_for(self, context: Context) -> Program:
        return self.program

    def require_results(self, needed_by: str) -> None:
        if source_for(self.run, self.junit) is None:
            raise ValueError(
                f"{needed_by} needs the result of each test, and this command gives only an exit status, so counts"
                " and names cannot be compared; put {junit} in `run` (pytest: --junitxml={junit}), set `junit` to a"
                " glob, or run `go test -json`, `jest --json`, `vitest --reporter=json` or `cargo test`"
            )


def cases_of(execution: Execution, status: Status) -> list[CaseResult]:
    return [case for case in execution.cases or () if case.status == status]


def ids_of(execution: Execution, status: Status) -> Counter[str]:
    """Counted, since runners let several tests share an id."""
    return Counter(case.id for case in cases_of(execution, status))


def is_empty(execution: Execution) -> bool:
    """Whether the runner worked, and found no test."""
    return not execution.cases and (execution.exit_status == 0 or bool(_FOUND_NO_TEST.search(execution.output)))


def only_status_fails(run: Execution) -> bool:
    """Whether the runner failed though no test did, as when a coverage threshold is missed."""
    return run.exit_status != 0 and bool(run.cases) and not cases_of(run, "failed")


def failure_text(case: CaseResult) -> str:
    """The failure message, without what depends on when and where the test ran."""
    return _INCIDENTAL.sub("", case.message)


def failure_signature(case: CaseResult) -> tuple[str, str]:
    """The test id and the kind of its failure, whatever numbers the message gives."""
    return case.id, without_numbers(case.message)


def without_numbers(message: str) -> str:
    return re.sub(r"\w*\d[\w.]*", "", _INCIDENTAL.sub("", message))


def describe_cases(cases: Iterable[CaseResult]) -> str:
    return listed(f"{case.id} ({case.message})" if case.message else case.id for case in cases)


def finding(status: Literal["passed", "failed", "warned"], message: str, execution: Execution) -> Finding:
    notes = notes_of(execution)
    if status == "passed" and any(note.is_warning for note in notes):
        status = "warned"
    message = "\n".join([message, *(note.text for note in notes)])
    return Finding(status, message, log=execution.log, ran_on=execution.ran_on)
