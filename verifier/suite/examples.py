"""Runs test files that the agent did not write, laid over a copy of a tree."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import PurePosixPath

from verifier.analysis.syntax.layout import named_as_test
from verifier.analysis.syntax.model import Test
from verifier.analysis.syntax.parsed_tests import ParsedTests
from verifier.analysis.syntax.sources import Sources
from verifier.errors import CannotJudge
from verifier.execution.model import TIMED_OUT
from verifier.model.verdict import ExampleStatus
from verifier.runners.model import CaseResult
from verifier.runners.names import cases_from, cases_written_in, without_result
from verifier.runners.registry import MISSED_THRESHOLD, RUNNERS, UNKNOWN, runner_for
from verifier.suite.example_trees import making_way, named_in, outdated_files, own_files
from verifier.suite.original_tests import OriginalTestsTree
from verifier.suite.overlay import with_files
from verifier.suite.run import SuiteRun
from verifier.suite.selection import ExampleSelection, gives_results
from verifier.suite.suites import Suite, Suites
from verifier.suite.trees import Trees

START_SECONDS = 120
"""The task may be to mend a hang, so a run on the start is given up early."""
_MAX_MENDS = 2
_ASSERTS_AT_TOP = re.compile(r"^(?:await +)?(?:assert|expect)\b", re.MULTILINE)
_CAUSE = re.compile(r"(?:\b\w*Error(?: ?\[.*\])?|^error(?:\[\w+\])?|\w+\.java):.+", re.MULTILINE)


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
    """Each file runs by itself. This has one run for each suite, with the results and the coverage of all its files."""
    followed: list[str] = field(default_factory=list)
    """These tests or settings ran as the agent left them, since those of the start do not load with its code."""

    def status_of(self, other: ExampleResult) -> ExampleStatus:
        """Return what became here of a test, or a file, from a run on another tree."""
        in_file = [result for result in self.results if result.file == other.file]
        alike = [result for result in in_file if result.name == other.name or not (result.case and other.case)]
        statuses = [result.status for result in alike]
        if not statuses:
            return "not_collected"
        return next((status for status in statuses if status != "passed"), "passed")

    @property
    def is_stopped(self) -> bool:
        """Tell whether some file did not get as far as its tests."""
        return any(found.status == "not_loaded" or "failed on setup" in found.message for found in self.results)

    @property
    def printed(self) -> str:
        return "\n".join(run.execution.printed for run in self.runs.values())

    def has_reached(self, path: str) -> bool:
        """Tell whether the runner ran the file's tests, or failed to load that very file."""
        has_run = any(result.case or result.status == "failed" for result in self.results)
        return has_run or (self.is_stopped and PurePosixPath(path).name in self.printed)

    def add(self, other: "ExampleRuns") -> None:
        self.results += other.results
        for suite, run in other.runs.items():
            if earlier := self.runs.get(suite):
                coverage = earlier.execution.coverage | run.execution.coverage
                cases = earlier.reported + run.reported
                run = replace(run, execution=replace(run.execution, cases=cases, coverage=coverage))
            self.runs[suite] = run


class ExampleFiles:
    """Stands for some files, by their paths. One that holds no test supports the others."""

    def __init__(self, suites: Suites, trees: Trees, files: Mapping[str, str], timeout: float | None = None) -> None:
        """`timeout` shortens the suites' own time limits."""
        self._suites, self._trees, self.files, self._timeout = suites, trees, files, timeout

    def on_start(self) -> ExampleRuns:
        return self._run(self._trees.start, is_work=False)

    def on_work(self, tree: str, kept: Collection[str] = ()) -> ExampleRuns:
        """Run on the code of a tree, with its tests and their settings as at the start, but for those in `kept`."""
        kept = [*kept, *own_files(OriginalTestsTree(self._trees, tree, kept))]
        followed: list[str] = []
        for _ in range(1 + _MAX_MENDS):
            originals = OriginalTestsTree(self._trees, tree, [*kept, *followed])
            found = replace(self._run(originals.tree, is_work=True), followed=sorted(followed))
            outdated = outdated_files(originals, found.printed) - self.files.keys()
            if not found.is_stopped or not outdated:
                break
            followed += outdated
        return found

    def _run(self, base: str, *, is_work: bool) -> ExampleRuns:
        workspace = self._trees.workspace
        tree = with_files(workspace, base, {path: source.encode() for path, source in self.files.items()})
        sources = Sources.of(workspace, tree)
        tests = {path: ParsedTests(sources).written_in([path]) for path in self.files}
        holding_tests = [path for path in self.files if tests[path] or self._stands_alone(path)]
        found = ExampleRuns()
        for path in holding_tests or self.files:
            why = "the contract has no suite that gives a result for each test of such a file"
            best = ExampleRuns([ExampleResult(path, "not_collected", why)])
            for suite in self._suites_for(path):
                alone = with_files(workspace, tree, making_way(sources, path, tests[path], runner_for(suite.program)))
                if is_work:
                    suite.measure(alone)
                    attempt = _run_file(suite, alone, path, tests[path], self._timeout)
                else:
                    attempt = self._run_before_work(suite, alone, path, tests[path])
                if attempt.has_reached(path) or not best.runs:
                    best = attempt
                if best.has_reached(path):
                    break
            found.add(best)
        return found

    def _run_before_work(self, suite: Suite, tree: str, path: str, tests: list[Test]) -> ExampleRuns:
        try:
            return _run_file(suite, tree, path, tests, min(START_SECONDS, self._timeout or START_SECONDS))
        except CannotJudge as error:
            if TIMED_OUT not in str(error):
                raise
            return ExampleRuns([ExampleResult(path, "failed", str(error))])

    def _stands_alone(self, path: str) -> bool:
        others = "\n".join(source for other, source in self.files.items() if other != path)
        is_parsed = path.endswith((".py", ".js", ".ts"))
        return named_as_test(path) and not (is_parsed and named_in(others, [path]))

    def _suites_for(self, path: str) -> list[Suite]:
        """Return the suites of the file's language in the innermost part that holds it, the likeliest first."""
        imported = next((runner for runner in RUNNERS if re.search(runner.imported_as, self.files[path])), None)
        depths = {}
        for suite in self._suites:
            if imported and not gives_results(suite.program):
                suite = self._suites.of(replace(suite.program, runner=imported.name))
            program, runner = suite.program, runner_for(suite.program)
            knows_language = runner is UNKNOWN or re.search(runner.source_files, path)
            if knows_language and gives_results(program) and PurePosixPath(path).is_relative_to(program.cwd):
                depths[suite] = len(PurePosixPath(program.cwd).parts)
        suites = [suite for suite, depth in depths.items() if depth == max(depths.values())]
        # `npm test` is likelier than `npm run test:types`.
        suites.sort(key=lambda suite: len(suite.program.argv))
        if len(suites) > 1 and not imported:
            suites.sort(key=lambda suite: _nearest(suite, path)[0], reverse=True)
        return suites


def _nearest(suite: Suite, path: str) -> tuple[int, str]:
    """Return the place of the suite's tests that is most like a path, after the number of words that they share."""

    def words(place: str) -> list[str]:
        return re.split("[./]", place.removeprefix(f"{suite.program.cwd}/"))

    def shared(place: str) -> int:
        return sum(1 for _ in takewhile(bool, map(str.__eq__, words(path), words(place))))

    places = {case.test.file for case in suite.run().cases if not case.is_load_failure}
    return max(((shared(place), place) for place in places), default=(0, ""))


def _run_file(suite: Suite, tree: str, path: str, tests: list[Test], timeout: float | None) -> ExampleRuns:
    sources = Sources.of(suite.trees.workspace, tree)
    names = sorted({test.names[0] for test in tests})
    for is_forced in (False, True):
        run = suite.run(tree, ExampleSelection(file=path, names=names, is_forced=is_forced), timeout=timeout)
        found = ExampleRuns(list(_results_of(path, tests, run, sources)), {suite: run})
        if found.has_reached(path):
            break
    if not found.results:
        why = "the runner found no test in it; check the names of its tests, and its place"
        if nearest := _nearest(suite, path)[1]:
            why += f" (others are in {nearest})"
        found.results.append(ExampleResult(path, "not_collected", why))
    return found


def _results_of(path: str, tests: list[Test], run: SuiteRun, sources: Sources) -> Iterator[ExampleResult]:
    source, runner = sources.text(path), runner_for(run.program)
    cases = cases_from(path, run.cases, sources.paths)
    if not cases and (runner.names_no_file or runner is UNKNOWN):
        cases = cases_written_in(path, tests, run.cases, sources)
    # A plain script counts as a test that has passed, even if it can never fail.
    if not _ASSERTS_AT_TOP.search(source):
        cases = [case for case in cases if not case.id.endswith("::(run)")]
    emptied = {other for other, text in sources.load(case.test.file for case in run.failed).items() if not text}
    outside = [case for case in cases or run.cases if case.is_load_failure and case.test.file not in emptied]
    cases = [case for case in dict.fromkeys(cases) if not case.is_load_failure]
    if cases:
        yield from (ExampleResult(path, case.status, case.message, case) for case in cases)
        # A hook that is in no group has no file.
        outside += [case for case in run.failed if case.id.endswith("::(suite)") and not case.test.file]
        errors = [case.message for case in outside] + run.execution.errors
        if error := next((error for error in errors if not MISSED_THRESHOLD.match(error)), None):
            yield ExampleResult(path, "failed", f"outside its tests: {error}")
        for case in without_result(tests, cases, source):
            yield ExampleResult(path, "not_collected", f"{run.program.name} gave no result for it", case)
    elif outside and outside[0].message:
        yield ExampleResult(path, "not_loaded", outside[0].message)
    elif outside or (run.exit_status and not run.reported and not run.is_empty):
        causes = list(dict.fromkeys(_CAUSE.findall(run.execution.output)))
        yield ExampleResult(path, "not_loaded", "; ".join(causes[:3]) or run.describe_exit())
