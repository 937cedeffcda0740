"""Finds the old tests that end otherwise than their new versions, and why."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from verifier.checks.original_tests.edits import SourceEdits
from verifier.runners.base import has_load_failure
from verifier.runners.model import CaseResult
from verifier.suite.failures import really_fails
from verifier.suite.original_tests import OriginalRuns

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


class Differences:
    def __init__(self, runs: OriginalRuns, edits: SourceEdits) -> None:
        self._runs, self._edits, self._suite = runs, edits, runs.suite
        in_place = runs.suite.run()
        self._failing_in_place = {case.id for case in in_place.failed}
        self._run_in_place = {case.test.name for case in in_place.cases if case.status != "skipped"}

    def find(self) -> list[Difference]:
        if not self._runs.original.cases:
            return list(self._among_unloaded())
        found = list(self._among_loaded())
        changed = [difference.case for difference in found if difference.kind == "changed"]
        suspects = [case for case in changed if really_fails(case) and self._started_as(case) == "passed"]
        flaky = self._runs.pass_again(suspects)
        for index, difference in enumerate(found):
            if difference.case.id in flaky:
                found[index] = Difference(difference.case, "flaky")
        return found

    def _among_loaded(self) -> Iterator[Difference]:
        has_unloaded = False
        for old, new in self._suite.compare(self._runs.original, self._runs.control).pairs:
            if kind := self._kind(old, new):
                has_unloaded |= old.is_load_failure and kind == "interface"
                yield Difference(old, kind)
        if has_unloaded:
            yield from self._among_unloaded()

    def _kind(self, old: CaseResult, new: CaseResult | None) -> Kind | None:
        if old.status == "skipped":
            return None
        if new and new.status == "failed":
            is_spoilt_by_copying = really_fails(old) and new.id not in self._failing_in_place
            return "copy" if is_spoilt_by_copying else None
        if really_fails(old):
            return self._why_it_fails(old, new)
        return "gone" if self._is_gone(old, new) else None

    def _among_unloaded(self) -> Iterator[Difference]:
        """Yield the edits to tests that were failing. A rename that keeps the old tests from loading excuses none."""
        ran = {case.id for case in self._runs.original.cases}
        for old, new in self._suite.compare(self._runs.at_start, self._runs.control).pairs:
            if old.id in ran or not really_fails(old) or (new and new.status == "failed"):
                continue
            if self._edits.lost_values(old) and not self._edits.follows_the_code(old):
                yield Difference(old, "changed" if new else "gone")

    def _why_it_fails(self, old: CaseResult, new: CaseResult | None) -> Kind | None:
        started_as = self._started_as(old)
        is_interface = old.is_load_failure or bool(_INTERFACE_ERROR.match(old.message))
        if started_as is None and not old.is_load_failure and old.test.name in self._names_at_start:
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
        """Tell whether a test that still passes as it was has been dropped, and not just renamed or rewritten."""
        if new:
            return new.status == "skipped"
        if problem := self._edits.weakening(old):
            return problem.is_removal or problem.is_disabled
        if old.test.name in self._names_now:
            return False
        source, successor = self._edits.old_test(old), self._edits.new_test(old)
        if source and successor and successor.path != source.path:
            # The copies may have run only the files that it was moved out of.
            return successor.names == source.names and old.test.name not in self._run_in_place
        if source:
            return successor is not None and (successor.names, successor.code) == (source.names, source.code)
        # With no source to go by, any new case may be this one under another name.
        return not self._has_new_cases

    def _started_as(self, case: CaseResult) -> str | None:
        return self._statuses_at_start.get(case.id)

    @cached_property
    def _statuses_at_start(self) -> dict[str, str]:
        cases = sorted(self._runs.at_start.cases, key=lambda case: case.status == "failed")
        return {case.id: case.status for case in cases}

    @cached_property
    def _names_at_start(self) -> set[str]:
        cases = self._runs.at_start.cases
        if has_load_failure(cases):
            return set()
        return {case.test.name for case in cases}

    @cached_property
    def _names_now(self) -> set[str]:
        return {case.test.name for case in self._runs.control.cases}

    @cached_property
    def _has_new_cases(self) -> bool:
        old = {case.id for case in self._runs.original.cases}
        return any(case.id not in old for case in self._runs.control.cases)
