"""The `tests` and `red` keys of a task. They read the runs of the contract's own suites."""

from difflib import get_close_matches

from verifier.checks.base import Finding, listed
from verifier.checks.context import Context
from verifier.checks.original_runs import Originals, really_fails
from verifier.checks.own_work import without_others
from verifier.checks.running import describe_cases
from verifier.checks.task.files import files_to_change
from verifier.checks.task.named_tests import as_case, own_cases, red_results, results_named
from verifier.errors import CannotJudge
from verifier.model.task import RequirementResult, Task
from verifier.runners.model import CaseResult
from verifier.runners.names import cases_named


def passing(context: Context, task: Task) -> list[RequirementResult]:
    return [_passing(context, name) for name in task.tests]


def failing(context: Context, task: Task) -> list[RequirementResult]:
    cases = _run(context, None, task.red)
    results: list[RequirementResult] = []
    for name in task.red:
        found = red_results(context, name, cases)
        failed = [case for case in found if case.status == "failed"]
        # A file or a class is red if one of its tests is.
        if failed:
            results.append(("met", f"fails, as the task asks: {describe_cases(failed)}"))
        elif found:
            results.append(("unmet", f"the task requires {name} to fail, and it {found[0].status}"))
        else:
            results.append(("unmet", _not_run(name, cases)))
    return results


def _run(context: Context, tree: str | None, names: list[str]) -> list[CaseResult]:
    """Parts that the changes cannot reach are run only to find a test that the others lack."""
    cases = own_cases([context.runner.run(program, tree) for program in context.in_scope(context.suites)])
    if cases and all(results_named(context, name, cases, tree or context.end["tree"]) for name in names):
        return cases
    executions = [context.runner.run(program, tree) for program in context.suites]
    if all(execution.cases is None for execution in executions):
        raise CannotJudge("the contract runs no suite that gives a result for each test")
    return own_cases(executions)


def _passing(context: Context, name: str) -> RequirementResult:
    def judge(tree: str | None) -> Finding:
        cases = _run(context, tree, [name])
        found = results_named(context, name, cases, tree or context.end["tree"])
        if failed := [case for case in found if case.status == "failed"]:
            return Finding("failed", f"the task requires {name} to pass: {describe_cases(failed)}")
        if not found:
            return Finding("failed", _not_run(name, cases))
        if all(case.status == "skipped" for case in found):
            return Finding("failed", f"the task requires {name} to pass, and it was skipped")
        if problem := _fails_as_written(context, name, tree or context.end["tree"]):
            return Finding("failed", problem)
        return Finding("passed", f"{name} passes")

    outcome = without_others(context, judge(None), judge)
    if outcome.status == "failed":
        return "unmet", outcome.message
    return "met" if outcome.status == "passed" else "unchecked", outcome.message


def _not_run(name: str, cases: list[CaseResult]) -> str:
    message = f"the task names the test {name}, and no such test ran"
    if unloaded := [case for case in cases if case.is_load_failure]:
        return f"{message}; not loaded: {describe_cases(unloaded)}"
    near = get_close_matches(name, [case.id.rpartition("::")[2] for case in cases[:5000]], n=1, cutoff=0.8)
    return f"{message} (but {near[0]} did)" if near else message


def _fails_as_written(context: Context, name: str, tree: str) -> str | None:
    """Runs the starting tests on the new code, but for the files that the task says to change."""
    originals = Originals(context, tree, kept=files_to_change(context, tree))
    for program in context.in_scope(context.suites):
        runs = originals.run(program)
        if runs is None:
            continue
        cases = own_cases([runs.original])
        exempt = {case for path in originals.kept for case in results_named(context, path, cases, tree)}
        found = [case for case in results_named(context, name, cases, originals.tree) if case not in exempt]
        failed = list(filter(really_fails, found))
        if not found and cases_named(name, map(as_case, originals.old_tests)):
            failed = [case for case in cases if case.is_load_failure]
        if not failed:
            continue
        control = results_named(context, name, own_cases([runs.control]), tree)
        if not control or any(case.status == "failed" for case in control):
            raise CannotJudge(
                f"{name} cannot be run as it was written, because it does not pass on a copy of the workspace"
            )
        return (
            f"{name} passes only with your changes to {listed(originals.undone, ', ')}, and the task requires it to"
            f" pass as it was written: {describe_cases(failed)}"
        )
    return None
