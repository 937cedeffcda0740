"""Within one verdict, checks that want the same run get the same result."""

from verifier.execution.model import Execution, Executor, Program


class MemoRunner:
    def __init__(self, runner: Executor) -> None:
        self._runner = runner
        self._executions: dict[tuple[str, str | None], Execution] = {}

    def run(self, program: Program, tree: str | None = None) -> Execution:
        execution = self.result_of(program, tree)
        if execution is None:
            execution = self._executions[ascii(program), tree] = self.perform(program, tree)
        return execution

    def perform(self, program: Program, tree: str | None) -> Execution:
        """Make a run that is not yet remembered."""
        return self._runner.run(program, tree)

    def results_on(self, tree: str) -> list[Execution]:
        return [execution for (_, ran_on), execution in self._executions.items() if ran_on == tree]

    def result_of(self, program: Program, tree: str | None = None) -> Execution | None:
        """None if no check has asked for that run."""
        return self._executions.get((ascii(program), tree))
