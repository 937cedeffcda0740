"""Lets a tree stand in for the workspace."""

from dataclasses import dataclass

from verifier.execution.model import Execution, Executor, Program


@dataclass(frozen=True)
class OnTree:
    """Runs on a copy of `tree` what would run in the workspace."""

    executor: Executor
    tree: str

    def run(self, program: Program, tree: str | None = None) -> Execution:
        return self.executor.run(program, tree or self.tree)
