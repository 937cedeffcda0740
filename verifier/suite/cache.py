"""Says when two runs are the same run, and makes each only once in a verdict."""

from dataclasses import replace

from verifier.errors import Cancelled, CannotJudge
from verifier.execution.model import Execution, Executor, Program
from verifier.suite.lanes import LANE, LaneStopped


def run_key(program: Program, tree: str | None) -> str:
    """Return what every cache knows a run by. Only `attempt` asks for another run.

    A label is no part of it. Nor is which tests go first, which changes with each run that is remembered.
    """
    return ascii((replace(program, label=None, first=program.first and ()), tree))


class CachedExecutor:
    """Gives the checks of one verdict the same result when they want the same run. One thread asks for each program."""

    def __init__(self, executor: Executor) -> None:
        self._executor = executor
        self._executions: dict[str, Execution | CannotJudge] = {}

    def run(self, program: Program, tree: str | None = None) -> Execution:
        key = run_key(program, tree)
        if key not in self._executions:
            try:
                self._executions[key] = self._executor.run(program, tree)
            except Cancelled as error:
                if LANE.get():
                    raise LaneStopped(str(error)) from None
                raise
            except CannotJudge as error:
                self._executions[key] = error
        outcome = self._executions[key]
        if isinstance(outcome, CannotJudge):
            raise outcome
        return outcome
