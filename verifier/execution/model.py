"""The program that a check runs, its result, and the interface of a runner."""

import os
from dataclasses import dataclass, field
from typing import Protocol

from verifier.errors import CannotJudge
from verifier.model.permissions import Sandbox
from verifier.runners.linting.model import LintOutput
from verifier.runners.model import CaseResult

_MAX_OUTPUT_SHOWN = 1200


@dataclass(frozen=True, slots=True)
class Confinement:
    sandbox: Sandbox
    checkouts: tuple[str, ...]
    """The folders whose rules also hold for a copy of them."""
    cache: str
    """A folder for toolchains whose own caches the sandbox keeps read-only."""
    hidden: tuple[str, ...] = ()
    """Our folders that hold copies of files which the sandbox may hide."""


@dataclass(frozen=True, slots=True)
class Program:
    argv: tuple[str, ...]
    """May hold `{junit}`."""
    timeout: float
    cwd: str = "."
    """Relative to the workspace."""
    env: dict[str, str] = field(default_factory=dict)
    """Overrides variables in the job's environment."""
    stdin: str = ""
    runs_tests: bool = False
    junit: str | None = None
    """A glob for result files that the runner names itself."""
    label: str | None = None
    """What messages call it, in place of its command line."""
    lints: bool = False
    """Whether its output is read for findings."""
    may_write: bool = False
    """Whether it is kept out of the workspace, and always runs on a copy."""
    confinement: Confinement | None = None
    """The host's sandbox, if the program must run inside one."""

    @property
    def name(self) -> str:
        """The command line, short enough for a message."""
        if self.label:
            return self.label
        line = " ".join([os.path.basename(self.argv[0]), *self.argv[1:]])
        return f"`{line}`" if len(line) <= 80 else f"`{line[:80]}…`"


@dataclass(frozen=True, slots=True)
class Execution:
    exit_status: int
    output: str
    """The end of what the program printed."""
    seconds: float
    cases: tuple[CaseResult, ...] | None = None
    """None when the program has no results that we read, so that its exit status decides."""
    ran_on: str = "local"
    log: str | None = None
    """The path of the longer log."""
    reused: bool = False
    lacks: str | None = None
    """One of the ignored files that were left out of the copy that it ran on."""
    errors: list[str] = field(default_factory=list)
    """What the test runner reported as wrong outside any test."""
    lint: LintOutput | None = None
    """None unless the program lints."""

    @property
    def approximate(self) -> bool:
        """Whether a failure may be the copy's fault."""
        return self.lacks is not None

    @property
    def succeeded(self) -> bool:
        return self.exit_status == 0 and self.cases != () and all(case.status != "failed" for case in self.cases or ())


def describe_exit(program: Program, execution: Execution) -> str:
    """Describe the exit status, followed by the end of the output."""
    status, output = execution.exit_status, execution.output.strip()
    how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
    shown = output if len(output) <= _MAX_OUTPUT_SHOWN else f"…{output[-_MAX_OUTPUT_SHOWN:]}"
    return f"{program.name} {how}" + (f":\n{shown}" if shown else "")


class UnfaithfulCopy(CannotJudge):
    """A copy could not be made, or a run on it would test code from outside the copy."""


class Executor(Protocol):
    def run(self, program: Program, tree: str | None = None) -> Execution:
        """Run on the workspace as it was handed in, or on a copy of the git tree `tree`.

        Raises CannotJudge when the program cannot start, runs out of time, or would not test that tree.
        """
        ...
