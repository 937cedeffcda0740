"""Defines the program that a check runs, its result, and the interface of an executor."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Protocol

from verifier.errors import CannotJudge, NotInstalled
from verifier.model.permissions import Sandbox
from verifier.runners.coverage.model import Coverage, Probe
from verifier.runners.linting.model import LintOutput
from verifier.runners.model import CaseResult, LikelyFailure, Order

_MAX_OUTPUT_SHOWN = 1200

TIMED_OUT = "timed out after"
"""The error of a program that ran out of time says this, on a member of the pool too."""


@dataclass(frozen=True, slots=True)
class Confinement:
    sandbox: Sandbox
    checkouts: tuple[str, ...]
    """The rules for these folders also hold for a copy of them."""
    cache: str
    """This folder is for toolchains whose own caches the sandbox keeps read-only."""
    hidden: tuple[str, ...] = ()
    """These folders of ours hold copies of files which the sandbox may hide."""


@dataclass(frozen=True, slots=True)
class Program:
    argv: tuple[str, ...]
    """These may hold `{junit}`."""
    timeout: float
    cwd: str = "."
    """This is relative to the workspace."""
    env: dict[str, str] = field(default_factory=dict)
    """These override variables in the job's environment."""
    stdin: str = ""
    runs_tests: bool = False
    junit: str | None = None
    """This is a glob for result files that the runner names itself."""
    label: str | None = None
    """Messages call it this, in place of its command line."""
    lints: bool = False
    """If this is set, its output is read for findings."""
    may_write: bool = False
    """If this is set, it is kept out of the workspace, and always runs on a copy."""
    confinement: Confinement | None = None
    """This is the host's sandbox, if the program must run inside one."""
    may_keep_copy: bool = True
    """The agent's shell could read in a kept copy what its sandbox hides in the project."""
    is_optional: bool = False
    """If this is set, its check can do without it, so a refusal by the host is no fault."""
    attempt: int = 0
    """A rerun has a higher number, so that no cache answers it with the run that failed."""
    look_up: bool = False
    """If this is set, programs are looked for in the project's own environments first."""
    before: tuple["Program", ...] = ()
    """These build what it needs, in order, in the same checkout."""
    defined_in: tuple[str, ...] = ()
    """These files say what the command does. An agent's change to that is not used."""
    runner: str | None = None
    """This names the test runner that `argv` starts out of sight, which is reached through its environment."""
    options: tuple[str, ...] = ()
    """These arguments select tests of that runner."""
    probes: tuple[Probe, ...] = ()
    """The run records which of these places in the code it reaches."""
    first: tuple[LikelyFailure, ...] | None = None
    """These run first, likeliest first, and the run may stop if one fails. With None it never stops early."""
    whole_suite: tuple[str, ...] | None = None
    """The time limit follows the measured time of this command, and `timeout` is only the most that it can be."""

    @property
    def name(self) -> str:
        """Return the command line, short enough for a message."""
        if self.label:
            return self.label
        line = " ".join([os.path.basename(self.argv[0]), *self.argv[1:]])
        return f"`{line}`" if len(line) <= 80 else f"`{line[:80]}…`"

    def with_words(self, change: Callable[[str], str]) -> "Program":
        """Return the program with each word of its command and of its builds changed. Its name stays."""
        builds = tuple(build.with_words(change) for build in self.before)
        return replace(self, argv=tuple(map(change, self.argv)), before=builds, label=self.name)


@dataclass(frozen=True, slots=True)
class Execution:
    exit_status: int
    output: str
    """This is the end of what the program printed."""
    seconds: float
    cases: tuple[CaseResult, ...] | None = None
    """This is None when the program has no results that we read, so that its exit status decides."""
    ran_on: str = "local"
    log: str | None = None
    """This is the path of the longer log."""
    reused: bool = False
    lacks: str | None = None
    """This is one of the ignored files that were left out of the copy that it ran on."""
    errors: list[str] = field(default_factory=list)
    """The test runner reported these as wrong outside any test."""
    lint: LintOutput | None = None
    """This is None unless the program lints."""
    failed_build: str | None = None
    """This names the build that failed, so that the program never ran. The status and output are that build's."""
    unlike_start: str | None = None
    """A failed run of the start has this if it had other packages or files than the start. It then excuses nothing."""
    put_back: list[str] = field(default_factory=list)
    """These ignored files have changed since the start, and this run of the start had them as they were."""
    coverage: Coverage = field(default_factory=Coverage)
    order: Order = "usual"

    @property
    def printed(self) -> str:
        """Return the end of the output, and the message of each test."""
        return "\n".join([self.output, *(case.message for case in self.cases or () if case.message)])

    @property
    def approximate(self) -> bool:
        """Tell whether a failure may be the copy's fault."""
        return self.lacks is not None

    @property
    def succeeded(self) -> bool:
        return self.exit_status == 0 and self.cases != () and all(case.status != "failed" for case in self.cases or ())


def describe_exit(program: Program, execution: Execution) -> str:
    """Describe the exit status, followed by the end of the output."""
    status, output = execution.exit_status, execution.output.strip()
    name = program.name
    if execution.failed_build:
        name = f"the build {execution.failed_build}, which {program.name} needs,"
    ending = f"{name} exited with status {status}"
    if status < 0:
        ending = f"{name} was killed by signal {-status}"
    if len(output) > _MAX_OUTPUT_SHOWN:
        output = f"…{output[-_MAX_OUTPUT_SHOWN:]}"
    return f"{ending}:\n{output}" if output else ending


class UnfaithfulCopy(CannotJudge):
    """A copy could not be made, or a run on it would test code from outside the copy."""


class Executor(Protocol):
    def run(self, program: Program, tree: str | None = None) -> Execution:
        """Run on the workspace as it was handed in, or on a copy of the git tree `tree`.

        Raises CannotJudge when the program cannot start, runs out of time, or would not test that tree.
        """
        ...


def same_kind(error: Exception, message: str) -> CannotJudge:
    """Return a new error to pass on in place of one, by which a check can still tell that a program is missing."""
    if isinstance(error, NotInstalled):
        return NotInstalled(message)
    return CannotJudge(message)
