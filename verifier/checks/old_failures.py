"""Learns whether failures are old, if possible without running the whole suite on the starting snapshot."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterable
from contextlib import suppress

from verifier.checks.context import Context
from verifier.checks.running import cases_of, failure_text
from verifier.errors import CannotJudge
from verifier.execution.model import Execution, Program
from verifier.model.changes import paths_of
from verifier.runners.model import CaseResult
from verifier.runners.registry import runner_of
from verifier.suite.selection import only_cases

MAX_PRECEDING = 20

_RUNNER_SETTINGS = re.compile(
    r"(^|/)(conftest\.py|\.?pytest\.(ini|toml)|pyproject\.toml|setup\.cfg|tox\.ini"
    r"|package\.json|(jest|vitest|vite)\.(config|workspace)\.\w+|\.mocharc\.\w+|Cargo\.toml|pom\.xml)$"
)


def run_at_start(context: Context, program: Program, run: Execution, failures: list[CaseResult]) -> Execution:
    """A run of the starting snapshot to compare `failures` of `run` with.

    It is of part of the suite only if all of them fail in it just as they do now.
    """
    start = context.start["tree"]
    limited = only_cases(program, _with_preceding(run, failures))
    if limited and _has_only_test_failures(program, run) and not _settings_changed(context):
        with suppress(CannotJudge):
            before = context.runner.run(limited, start)
            fail_alike = _messages(failures) <= _messages(cases_of(before, "failed"))
            if fail_alike and before.exit_status == run.exit_status:
                return before
    return context.runner.run(program, start)


def _with_preceding(run: Execution, failures: list[CaseResult]) -> list[CaseResult]:
    """A test may need those before it in its class or file. Without them it fails, though it passed in the suite."""
    failing = set(failures)
    preceding: defaultdict[str, deque[CaseResult]] = defaultdict(lambda: deque(maxlen=MAX_PRECEDING))
    selected = []
    for case in run.cases or ():
        group = preceding[case.id.partition("::")[0]]
        if case in failing:
            selected += [*group, case]
            group.clear()
        else:
            group.append(case)
    return selected


def _has_only_test_failures(program: Program, run: Execution) -> bool:
    """Only the whole suite shows whether an error outside the tests is old, or which tests a run did not reach."""
    return not run.errors and (run.exit_status == 0 or runner_of(program.argv).ran_to_the_end(program.argv, run))


def _settings_changed(context: Context) -> bool:
    changed = paths_of(context.workspace.diff(context.start["tree"], context.end["tree"]))
    return any(map(_RUNNER_SETTINGS.search, changed))


def _messages(cases: Iterable[CaseResult]) -> Counter[tuple[str, str]]:
    return Counter((case.id, failure_text(case)) for case in cases)
