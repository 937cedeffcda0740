"""Holds what the checks that run a command from the contract have in common."""

from dataclasses import replace
from pathlib import PurePosixPath
from typing import ClassVar

from pydantic import Field, field_validator

from verifier.analysis.selectors import is_selector
from verifier.checks.base import Finding, FindingStatus, TimedCheck
from verifier.execution.model import Execution, Program
from verifier.execution.notes import notes_of
from verifier.model.aliases import Json
from verifier.model.limits import LONGEST_RUN
from verifier.model.strict import Strict
from verifier.runners.registry import HOW_TO_GET_RESULTS, runner_named
from verifier.suite.run import SuiteRun
from verifier.suite.selection import gives_results
from verifier.suite.suites import suite_command


class Build(Strict):
    run: list[str] = Field(min_length=1)
    cwd: str = "."


class ProgramCheck(TimedCheck):
    # An argument such as jq's `$.x` is the program's business.
    literal_fields: ClassVar[tuple[str, ...]] = ("run", "before")

    run: list[str] = Field(min_length=1)
    """The program and its arguments. No shell reads them."""
    look_up: bool = False
    """Look for programs in the project's own environments first, such as `.venv` and `node_modules`."""
    before: list[Build] = Field(default=[])
    """Commands that build what this one needs. They run first, in order, and on a copy."""
    defined_in: list[str] = Field(default=[])
    """The files that say what `run` does, such as a Makefile. An agent's change to that is not used to judge it."""

    def as_configured(self, program: Program) -> Program:
        """Return the program with the keys that every such check has."""
        builds = (Program(tuple(build.run), self.timeout, build.cwd, look_up=self.look_up) for build in self.before)
        return replace(program, look_up=self.look_up, before=tuple(builds), defined_in=tuple(self.defined_in))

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
    runner: str | None = None
    """The test runner that `run` starts, if `run` is a script or a rule. Results are asked for in its environment."""
    timeout: float = Field(default=LONGEST_RUN, gt=0, le=LONGEST_RUN)
    """Seconds for one run, after which its whole process group is killed and the check is an error. Without it, the
    limit follows the suite's measured time."""

    @field_validator("runner")
    @classmethod
    def _is_known(cls, runner: str | None) -> str | None:
        return runner and runner_named(runner).name

    @property
    def program(self) -> Program:
        command = suite_command(self.run, self.timeout, self.cwd, self.env, self.junit)
        if "timeout" not in self.model_fields_set:
            command = replace(command, whole_suite=command.argv)
        return self.as_configured(replace(command, runner=self.runner))

    @property
    def names_tests(self) -> bool:
        return gives_results(self.program)

    def program_for(self, report: Json) -> Program:
        return self.program

    def require_results(self, needed_by: str) -> None:
        if not self.names_tests:
            raise ValueError(
                f"{needed_by} needs the result of each test, and this command gives only an exit status, so counts"
                f" and names cannot be compared; {HOW_TO_GET_RESULTS}"
            )


def finding(status: FindingStatus, message: str, run: Execution | SuiteRun) -> Finding:
    """Return a finding about a run, with its log and what it did to the user's files."""
    execution = run.execution if isinstance(run, SuiteRun) else run
    notes = notes_of(execution)
    if status == "passed" and any(note.is_warning for note in notes):
        status = "warned"
    message = "\n".join([message, *(note.text for note in notes)])
    return Finding(status, message, log=execution.log, ran_on=execution.ran_on)
