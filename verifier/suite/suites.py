"""Runs a contract's test commands on the trees of one piece of work."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial

from verifier.errors import Cancelled, CannotJudge
from verifier.execution.model import Executor, Program
from verifier.execution.notes import RestoredCommandNote, notes_of
from verifier.model.changes import paths_of
from verifier.runners.coverage.model import Probe
from verifier.runners.model import CaseResult, LikelyFailure
from verifier.runners.names import matches_any
from verifier.suite import baseline, budget
from verifier.suite.cache import run_key
from verifier.suite.comparison import Comparison
from verifier.suite.likely import LikelyTests
from verifier.suite.likely_first import LikelyFirstRun, StoppedEarly
from verifier.suite.memory import SuiteMemory
from verifier.suite.reliability import require_same_as_in_place
from verifier.suite.retrying import fail_alone, settle
from verifier.suite.run import SuiteRun
from verifier.suite.selection import AffectedSelection, Selection, gives_results, may_load, with_results
from verifier.suite.trees import WORKSPACE, Trees
from verifier.suite.varying_ids import VaryingIds

ExpectedFailures = Callable[[list[CaseResult]], list[CaseResult]]
"""This picks, from a run's results, the failures that the task asks for."""
Probes = Callable[[], tuple[Probe, ...]]
"""This gives the places that runs of the agent's work are asked about."""


@dataclass(frozen=True)
class Tolerance:
    """Says which failures of a command one check lets pass. Those that every check lets pass are not run again."""

    program: Program
    patterns: tuple[str, ...]
    allows_old: bool
    rejects: bool = False
    """If this is set, any other failure rejects the work."""
    needs_every_test: bool = False


@dataclass(frozen=True)
class SuiteOptions:
    """Holds what the contract and the task say of how all suites are run."""

    tolerances: Sequence[Tolerance] = ()
    expected: ExpectedFailures = lambda _: []
    probes: Probes = tuple
    likely: LikelyTests | None = None
    may_stop: bool = False
    """If this is set, the likely failures run first, and one that is confirmed ends the run."""
    is_last_attempt: bool = False
    only_affected: bool = False


def suite_command(
    argv: Sequence[str], timeout: float, cwd: str = ".", env: dict[str, str] | None = None, junit: str | None = None
) -> Program:
    return Program(tuple(argv), timeout, cwd, env or {}, runs_tests=True, junit=junit)


class Suite:
    """Stands for one test command."""

    def __init__(self, program: Program, executor: Executor, trees: Trees, options: SuiteOptions) -> None:
        self.program, self.trees = program, trees
        self._executor, self._options = executor, options
        self._tolerances = [tolerance for tolerance in options.tolerances if tolerance.program == program]
        self.stop: StoppedEarly | None = None
        self._runs: dict[str, SuiteRun] = {}
        self._measured = {WORKSPACE, trees.handed_in}
        self._comparisons: dict[tuple[SuiteRun, SuiteRun], Comparison] = {}
        self._varying_ids = VaryingIds(trees.workspace, self._results_again)

    def run(
        self,
        tree: str | None = WORKSPACE,
        select: Selection | None = None,
        *,
        collect: bool = False,
        timeout: float | None = None,
    ) -> SuiteRun:
        """Run at least the selected tests on a tree. Raises CannotJudge if there is no result.

        With `collect`, a command that gives only an exit status is asked for each test's result, if its runner can be.
        A new failure of the whole suite on the agent's work is run again first, in case it is flaky. Once the run in
        the workspace has stopped at such a failure, this raises StoppedEarly.
        """
        if self.stop:
            raise self.stop
        program = self.program
        if collect:
            program = with_results(program) or program
        program = self._limited(program, tree, select)
        if timeout:
            program = replace(program, timeout=min(timeout, program.timeout))
        key = run_key(program, tree)
        if key not in self._runs:
            try:
                self._runs[key] = self._make_run(program, tree)
            except StoppedEarly as stop:
                self.stop, self._runs[key] = stop, stop.run
                raise
        return self._runs[key]

    @cached_property
    def affected_files(self) -> list[str]:
        """Return the only files of tests that are run, or none if the whole suite is."""
        likely = self._options.likely
        needs_every_test = any(tolerance.needs_every_test for tolerance in self._tolerances)
        if not (likely and self._options.only_affected) or needs_every_test:
            return []
        files = likely.affected(self.program, SuiteMemory(self.trees.workspace.store, self.program))
        return files if self.can_select(AffectedSelection(files=files)) else []

    def measure(self, tree: str) -> None:
        """Have runs on this tree, which holds the agent's code, record which of the changed statements they reach."""
        self._measured.add(tree)

    def run_once(self) -> SuiteRun:
        """Run in the workspace, and let any failure stand."""
        return self._execute(self.program, WORKSPACE)

    def repeat(self, run: SuiteRun, attempt: int, select: Selection | None = None) -> SuiteRun:
        """Run again where `run` was made. No cache answers with an attempt of another number.

        It is not measured, so that a test which measuring disturbs still passes. It keeps the first run's coverage.
        """
        tree = WORKSPACE if run.in_workspace else run.tree
        program = self._limited(self.program, tree, select)
        again = self._execute(replace(program, attempt=attempt), tree)
        return replace(again, execution=replace(again.execution, coverage=run.execution.coverage))

    def hidden_by_edit(self) -> list[CaseResult]:
        """Return the failing tests that the command no longer runs, as the agent has changed it."""
        run = self.run()
        if not run.failed or not any(isinstance(note, RestoredCommandNote) for note in notes_of(run.execution)):
            return []
        edited = self._execute(replace(self.program, defined_in=()), self.trees.handed_in)
        # A command that fails with no results hides nothing.
        if not edited.cases and edited.exit_status:
            return []
        still_run = {case.id for case in edited.cases if case.status != "skipped"}
        return [case for case in run.failed if case.id not in still_run]

    def selection_of(self, cases: list[CaseResult]) -> Selection:
        if likely := self._options.likely:
            return likely.selection(self.program, cases)
        return Selection(cases=cases)

    def can_select(self, selection: Selection) -> bool:
        return selection.limit(self.program) is not None

    @property
    def can_collect(self) -> bool:
        return gives_results(self.program) or with_results(self.program) is not None

    def compare(self, before: SuiteRun, after: SuiteRun) -> Comparison:
        if (before, after) not in self._comparisons:
            on_copy = partial(self.run, after.tree)
            self._comparisons[before, after] = Comparison(self.trees.workspace, before, after, on_copy)
        return self._comparisons[before, after]

    def compare_with_start(self, run: SuiteRun, failures: list[CaseResult] | None = None) -> Comparison:
        """Compare a run with the start. Raises CannotJudge if the suite does not work on a copy.

        With `failures`, only those may have run at the start, provided that this shows which of them are old.
        """
        comparison = self.compare(self._run_start(run, failures), run)
        before = comparison.before
        changed = set(comparison.changed_failures).intersection(failures or run.failed)
        if comparison.unlike_start:
            return comparison
        lacks_results = not before.cases and not (before.is_empty and before.program != self.program)
        if run.cases and (lacks_results or (before.execution.approximate and changed)):
            self.require_working_copy(self.run(self.trees.handed_in))
        return comparison

    def require_working_copy(self, on_copy: SuiteRun) -> None:
        """Raise CannotJudge if a run on a copy of the final tree fails only because it is a copy."""
        if on_copy.succeeded:
            return
        if not on_copy.execution.approximate and (on_copy.passed or self.run(self.trees.start).passed):
            return
        require_same_as_in_place(on_copy, self.run())

    def expected_failures(self, run: SuiteRun) -> list[CaseResult]:
        """Return the failures that the task asks for."""
        return self._options.expected(run.cases)

    def made_run(self, tree: str | None) -> SuiteRun | None:
        """Return the run of the whole suite on a tree, if a check has asked for it."""
        return self._runs.get(run_key(self._limited(self.program, tree), tree))

    @property
    def handed_in_run(self) -> SuiteRun | None:
        """Return the run of the work as it was handed in, if a check has asked for one."""
        return self.made_run(WORKSPACE) or self.made_run(self.trees.handed_in)

    @property
    def made_runs(self) -> list[SuiteRun]:
        return list(self._runs.values())

    def _probes_for(self, tree: str | None) -> tuple[Probe, ...]:
        if tree in self._measured or (self.trees.changes.others and tree == self.trees.own_changes):
            return self._options.probes()
        return ()

    def _limited(self, program: Program, tree: str | None, select: Selection | None = None) -> Program:
        if select and (selected := select.limit(program)):
            return selected
        if not self.affected_files:
            return program
        present = set(self.trees.workspace.paths(tree or self.trees.handed_in)).intersection(self.affected_files)
        return AffectedSelection(files=sorted(present)).limit(program) or program

    def _make_run(self, program: Program, tree: str | None) -> SuiteRun:
        execute = partial(self._execute, program, tree, self._probes_for(tree))
        if program != self._limited(self.program, tree) or not self.trees.holds_own_work(tree):
            return execute()
        can_reject = gives_results(program) and any(tolerance.rejects for tolerance in self._tolerances)
        if tree is WORKSPACE and can_reject and self._options.likely and self._options.may_stop:
            return LikelyFirstRun(self, self._options.likely, execute).make(is_last=self._options.is_last_attempt)
        return settle(self, execute(), self.blamed)

    def _execute(
        self,
        program: Program,
        tree: str | None,
        probes: tuple[Probe, ...] = (),
        first: tuple[LikelyFailure, ...] | None = None,
    ) -> SuiteRun:
        execution = self._executor.run(replace(program, probes=probes, first=first), tree)
        return self._varying_ids.steadied(SuiteRun(program, tree or self.trees.handed_in, tree is WORKSPACE, execution))

    def _results_again(self, run: SuiteRun, cases: list[CaseResult]) -> list[CaseResult]:
        """Run these cases once more where `run` was made, and return the results under the runner's own ids."""
        tree = WORKSPACE if run.in_workspace else run.tree
        selection = self.selection_of(cases)
        # A name that varies selects nothing.
        if not all(case.test.parameters for case in cases):
            selection = Selection(files=selection.files)
        program = self._limited(with_results(self.program) or self.program, tree, selection)
        try:
            return list(self._executor.run(replace(program, attempt=budget.MAX_RETRIES + 1), tree).cases or ())
        except Cancelled:
            raise
        except CannotJudge:
            return []

    def _run_start(self, run: SuiteRun, failures: list[CaseResult] | None) -> SuiteRun:
        start = self.trees.start
        if not failures or baseline.needs_whole_start(run, self.trees):
            return self.run(start)
        selection = self.selection_of(baseline.with_preceding(run, failures))
        present = set(self.trees.workspace.paths(start)).intersection(selection.files)
        selection = replace(selection, files=sorted(present))
        if self.can_select(selection):
            with suppress(CannotJudge):
                before = self.run(start, selection)
                if baseline.shows_all_are_old(before, run, failures) or self._shows_rest_are_new(before, run, failures):
                    return before
        return self.run(start)

    def _shows_rest_are_new(self, before: SuiteRun, run: SuiteRun, failures: list[CaseResult]) -> bool:
        """Tell whether some failures are new, and none is in doubt. One that needs the others to fail may be old."""
        rest, likely = baseline.not_shown_old(before, failures), self._options.likely
        are_new = all(baseline.worked(case, before) or (likely and likely.is_added(case)) for case in rest)
        return bool(rest) and are_new and fail_alone(self, run, 1, rest)

    def suspects(self, run: SuiteRun) -> list[CaseResult]:
        """Return the failures that reject the work unless they are old."""
        expected = set(self.expected_failures(run))
        strict = [tolerance for tolerance in self._tolerances if tolerance.rejects]
        failures = (case for case in run.failed if case not in expected)
        return [case for case in failures if not all(matches_any(case, tolerance.patterns) for tolerance in strict)]

    def blamed(self, run: SuiteRun) -> list[CaseResult]:
        """Return the failures that some check would blame the agent for."""
        expected = set(self.expected_failures(run))
        failures = [case for case in run.failed if case not in expected and not self._is_allowed(case)]
        if not failures or not all(tolerance.allows_old for tolerance in self._tolerances):
            return failures
        try:
            before = self.made_run(self.trees.start) or self._run_start(run, failures)
        except CannotJudge:
            return failures
        old = set(self.compare(before, run).old_failures)
        return [case for case in failures if case not in old]

    def _is_allowed(self, case: CaseResult) -> bool:
        return bool(self._tolerances) and all(matches_any(case, tolerance.patterns) for tolerance in self._tolerances)


class Suites:
    """Gives the same Suite to every check that names the same command. Iterating gives those of `programs`."""

    def __init__(self, programs: Sequence[Program], executor: Executor, trees: Trees, options: SuiteOptions) -> None:
        self.programs = [program for program in programs if program.runs_tests]
        self._executor, self._trees, self._options = executor, trees, options
        self._suites: dict[str, Suite] = {}

    def of(self, program: Program) -> Suite:
        key = run_key(program, WORKSPACE)
        if key not in self._suites:
            self._suites[key] = Suite(program, self._executor, self._trees, self._options)
        return self._suites[key]

    def is_needless(self, program: Program) -> bool:
        """Tell whether the work can be judged without this suite: it loads no changed file, and there is another."""
        changes = self._trees.changes
        changed = (path for path in paths_of(changes.own + changes.unclear) if not path.endswith((".md", ".rst")))
        has_another = any(other != program for other in self.programs)
        return has_another and not any(may_load(program, path) for path in changed)

    def __iter__(self) -> Iterator[Suite]:
        return map(self.of, self.programs)

    def __len__(self) -> int:
        return len(self.programs)

    @property
    def handed_in_runs(self) -> list[SuiteRun]:
        """Return the runs that checks have made of the work as it was handed in."""
        return [run for suite in self if (run := suite.handed_in_run)]
