"""The results of the tests that a task names."""

from collections.abc import Sequence

from verifier import hosts
from verifier.analysis.syntax.model import Test
from verifier.analysis.syntax.sources import Sources
from verifier.analysis.syntax.suite import Suite
from verifier.checks.context import Context
from verifier.execution.model import Execution
from verifier.runners.model import CaseResult
from verifier.runners.names import cases_named


def own_cases(executions: Sequence[Execution]) -> list[CaseResult]:
    """jest and vitest also collect the tests in other agents' worktrees."""
    elsewhere = tuple(f"{folder}/" for folder in hosts.WORKTREE_FOLDERS)
    return [case for each in executions for case in each.cases or () if not case.id.startswith(elsewhere)]


def results_named(context: Context, name: str, cases: list[CaseResult], tree: str) -> list[CaseResult]:
    for root in (context.root, context.code_root):
        name = name.removeprefix(f"{root}/")
    if found := cases_named(name, cases):
        return found
    # Go and cargo do not say which file a test is in, and a runner in a subfolder names files from there.
    path, _, inner = name.removeprefix("./").partition("::")
    files = [each for each in context.workspace.paths(tree) if f"{each}/".startswith(f"{path.rstrip('/')}/")]
    tests = [test for test in tests_in(context, tree, files) if not inner or cases_named(inner, [as_case(test)])]
    return list(dict.fromkeys(case for test in tests for case in _results_of(test, cases)))


def tests_in(context: Context, tree: str, paths: list[str]) -> list[Test]:
    files = Suite(Sources.of(context.workspace, tree)).files(paths)
    return [test for file in files.values() for test in file.tests()]


def as_case(test: Test) -> CaseResult:
    """A test in the source, in the form that names are matched against."""
    if test.path.endswith((".py", ".go", ".rs", ".java")):
        return CaseResult("::".join((test.path, *test.names)), "skipped")
    return CaseResult(f"{test.path}::{' '.join(test.names)}", "skipped", title=test.names[-1])


def expected_failures(context: Context, execution: Execution) -> list[CaseResult]:
    """The failures that the task asked for."""
    cases = own_cases([execution])
    names = context.task.red if context.task else []
    return [case for name in names for case in red_results(context, name, cases) if case.status == "failed"]


def red_results(context: Context, name: str, cases: list[CaseResult]) -> list[CaseResult]:
    """A new test file that imports what is yet to be written fails to load, which counts as failing."""
    end = context.end["tree"]
    if found := [case for case in results_named(context, name, cases, end) if not case.is_load_failure]:
        return found
    added = [change.path for change in context.changes.own if change.kind == "added"]
    files = {test.path for test in tests_in(context, end, added) if cases_named(name, [as_case(test)])}
    unloaded = [case for case in cases if case.is_load_failure and "SyntaxError" not in case.message]
    return [case for file in files for case in cases_named(file.rpartition("/")[2], unloaded)]


def _results_of(test: Test, cases: list[CaseResult]) -> list[CaseResult]:
    in_its_file = cases_named(f"{test.path.rpartition('/')[2]}::{test.names[-1]}", cases)
    return in_its_file or cases_named(test.names[-1], cases)
