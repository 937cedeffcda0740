"""A package that the agent added has no check of its own in the contract, so its tests may run nowhere."""

from pathlib import PurePosixPath

from verifier.analysis.syntax.layout import is_vendored, named_as_test
from verifier.checks.base import listed
from verifier.checks.context import Context
from verifier.checks.task.named_tests import own_cases, results_named
from verifier.errors import CannotJudge
from verifier.model.verdict import StoredCheck, new_check
from verifier.runners.registry import MANIFESTS


def untested_parts(context: Context) -> StoredCheck | None:
    added = [PurePosixPath(change.path) for change in context.changes.own if change.kind == "added"]
    folders = {path.parent for path in added if path.name in MANIFESTS and not is_vendored(str(path))}
    tests = [path for path in added if named_as_test(str(path)) and not folders.isdisjoint(path.parents)]
    if not tests or not context.suites:
        return None
    try:
        runs = [context.runner.run(suite) for suite in context.in_scope(context.suites)]
    except CannotJudge:  # The suite's own check says so.
        return None
    if any(run.cases is None for run in runs):
        return None
    cases = own_cases(runs)
    unrun = [str(path) for path in tests if not results_named(context, str(path), cases, context.end["tree"])]
    if not unrun:
        return None
    note = f"no check runs the tests of a new package: {listed(unrun, ', ')}. `verifier init --refresh` adds one"
    return new_check("workspace", "warned", note)
