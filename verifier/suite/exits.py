"""Finds what else went wrong in a run that has no failed test to blame."""

import re
from collections import Counter

from verifier.model.lists import listed
from verifier.runners.model import plain
from verifier.runners.registry import runner_for
from verifier.suite.comparison import Comparison
from verifier.suite.failures import without_numbers
from verifier.suite.run import SuiteRun
from verifier.suite.selection import ran_to_the_end

_FAILURE = re.compile(r"fail|error|exception|not ok|panic|[✖✗✘×]", re.IGNORECASE)  # noqa: RUF001 - runners print these


def unexplained_exit(run: SuiteRun, comparison: Comparison | None) -> str | None:
    """Say why the exit status of a run whose failed tests are all allowed is a failure, or return None if it is not.

    `comparison` has the run that excuses what was already wrong, if one does.
    """
    if run.exit_status == 0:
        return None
    before = comparison.before if comparison else None
    if not run.names_tests:
        return None if before and _fail_alike(run, before) else run.describe_exit()
    if errors := _new_errors(run, before):
        return f"no allowed failure explains these errors outside the tests: {listed(errors)}"
    if not _is_expected_status(run, before):
        return f"no allowed failure explains why {run.describe_exit()}"
    if comparison and comparison.unreached:
        unreached = listed(case.id for case in comparison.unreached)
        return f"passed at the start, still exist and no longer run: {unreached}. {run.describe_exit()}"
    return None


def _fail_alike(run: SuiteRun, before: SuiteRun) -> bool:
    return run.exit_status == before.exit_status and not _failure_lines(run) - _failure_lines(before)


def _failure_lines(run: SuiteRun) -> Counter[str]:
    lines = filter(_FAILURE.search, plain(run.execution.output).splitlines())
    # Numbers are dropped, since times and line numbers differ between runs that fail alike.
    return Counter(" ".join(without_numbers(line).split()) for line in lines)


def _new_errors(run: SuiteRun, before: SuiteRun | None) -> list[str]:
    old: Counter[str] = Counter()
    if before:
        old.update(map(without_numbers, before.execution.errors))
    new = []
    for error in run.execution.errors:
        old[without_numbers(error)] -= 1
        if old[without_numbers(error)] < 0:
            new.append(error)
    return list(dict.fromkeys(new))


def _is_expected_status(run: SuiteRun, before: SuiteRun | None) -> bool:
    status = run.exit_status
    if status < 0:
        return False
    if run.only_status_fails:
        return before is not None and before.only_status_fails and before.exit_status == status
    if before and before.exit_status == 0 and before.failed:
        return False  # The runner is set to ignore failed tests.
    if status == 1 or (before and before.exit_status == status):
        return True
    if runner_for(run.program).fails_only_with_status_1:
        # A script has statuses of its own.
        return run.program.runner is not None and before is None and ran_to_the_end(run.program, run.execution)
    if before is None:
        return True
    # mocha exits with the number of failures, and PHPUnit with 2 only while some test raises.
    return status == len(run.reported_failures) or status < before.exit_status
