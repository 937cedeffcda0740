"""Finds what else went wrong in a run whose failed tests are all allowed."""

import os
import re
from collections import Counter

from verifier.checks.base import listed
from verifier.checks.context import Context
from verifier.checks.moved_tests import function_name, match_results
from verifier.checks.running import cases_of, only_status_fails, without_numbers
from verifier.execution.model import Execution, Program, describe_exit
from verifier.runners.model import CaseResult

_MAX_NAMES_SOUGHT = 200


def unexplained_exit(
    context: Context, program: Program, run: Execution, tree: str, start: Execution | None
) -> str | None:
    """Why the allowed failures do not account for the exit status of `run`, a run of `tree`. None if they do."""
    if run.exit_status == 0:
        return None
    if errors := _new_errors(run, start):
        return f"no allowed failure explains these errors outside the tests: {listed(errors)}"
    if not _is_expected_status(program, run, start):
        return f"no allowed failure explains why {describe_exit(program, run)}"
    if start and (unrun := _no_longer_run(context, start, run, tree)):
        return f"passed at the start, still exist and no longer run: {listed(unrun)}. {describe_exit(program, run)}"
    return None


def _new_errors(run: Execution, start: Execution | None) -> list[str]:
    old = Counter(map(without_numbers, start.errors if start and start.exit_status else ()))
    new = []
    for error in run.errors:
        old[without_numbers(error)] -= 1
        if old[without_numbers(error)] < 0:
            new.append(error)
    return list(dict.fromkeys(new))


def _is_expected_status(program: Program, run: Execution, start: Execution | None) -> bool:
    if run.exit_status < 0:
        return False
    if only_status_fails(run):
        return start is not None and only_status_fails(start) and start.exit_status == run.exit_status
    if start and start.exit_status == 0 and cases_of(start, "failed"):
        return False  # the runner is set to ignore failed tests
    if run.exit_status == 1 or (start and start.exit_status == run.exit_status):
        return True
    # With any other status, pytest stopped before the end of the suite.
    if "pytest" in map(os.path.basename, program.argv):
        return False
    if start is None:
        return True
    # mocha exits with the number of failures, and PHPUnit with 2 only while some test raises.
    return run.exit_status == len(cases_of(run, "failed")) or run.exit_status < start.exit_status


def _no_longer_run(context: Context, start: Execution, run: Execution, tree: str) -> list[str]:
    """The tests that a run which was cut short did not reach. Those that were deleted are `tests_intact`'s concern."""
    # Which tests finish before an old crash is a matter of chance.
    crashed = {_group(case) for case in cases_of(start, "failed") if case.is_load_failure}
    # A function that still runs has only had its parameters changed.
    running = {(_group(case), function_name(case)) for case in run.cases or ()}
    gone = [
        old
        for old, new in match_results(context, start, run)
        if new is None
        and old.status == "passed"
        and _group(old) not in crashed
        and (_group(old), function_name(old)) not in running
    ]
    names = list(dict.fromkeys(filter(None, map(function_name, gone))))[:_MAX_NAMES_SOUGHT]
    if not names:
        return []
    before, now = _mentions(context, context.start["tree"], names), _mentions(context, tree, names)
    return [case.id for case in gone if 0 < before[function_name(case)] <= now[function_name(case)]]


def _group(case: CaseResult) -> str:
    return case.id.partition("::")[0]


def _mentions(context: Context, tree: str, names: list[str]) -> Counter[str]:
    """How often each name is defined or quoted in the tree. A comment that tells of a removed test is neither."""
    patterns = [word for name in names for word in ("-e", name)]
    lines = os.fsdecode(context.workspace.git("grep", "-h", "-I", "-F", *patterns, tree, check=False)).splitlines()
    code = "\n".join(line for line in lines if not line.lstrip().startswith(("#", "//", "*")))
    return Counter(
        {name: len(re.findall(rf"""\b{re.escape(name)} ?\(|["'`]{re.escape(name)}["'`]""", code)) for name in names}
    )
