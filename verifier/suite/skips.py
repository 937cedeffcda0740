"""Finds the tests that skip themselves since the code changed, as when an import that they guard now fails."""

from verifier.analysis.syntax.guards import has_guard_on_project
from verifier.analysis.syntax.layout import named_as_test
from verifier.analysis.syntax.sources import Sources
from verifier.runners.model import CaseResult
from verifier.runners.names import cases_in_file
from verifier.runners.registry import NO_PARAMETERS
from verifier.suite.run import SuiteRun
from verifier.suite.selection import Selection
from verifier.suite.suites import Suite
from verifier.suite.trees import WORKSPACE


def skipped_by_code(suite: Suite, tree: str) -> list[tuple[str, CaseResult]]:
    """Return (file, test) for each test that passed at the start and is skipped on `tree`.

    The start is run only for a skip that may depend on the project.
    """
    trees = suite.trees
    now = suite.run(WORKSPACE if tree == trees.handed_in else tree)
    skipped = now.skipped
    if not skipped or tree == trees.start:
        return []
    start = Sources.of(trees.workspace, trees.start)
    files = [path for path in filter(named_as_test, start.test_paths) if _may_depend_on_project(start, path, skipped)]
    if not files:
        return []
    before = suite.run(trees.start, _selection(files, now))
    found = []
    for path in files:
        # A file that is skipped whole no longer names its tests, and nor does a list of cases that is empty.
        still_run = {case.test.name for case in cases_in_file(path, now.cases) if case.status != "skipped"}
        only_skipped = {case.test.name for case in cases_in_file(path, skipped)} - still_run
        for case in cases_in_file(path, before.passed):
            if not still_run or case.test.name in only_skipped:
                found.append((path, case))
    return found


def _selection(files: list[str], now: SuiteRun) -> Selection:
    skipped = []
    for path in files:
        cases = cases_in_file(path, now.cases)
        if all(case.status == "skipped" for case in cases):
            return Selection(files=files)
        skipped += [case for case in cases if case.status == "skipped"]
    return Selection(cases=skipped, files=files)


def _may_depend_on_project(sources: Sources, path: str, skipped: list[CaseResult]) -> bool:
    in_file = cases_in_file(path, skipped)
    if not in_file:
        return False
    return any(NO_PARAMETERS.search(case.id) for case in in_file) or has_guard_on_project(sources, path)
