"""Defines one finished run of a test command."""

from dataclasses import dataclass
from functools import cached_property

from verifier import hosts
from verifier.execution.model import Execution, Program, describe_exit
from verifier.runners.model import CaseResult, Status
from verifier.runners.registry import FOUND_NO_TESTS

_WORKTREES = tuple(f"{folder}/" for folder in hosts.WORKTREE_FOLDERS)


@dataclass(frozen=True, eq=False)
class SuiteRun:
    program: Program
    """This is the command as it ran, with any selection."""
    tree: str
    in_workspace: bool
    execution: Execution
    flaky: tuple[str, ...] = ()
    """These failed in an earlier attempt, and passed in this one."""

    @property
    def exit_status(self) -> int:
        return self.execution.exit_status

    @property
    def succeeded(self) -> bool:
        return self.execution.succeeded

    @property
    def names_tests(self) -> bool:
        """Tell whether the command gives each test's result, and not only an exit status."""
        return self.execution.cases is not None

    @property
    def reported(self) -> tuple[CaseResult, ...]:
        """Return all that the runner reported. Some also collect the tests in other agents' worktrees."""
        return self.execution.cases or ()

    @property
    def reported_failures(self) -> list[CaseResult]:
        return [case for case in self.reported if case.status == "failed"]

    @cached_property
    def cases(self) -> list[CaseResult]:
        """Return the results of this tree's own tests."""
        return [case for case in self.reported if not case.id.startswith(_WORKTREES)]

    @property
    def passed(self) -> list[CaseResult]:
        return self._with_status("passed")

    @property
    def failed(self) -> list[CaseResult]:
        return self._with_status("failed")

    @property
    def skipped(self) -> list[CaseResult]:
        return self._with_status("skipped")

    @property
    def load_failures(self) -> list[CaseResult]:
        return [case for case in self.failed if case.is_load_failure]

    @property
    def has_passing_test(self) -> bool:
        return bool(self.passed) if self.names_tests else self.succeeded

    @property
    def is_empty(self) -> bool:
        """Tell whether the runner worked, and found no test."""
        # A script may succeed without ever starting its runner.
        has_run = self.exit_status == 0 and not self.program.runner
        return not self.reported and (has_run or bool(FOUND_NO_TESTS.search(self.execution.output)))

    @property
    def only_status_fails(self) -> bool:
        """Tell whether the runner failed though no test did, as when a coverage threshold is missed."""
        return self.exit_status != 0 and bool(self.reported) and not self.reported_failures

    def describe_exit(self) -> str:
        return describe_exit(self.program, self.execution)

    def _with_status(self, status: Status) -> list[CaseResult]:
        return [case for case in self.cases if case.status == status]
