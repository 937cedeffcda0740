"""Compares two failing runs of a test command that gives only an exit status."""

import re
from collections import Counter

from verifier.checks.base import Finding
from verifier.checks.running import finding, without_numbers
from verifier.errors import CannotJudge
from verifier.execution.model import Execution, Program, describe_exit
from verifier.runners.model import plain

_FAILURE = re.compile(r"fail|error|exception|not ok|panic|[✖✗✘×]", re.IGNORECASE)  # noqa: RUF001 - runners print these
_CANNOT_START = re.compile(r": (command )?not found|Error 127")


def judge_failing_exit(program: Program, run: Execution, start: Execution) -> Finding:
    failure = describe_exit(program, run)
    if start.exit_status != run.exit_status or _failure_lines(run) - _failure_lines(start):
        return finding("failed", failure, run)
    if _CANNOT_START.search(run.output):
        raise CannotJudge(f"the tests cannot start: {failure}")
    return finding("warned", f"as on the starting snapshot, which may hide a new failure, {failure}", run)


def _failure_lines(run: Execution) -> Counter[str]:
    lines = filter(_FAILURE.search, plain(run.output).splitlines())
    # Numbers are dropped, since times and line numbers differ between runs that fail alike.
    return Counter(" ".join(without_numbers(line).split()) for line in lines)
