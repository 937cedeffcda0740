"""Runs test files that the agent did not write, laid over a copy of a tree."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from verifier.analysis.syntax.layout import is_test_path, named_as_test
from verifier.analysis.syntax.model import Test
from verifier.analysis.syntax.parsed_tests import ParsedTests
from verifier.analysis.syntax.sources import Sources
from verifier.model.verdict import ExampleStatus
from verifier.runners.model import CaseResult
from verifier.runners.names import cases_in_file, cases_of_test
from verifier.runners.registry import runner_for
from verifier.suite.original_tests import OriginalTestsTree
from verifier.suite.overlay import with_files
from verifier.suite.run import SuiteRun
from verifier.suite.selection import Selection, gives_results
from verifier.suite.suites import Suite, Suites
from verifier.suite.trees import Trees


@dataclass(frozen=True)
class ExampleResult:
    file: str
    status: ExampleStatus
    message: str = ""
    case: CaseResult | None = None
    """This is None if the result is that of the whole file."""

    @property
    def name(self) -> str:
        return self.case.id if self.case else self.file


@dataclass
class ExampleRuns:
    results: list[ExampleResult] = field(default_factory=list)
    runs: dict[Suite, SuiteRun] = field(default_factory=dict)

    def status_of(self, other: ExampleResult) -> ExampleStatus:
        """Return what became here of a test, or a file, from a run on another tree."""
        in_file = [result for result in self.results if result.file == other.file]
        alike = [result for result in in_file if result.name == other.name or not (result.case and other.case)]
        statuses = [result.status for result in alike]
        if not statuses:
            return "not_collected"
        return next((status for status in statuses if status != "passed"), "passed")


class Examples:
    """Stands for some files, by their paths. One that holds no test supports the others."""

    def __init__(self, suites: Suites, trees: Trees, files: Mapping[str, str]) -> None:
        self._suites, self._trees, self.files = suites, trees, files

    def on_start(self) -> ExampleRuns:
        return self._run(self._trees.start, is_work=False)

    def on_work(self, tree: str, kept: Collection[str] = ()) -> ExampleRuns:
        """Run on the code of a tree, with its tests and their settings as at the start, but for those in `kept`."""
        return self._run(OriginalTestsTree(self._trees, tree, kept).tree, is_work=True)

    def _run(self, base: str, *, is_work: bool) -> ExampleRuns:
        workspace = self._trees.workspace
        tree = with_files(workspace, base, {path: source.encode() for path, source in self.files.items()})
        parsed = ParsedTests(Sources.of(workspace, tree))
        tests = {path: parsed.written_in([path]) for path in self.files}
        holding_tests = [path for path in self.files if tests[path] or named_as_test(path)] or list(self.files)
        by_suite: dict[Suite | None, list[str]] = {}
        for path in holding_tests:
            by_suite.setdefault(self._suite_for(path), []).append(path)
        found = ExampleRuns()
        for suite, paths in by_suite.items():
            if suite is None:
                why = "the contract has no suite that gives a result for each test of such a file"
                found.results += [ExampleResult(path, "not_collected", why) for path in paths]
                continue
            if is_work:
                suite.measure(tree)
            found.runs[suite] = run = suite.run(tree, Selection(files=paths))
            for path in paths:
                found.results += _results_of(path, tests[path], run)
        return found

    def _suite_for(self, path: str) -> Suite | None:
        """Return a suite of the file's language, in the innermost part that holds the file."""
        ranked = {}
        for suite in self._suites:
            program, runner = suite.program, runner_for(suite.program)
            if not gives_results(program) or not PurePosixPath(path).is_relative_to(program.cwd):
                continue
            collects_it = bool(re.search(runner.test_files, path))
            if collects_it or re.search(runner.source_files, path) or (program.junit and is_test_path(path)):
                ranked[suite] = (collects_it, len(PurePosixPath(program.cwd).parts))
        return max(ranked, key=ranked.__getitem__, default=None)


def _results_of(path: str, tests: list[Test], run: SuiteRun) -> Iterator[ExampleResult]:
    cases = cases_in_file(path, run.cases)
    if not cases:
        cases = list(dict.fromkeys(case for test in tests for case in cases_of_test(test, run.cases)))
    unloaded = [case for case in cases or run.cases if case.is_load_failure]
    if unloaded:
        yield ExampleResult(path, "not_loaded", unloaded[0].message)
    elif not cases and not run.reported and not run.is_empty:
        yield ExampleResult(path, "not_loaded", run.describe_exit())
    elif not cases:
        yield ExampleResult(path, "not_collected", f"{run.program.name} found no test in it")
    else:
        yield from (ExampleResult(path, case.status, case.message, case) for case in cases)
