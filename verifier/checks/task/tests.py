"""Judges the `tests` and `red` keys of a task, from the runs of the contract's own suites."""

from difflib import get_close_matches

from verifier.checks.base import Finding, listed
from verifier.checks.context import Context
from verifier.checks.support.own_work import without_others
from verifier.checks.task.files import files_to_change
from verifier.checks.task.own_tests import OwnTests
from verifier.errors import CannotJudge
from verifier.model.task import RequirementResult, Task
from verifier.runners.model import CaseResult
from verifier.runners.names import as_case, cases_named
from verifier.suite.failures import describe_cases, really_fails
from verifier.suite.original_tests import OriginalRuns, OriginalTestsTree
from verifier.suite.trees import WORKSPACE

_MAX_NAMES_COMPARED = 5000


def passing(context: Context, task: Task) -> list[RequirementResult]:
    # An edit to any other test changes nothing, since that test must also pass as it was written.
    own_tests = OwnTests(context, files_to_change(context, context.end["tree"]), edits_count=False)
    return [_passing(context, name, own_tests) for name in task.tests]


def failing(context: Context, task: Task) -> list[RequirementResult]:
    cases = _results(context, WORKSPACE, task.red)
    own_tests = OwnTests(context, files_to_change(context, context.end["tree"]), edits_count=True)
    results: list[RequirementResult] = []
    for name in task.red:
        found = context.named_tests.red_results(name, cases)
        failed = [case for case in found if case.status == "failed"]
        # A file or a class is red if one of its tests is.
        if failed:
            results.append(
                _met(f"fails, as the task asks: {describe_cases(failed)}", own_tests.first_of(failed, cases))
            )
        elif found:
            results.append(("unmet", f"the task requires {name} to fail, and it {found[0].status}"))
        else:
            results.append(("unmet", _not_run(name, cases)))
    return results


def _met(message: str, own: CaseResult | None) -> RequirementResult:
    if own:
        return "met_by_own_test", f"{message} ({own.id} is the agent's own test)"
    return "met", message


def _results(context: Context, tree: str | None, names: list[str]) -> list[CaseResult]:
    """Run the suites. Parts that the changes cannot reach are run only to find a test that the others lack."""
    cases = [case for suite in context.reached_suites for case in suite.run(tree).cases]
    if cases and all(context.named_tests.results(name, cases, tree or context.end["tree"]) for name in names):
        return cases
    runs = [suite.run(tree) for suite in context.suites]
    if not any(run.names_tests for run in runs):
        raise CannotJudge("the contract runs no suite that gives a result for each test")
    return [case for run in runs for case in run.cases]


def _passing(context: Context, name: str, own_tests: OwnTests) -> RequirementResult:
    def judge(tree: str | None) -> Finding:
        cases = _results(context, tree, [name])
        found = context.named_tests.results(name, cases, tree or context.end["tree"])
        if failed := [case for case in found if case.status == "failed"]:
            return Finding("failed", f"the task requires {name} to pass: {describe_cases(failed)}")
        if not found:
            return Finding("failed", _not_run(name, cases))
        if all(case.status == "skipped" for case in found):
            return Finding("failed", f"the task requires {name} to pass, and it was skipped")
        if problem := _fails_as_written(context, name, tree or context.end["tree"]):
            return Finding("failed", problem)
        return Finding("passed", f"{name} passes")

    outcome = without_others(context, judge(WORKSPACE), judge)
    if outcome.status == "failed":
        return "unmet", outcome.message
    if outcome.status == "passed":
        cases = _results(context, WORKSPACE, [name])
        found = context.named_tests.results(name, cases, context.end["tree"])
        return _met(outcome.message, own_tests.first_of(found, cases))
    return "unchecked", outcome.message


def _not_run(name: str, cases: list[CaseResult]) -> str:
    message = f"the task names the test {name}, and no such test ran"
    if unloaded := [case for case in cases if case.is_load_failure]:
        return f"{message}; not loaded: {describe_cases(unloaded)}"
    tests = [case.test for case in cases[:_MAX_NAMES_COMPARED]]
    if near := get_close_matches(name, [test.name + test.parameters for test in tests], n=1, cutoff=0.8):
        return f"{message} (but {near[0]} did)"
    return message


def _fails_as_written(context: Context, name: str, tree: str) -> str | None:
    """Run the starting tests on the new code, but for the files that the task says to change."""
    originals = OriginalTestsTree(context.trees, tree, kept=files_to_change(context, tree))
    for suite in context.reached_suites:
        runs = originals.runs_of(suite)
        if runs is None or not (failed := _original_failures(context, name, runs)):
            continue
        control = context.named_tests.results(name, runs.control.cases, tree)
        if not control or any(case.status == "failed" for case in control):
            raise CannotJudge(
                f"{name} cannot be run as it was written, because it does not pass on a copy of the workspace"
            )
        return (
            f"{name} passes only with your changes to {listed(originals.undone, ', ')}, and the task requires it to"
            f" pass as it was written: {describe_cases(failed)}"
        )
    return None


def _original_failures(context: Context, name: str, runs: OriginalRuns) -> list[CaseResult]:
    originals, cases = runs.originals, runs.original.cases
    exempt = set()
    for path in originals.kept:
        exempt.update(context.named_tests.results(path, cases, originals.handed_in))
    found = [case for case in context.named_tests.results(name, cases, originals.tree) if case not in exempt]
    if not found and cases_named(name, map(as_case, originals.old_tests)):
        return runs.original.load_failures
    return list(filter(really_fails, found))
