"""The `command` check."""

import json
from typing import ClassVar, Literal

from verifier.checks.base import Finding
from verifier.checks.context import Context
from verifier.checks.own_work import MAX_RERUNS, without_others
from verifier.checks.running import RUNS_IN_PLACE, ProgramCheck, finding
from verifier.execution.model import Program, describe_exit


class CommandCheck(ProgramCheck):
    """The verifier runs this command, with the report on its standard input, and it must exit with status 0."""

    most_runs: ClassVar[int] = RUNS_IN_PLACE + MAX_RERUNS

    type: Literal["command"]

    def program_for(self, context: Context) -> Program:
        return Program(tuple(self.run), self.timeout, self.cwd, self.env, stdin=json.dumps(context.report) + "\n")

    def evaluate(self, context: Context) -> Finding:
        program = self.program_for(context)

        def judge(tree: str | None) -> Finding:
            execution = context.runner.run(program, tree)
            if execution.exit_status:
                return finding("failed", describe_exit(program, execution), execution)
            return finding("passed", f"{program.name} exited with status 0", execution)

        return without_others(context, judge(None), judge)
