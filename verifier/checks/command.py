"""Holds the `command` check."""

import json
from typing import ClassVar, Literal

from verifier.checks.base import Finding
from verifier.checks.context import Context
from verifier.checks.support.own_work import without_others
from verifier.checks.support.programs import ProgramCheck, finding
from verifier.execution.model import Program, describe_exit
from verifier.model.aliases import Json
from verifier.suite import budget


class CommandCheck(ProgramCheck):
    """The verifier runs this command, with the report on its standard input, and it must exit with status 0."""

    most_runs: ClassVar[int] = budget.COMMAND

    type: Literal["command"]

    def program_for(self, report: Json) -> Program:
        program = Program(tuple(self.run), self.timeout, self.cwd, self.env, stdin=json.dumps(report) + "\n")
        return self.as_configured(program)

    def evaluate(self, context: Context) -> Finding:
        program = self.program_for(context.report)

        def judge(tree: str | None) -> Finding:
            execution = context.run(program, tree)
            if execution.exit_status:
                return finding("failed", describe_exit(program, execution), execution)
            return finding("passed", f"{program.name} exited with status 0", execution)

        return without_others(context, judge(None), judge)
