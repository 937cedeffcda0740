"""Judges the old tests' results on the new code, and what the report declares about them."""

from collections import Counter
from dataclasses import replace
from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from verifier.analysis.selectors import Values, selectors_in
from verifier.analysis.syntax.model import shorten
from verifier.checks.base import Finding, Subject, listed
from verifier.checks.context import Context
from verifier.checks.original_tests.differences import Difference, Differences
from verifier.checks.original_tests.edits import SourceEdits
from verifier.checks.support.locations import MAX_TESTS, TestLocator
from verifier.checks.support.missing_runner import unless_not_installed
from verifier.checks.support.own_work import without_others
from verifier.checks.support.programs import SuiteCheck, finding
from verifier.checks.task.files import files_to_change
from verifier.errors import CannotJudge, NotInstalled
from verifier.runners.declarations import declares
from verifier.runners.model import CaseResult
from verifier.runners.names import cases_behind, cases_named
from verifier.runners.registry import runners_set_by
from verifier.suite import budget
from verifier.suite.failures import really_fails
from verifier.suite.original_tests import OriginalRuns, OriginalTestsTree
from verifier.suite.skips import skipped_by_code

_FAILURES = {"changed": "passes only because it was changed", "gone": "no longer runs"}
_WARNINGS = {
    "declared": "changed or removed, as declared or as the task asks",
    "interface": "cannot run as they were, because a name or signature that they use has changed",
    "follows": "changed in the same words as the code",
    "copy": "could not be compared, because they fail on any copy of the workspace",
    "flaky": "failed as they were, and passed on a second run",
}
_EDITED = ("declared", "follows")


class OriginalTests(SuiteCheck):
    """The tests that you started with are run on your code. If the task changes what one expects, declare that test."""

    needs_start: ClassVar[bool] = True
    most_runs: ClassVar[int] = budget.ORIGINAL_TESTS

    type: Literal["original_tests"]
    changed: Values = Field(default=[])
    """Tests, or files of tests or their data, that were changed on purpose. Each is a warning instead of a failure."""
    removed: Values = Field(default=[])
    """Tests or test files that were removed on purpose."""

    @model_validator(mode="after")
    def _comparable(self) -> Self:
        self.require_results("`original_tests`")
        return self

    def evaluate(self, context: Context) -> Finding:
        return unless_not_installed(context, self.program, self._evaluate)

    def _evaluate(self, context: Context) -> Finding:
        declared = [*context.declared(self.changed, self.removed), *context.declarations.skipped]

        def judge(tree: str) -> Finding:
            try:
                if hidden := self._hidden(context, declared):
                    problem = f"these tests fail, and your change to the command leaves them out: {listed(hidden)}"
                    return Finding("failed", f"{problem}. {self._how_to_mend(context)}")
                found = self._judge(context, tree, declared)
                if found.status == "failed":
                    return found
                return self._with_skips(context, tree, declared, found)
            except NotInstalled:
                raise
            except CannotJudge as error:
                return Finding("warned", f"the starting tests could not be run on the new code: {error}")

        return without_others(context, judge(context.end["tree"]), judge)

    def _with_skips(self, context: Context, tree: str, declared: list[str], found: Finding) -> Finding:
        skipped = skipped_by_code(context.suites.of(self.program), tree)
        if not skipped:
            return found
        files = set(context.workspace.paths(tree))
        undeclared = [
            case.id
            for path, case in skipped
            if not any(entry == case.id or declares(entry, (path, case.test.name), files) for entry in declared)
        ]
        if not undeclared:
            note = f"now skipped, as declared: {listed(case.id for _, case in skipped)}"
            if found.status == "warned":
                note = f"{note}; {found.message}"
            return replace(found, status="warned", message=note)
        problem = f"these tests passed at the start, and your code makes them skip: {listed(undeclared)}"
        return Finding("failed", f"{problem}. {self._how_to_mend(context)}")

    def _hidden(self, context: Context, declared: list[str]) -> list[str]:
        hidden = context.suites.of(self.program).hidden_by_edit() if self.defined_in else []
        return [case.id for case in hidden if not any(cases_named(entry, [case]) for entry in declared)]

    def _how_to_mend(self, context: Context) -> str:
        advice = ["Make them run again", *(f"list them in {selector}" for selector in selectors_in(self.removed))]
        advice += filter(None, [context.declarations.advice])
        return ", or ".join(advice)

    def _judge(self, context: Context, tree: str, declared: list[str]) -> Finding:
        originals = OriginalTestsTree(context.trees, tree)
        suite, edits = context.suites.of(self.program), SourceEdits(originals)
        declared = [*declared, *files_to_change(context, tree)]
        rewritten = edits.rewritten(suite) if declared else []
        # If each test that is reached is declared, no run can make this more than a warning.
        if rewritten and all(edits.is_declared(case, declared) for case in rewritten):
            return _warning(context, edits, {"declared": rewritten}, Finding("warned", ""))
        runs = originals.runs_of(suite)
        if runs is None:
            return Finding("passed", "no change to tests or their configuration can affect an existing test")
        old, in_place = runs.original.cases, runs.suite.run().cases
        if not old and runs.original.is_empty:
            return finding("passed", "there were no tests at the start", runs.original)
        same = f"no test passes only because it was changed ({len(old)} run as they were)"
        if old and not _outcomes(old) - _outcomes(in_place):
            return finding("passed", same, runs.original)
        if in_place and not runs.control.cases:
            raise CannotJudge(f"on a copy of the workspace, {runs.control.describe_exit()}")
        differences = Differences(runs, edits).find()
        if not old and not differences:
            raise CannotJudge(runs.original.describe_exit())
        allowed = _declared(runs, edits, differences, declared)
        by_kind: dict[str, list[CaseResult]] = {}
        for difference in differences:
            kind = "declared" if difference in allowed else difference.kind
            by_kind.setdefault(kind, []).append(difference.case)
        if not by_kind:
            return finding("passed", same, runs.original)
        if by_kind.keys().isdisjoint(_FAILURES):
            return _warning(context, edits, by_kind, finding("warned", "", runs.original))
        undeclared = {kind: cases for kind, cases in by_kind.items() if kind in _FAILURES}
        message = self._rejection(context, undeclared, originals.undone)
        message += edits.excerpt(by_kind.get("changed", []), context.is_private)
        return _about(context, edits, undeclared, finding("failed", message, runs.original))

    def _rejection(self, context: Context, by_kind: dict[str, list[CaseResult]], files: list[str]) -> str:
        problems, advice = [], ["Restore the tests and make the code pass them"]
        for kind, words, field, reason in (
            ("changed", "pass only with", self.changed, "whose expected behaviour the task changes"),
            ("gone", "no longer run, after", self.removed, "that the task required you to remove"),
        ):
            if kind in by_kind:
                problems.append(f"these tests {words} your changes to {listed(files, ', ')}: {_named(by_kind[kind])}")
                if selectors := list(selectors_in(field)):
                    advice.append(f"list in {selectors[0]} those {reason}")
        if context.declarations.advice:
            advice.append(context.declarations.advice)
        return f"{'; '.join(problems)}. {', or '.join(advice)}"


def _warning(context: Context, edits: SourceEdits, by_kind: dict[str, list[CaseResult]], found: Finding) -> Finding:
    notes = []
    for kind, words in _WARNINGS.items():
        if kind in by_kind:
            notes.append(f"{words}: {_named(by_kind[kind], with_failure=kind not in _EDITED)}")
    edited = [case for kind in _EDITED for case in by_kind.get(kind, ())]
    message = "; ".join(notes) + edits.excerpt(edited, context.is_private)
    return _about(context, edits, by_kind, replace(found, message=message))


def _named(cases: list[CaseResult], *, with_failure: bool = True) -> str:
    """Name each test once, however many of its cases differ."""
    by_test: dict[tuple[str, ...], list[CaseResult]] = {}
    for case in cases:
        by_test.setdefault(case.test.function, []).append(case)
    names = []
    for first, *others in by_test.values():
        name = first.id
        if others:
            name = f"{len(others) + 1} cases of {first.id.removesuffix(first.test.parameters)}"
        if with_failure and first.message:
            name += f" (as it was: {shorten(first.message)})"
        names.append(name)
    return listed(names)


def _about(context: Context, edits: SourceEdits, by_kind: dict[str, list[CaseResult]], found: Finding) -> Finding:
    """Add to a finding the old tests that it is about, and where they are."""
    reasons: dict[Subject, str] = {}
    for kind, cases in by_kind.items():
        for case in cases:
            if edits.old_test(case) and kind not in ("copy", "flaky"):
                reasons.setdefault(edits.subject(case), f"{(_FAILURES | _WARNINGS)[kind]}: {_named([case])}")
    locator = TestLocator(context)
    locations = tuple(locator.of_subject(subject, reasons[subject]) for subject in list(reasons)[:MAX_TESTS])
    return replace(found, locations=locations, shown_tests=list(reasons))


def _outcomes(cases: list[CaseResult]) -> Counter[tuple[str, str]]:
    return Counter((case.id, case.status) for case in cases if case.status != "skipped")


def _declared(
    runs: OriginalRuns, edits: SourceEdits, differences: list[Difference], entries: list[str]
) -> set[Difference]:
    originals = runs.originals
    files = originals.paths

    def is_named(case: CaseResult) -> bool:
        if case.is_load_failure:
            tests = (test for test in originals.old_tests if cases_named(test.path, [case]))
            if any(declares(entry, (test.path, *test.names), files) for test in tests for entry in entries):
                return True
        return edits.is_declared(case, entries)

    named = {found for found in differences if entries and is_named(found.case)}
    rest = [found for found in differences if found not in named and found.kind in _FAILURES]
    folders = tuple(f"{entry.rstrip('/')}/" for entry in entries)
    kept = [path for path in originals.undone if f"{path}/".startswith(folders)]
    # A declared fixture or snapshot excuses the tests that it alone makes the difference to.
    data = [path for path in kept if not runners_set_by(path)]
    excused = _changed_by(runs, data, rest, must_still_run=False)
    # So does a declared setting, but not if it switches them off.
    if data != kept:
        excused |= _changed_by(runs, kept, rest, must_still_run=True)
    return named | excused


def _changed_by(
    runs: OriginalRuns, kept: list[str], differences: list[Difference], *, must_still_run: bool
) -> set[Difference]:
    """Return the differences that the files in `kept` are enough to make."""
    if not kept or not differences:
        return set()
    with_kept = OriginalTestsTree(runs.originals.trees, runs.originals.handed_in, kept)
    reported = runs.suite.run(with_kept.tree, runs.selection).cases
    if not reported:
        return set()
    cases = [case for case in reported if case.status != "skipped"]
    outcomes = {(case.id, really_fails(case)) for case in cases}
    functions = {case.test.function for case in cases}

    def still_runs(case: CaseResult) -> bool:
        if case.is_load_failure:
            return bool(cases_behind(case, cases))
        return case.test.function in functions

    changed = (found for found in differences if (found.case.id, really_fails(found.case)) not in outcomes)
    return {found for found in changed if not must_still_run or still_runs(found.case)}
