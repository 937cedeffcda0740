"""Judges work that changes no code and adds tests, which show nothing unless one of them ran."""

from verifier.analysis.syntax.parsed_tests import ParsedTests
from verifier.analysis.syntax.sources import Sources
from verifier.checks.base import Finding, Location, listed
from verifier.checks.context import Context
from verifier.checks.exercised.unmeasured import command_that_runs_code, unmeasured
from verifier.errors import CannotJudge
from verifier.model.changes import paths_of
from verifier.runners.names import cases_in_file, cases_of_test

_MOST_COMPARED = 50


def judge_new_tests(context: Context) -> Finding | None:
    """Return None if the agent added no test."""
    paths = paths_of(context.changes.own)
    before, after = (ParsedTests(Sources.of(context.workspace, at["tree"])) for at in (context.start, context.end))
    old = {test.names for test in before.tests(paths)}
    new = [test for test in after.tests(paths) if test.names not in old]
    if not new:
        return None
    try:
        runs = [suite.run() for suite in context.reached_suites]
    except CannotJudge:  # The suite's own check says so.
        runs = []
    cases = [case for run in runs for case in run.cases]
    for test in new[:_MOST_COMPARED]:
        results = cases_of_test(test, cases)
        # The name of a test may be made as it runs.
        if not results and test.runs and not test.names[-1].isidentifier():
            results = cases_in_file(test.path, cases)
        if any(case.status != "skipped" for case in results):
            return Finding("passed", "no code was changed, and the new tests ran")
    if any(run.succeeded and not run.names_tests for run in runs) or command_that_runs_code(context):
        return unmeasured("only tests were changed, and a command passes")
    locations = tuple(Location(path, 1, "no new test here ran") for path in dict.fromkeys(test.path for test in new))
    names = listed((test.label for test in new), ", ")
    return Finding("unproven", f"the new tests were skipped, or no suite ran them: {names}", locations=locations)
