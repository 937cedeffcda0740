"""Tests that skip themselves since the code changed, as when an import that they guard now fails."""

import re

from verifier.analysis.syntax.layout import named_as_test
from verifier.analysis.syntax.sources import Sources
from verifier.checks.context import Context
from verifier.checks.moved_tests import function_name
from verifier.checks.task.named_tests import own_cases
from verifier.execution.model import Program
from verifier.runners.model import CaseResult
from verifier.runners.names import cases_named
from verifier.suite.selection import only_cases, only_files

_GUARD = re.compile(
    r"(?:importorskip|skipif|skipIf|skipUnless|runIf)\(\s*[^\n,]*"
    r"|\btry:?(?: \{)?\n(?:.*\b(?:import|require)\b.*\n){1,4}|^[ \t]*+if .*+\n.*\b(?:skip|skipTest|SkipTest)\(",
    re.MULTILINE,
)
_IMPORT = re.compile(r"^[ \t]*+(?:from \S+ import (?:\([^)]*\)|.*)|import .*|.*\brequire\(.*)", re.MULTILINE)
_WORD = re.compile(r"\w+")
_NAME = re.compile(r"(?<![\w.])\w+")
_KEYWORDS = {"from", "import", "as", "const", "require"}
_NO_CASES = re.compile(r"\[(?:NOTSET|[a-z_]+0)(?:-[\w-]+)?\]$")
"""How pytest names a test whose list of cases is empty."""


def newly_skipped(context: Context, program: Program, tree: str) -> list[tuple[str, CaseResult]]:
    """Each with its file. The start is run only for a skip that may depend on the project."""
    now = own_cases([context.runner.run(program, None if tree == context.end["tree"] else tree)])
    skipped = [case for case in now if case.status == "skipped"]
    if not skipped or tree == context.start["tree"]:
        return []
    start = Sources.of(context.workspace, context.start["tree"])
    files = [
        path
        for path in start.test_paths
        if named_as_test(path) and _may_depend_on_project(start, path, _in(path, skipped))
    ]
    if not files:
        return []
    before = own_cases([context.runner.run(_limited(program, files, now), context.start["tree"])])
    found = []
    for path in files:
        still_run = {function_name(case) for case in _in(path, now) if case.status != "skipped"}
        only_skipped = set(map(function_name, _in(path, skipped))) - still_run
        passed = (case for case in _in(path, before) if case.status == "passed")
        found += [(path, case) for case in passed if not still_run or function_name(case) in only_skipped]
    return found


def _limited(program: Program, files: list[str], now: list[CaseResult]) -> Program:
    """A file that is skipped whole no longer names its tests."""
    by_file = [_in(path, now) for path in files]
    skipped = [case for cases in by_file for case in cases if case.status == "skipped"]
    are_named = all(any(case.status != "skipped" for case in cases) for cases in by_file)
    return (only_cases(program, skipped) if are_named else None) or only_files(program, files) or program


def _in(path: str, cases: list[CaseResult]) -> list[CaseResult]:
    return cases_named(path.rpartition("/")[2], cases)


def _may_depend_on_project(sources: Sources, path: str, skipped: list[CaseResult]) -> bool:
    if not skipped:
        return False
    if any(_NO_CASES.search(case.id) for case in skipped):
        return True
    source = sources.text(path)
    own_names = set(sources.module_names)
    for line in _IMPORT.findall(source):
        words = set(_WORD.findall(line))
        if not words.isdisjoint(sources.module_names):
            own_names |= words - _KEYWORDS
    return any(not own_names.isdisjoint(_NAME.findall(guard)) for guard in _GUARD.findall(source))
