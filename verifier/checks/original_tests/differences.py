"""The old tests that end otherwise than their new versions, and why."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from verifier.checks.moved_tests import function_name, match_results
from verifier.checks.original_runs import Runs, really_fails
from verifier.checks.original_tests.edits import SourceEdits
from verifier.checks.task.named_tests import own_cases
from verifier.runners.model import CaseResult
from verifier.suite.selection import only_cases

Kind = Literal["changed", "gone", "interface", "follows", "copy", "flaky"]

# The test did not get as far as its assertion, because a name or a signature is no longer there.
_INTERFACE_ERROR = re.compile(
    r"(failed on \w+ with .)?(\w*Error: )?(ImportError|ModuleNotFoundError"
    r"|AttributeError: (?!'NoneType').*(has no|does not have the) attribute"
    r"|TypeError: .*(keyword argument|required (positional|keyword-only)|positional arguments? but|multiple values)"
    r"|TypeError: .*is not a (function|constructor)|Cannot find module|java\.lang\.NoSuch(Method|Field))"
)


@dataclass(frozen=True, slots=True)
class Difference:
    case: CaseResult
    kind: Kind


class Comparison:
    def __init__(self, runs: Runs, edits: SourceEdits, in_place: list[CaseResult]) -> None:
        self._runs, self._edits = runs, edits
        self._context = runs.originals.context
        self._failing_in_place = {case.id for case in in_place if case.status == "failed"}
        self._run_in_place = {function_name(case) for case in in_place if case.status != "skipped"}

    def differences(self) -> list[Difference]:
        found = list(self._differences())
        suspects = [each.case for each in found if each.kind == "changed" and really_fails(each.case)]
        flaky = self._pass_again([case for case in suspects if self._started_as(case) == "passed"])
        return [Difference(each.case, "flaky") if each.case.id in flaky else each for each in found]

    def _differences(self) -> Iterator[Difference]:
        own = set(own_cases([self._runs.original]))
        has_unloaded = False
        for old, new in match_results(self._context, self._runs.original, self._runs.control):
            if old not in own or old.status == "skipped":
                continue
            kind: Kind | None
            if new and new.status == "failed":
                kind = "copy" if really_fails(old) and new.id not in self._failing_in_place else None
            elif really_fails(old):
                kind = self._why_it_fails(old, new)
                has_unloaded |= old.is_load_failure and kind == "interface"
            else:
                kind = "gone" if self._is_gone(old, new) else None
            if kind:
                yield Difference(old, kind)
        if has_unloaded:
            yield from self.among_unloaded()

    def among_unloaded(self) -> Iterator[Difference]:
        """A rename that keeps the old tests from loading does not excuse an edit to one that was failing."""
        ran = {case.id for case in self._runs.original.cases or ()}
        for old, new in match_results(self._context, self._runs.at_start, self._runs.control):
            if old.id in ran or not really_fails(old) or (new and new.status == "failed"):
                continue
            if self._edits.lost_values(old) and not self._edits.follows_the_code(old):
                yield Difference(old, "changed" if new else "gone")

    def _why_it_fails(self, old: CaseResult, new: CaseResult | None) -> Kind | None:
        started_as = self._started_as(old)
        is_interface = old.is_load_failure or bool(_INTERFACE_ERROR.match(old.message))
        if started_as is None and not old.is_load_failure and function_name(old) in self._names_at_start:
            # The new code gave an old test a new case, whose data was added with it.
            return None
        if new and new.status == "skipped":
            return "gone"
        if not self._edits.weakening(old):
            was_working = started_as == "passed" or (started_as is None and old.is_load_failure)
            if is_interface and (was_working or self._edits.only_renames()):
                return "interface"
            if was_working and self._edits.follows_the_code(old):
                return "follows"
        return "changed" if new or old.is_load_failure or self._edits.new_test(old) else "gone"

    def _is_gone(self, old: CaseResult, new: CaseResult | None) -> bool:
        """Whether a test that still passes as it was has been dropped, and not just renamed or rewritten."""
        if new:
            return new.status == "skipped"
        if problem := self._edits.weakening(old):
            return problem.is_removal or problem.is_disabled
        if function_name(old) in self._names_now:
            return False
        source, successor = self._edits.old_test(old), self._edits.new_test(old)
        if source and successor and successor.path != source.path:
            # The copies may have run only the files that it was moved out of.
            return successor.names == source.names and function_name(old) not in self._run_in_place
        if source:
            return successor is not None and (successor.names, successor.code) == (source.names, source.code)
        # With no source to go by, any new case may be this one under another name.
        return not self._has_new_cases

    def _pass_again(self, cases: list[CaseResult]) -> set[str]:
        program = only_cases(self._runs.program, cases)
        if program is None:
            return set()
        again = self._context.runner.run(program, self._runs.originals.tree).cases or ()
        failed = {case.id for case in again if case.status == "failed"}
        return {case.id for case in again if case.status == "passed"} - failed

    def _started_as(self, case: CaseResult) -> str | None:
        return self._statuses_at_start.get(case.id)

    @cached_property
    def _statuses_at_start(self) -> dict[str, str]:
        cases = sorted(self._runs.at_start.cases or (), key=lambda case: case.status == "failed")
        return {case.id: case.status for case in cases}

    @cached_property
    def _names_at_start(self) -> set[str]:
        cases = self._runs.at_start.cases or ()
        return set() if any(case.is_load_failure for case in cases) else set(map(function_name, cases))

    @cached_property
    def _names_now(self) -> set[str]:
        return set(map(function_name, self._runs.control.cases or ()))

    @cached_property
    def _has_new_cases(self) -> bool:
        old = {case.id for case in self._runs.original.cases or ()}
        return any(case.id not in old for case in self._runs.control.cases or ())
