"""Compares two runs of a suite. Every check that asks whether a failure is new gets its answer here."""

import os
import re
from collections import Counter
from collections.abc import Callable, Collection
from functools import cached_property

from verifier.model.lists import listed
from verifier.runners.model import CaseResult, Status
from verifier.suite.failures import failure_text, without_numbers
from verifier.suite.matching import Pair, match_results
from verifier.suite.reliability import require_real_old_failures
from verifier.suite.run import SuiteRun
from verifier.workspace import Workspace

_MAX_NAMES_SOUGHT = 200


class Comparison:
    """A test is the same test if it was moved or renamed. `on_copy` runs the tree of `after` on a copy."""

    def __init__(
        self, workspace: Workspace, before: SuiteRun, after: SuiteRun, on_copy: Callable[[], SuiteRun]
    ) -> None:
        self.before, self.after = before, after
        self._workspace, self._on_copy = workspace, on_copy

    @cached_property
    def pairs(self) -> list[Pair]:
        """Return each earlier result with the later one of the same test, if there is one."""
        return match_results(self._workspace, self.before, self.after)

    def earlier(self, case: CaseResult) -> CaseResult | None:
        """Return the earlier result of a test of the later run."""
        return self._earlier.get(id(case))

    @cached_property
    def old_failures(self) -> list[CaseResult]:
        if self.unlike_start:
            return []
        return self._went("failed", "failed")

    @property
    def unlike_start(self) -> str | None:
        """Say why the failures of the earlier run excuse nothing, if that is so."""
        return self.before.execution.unlike_start

    def explained(self, problem: str) -> str:
        """Return a problem, with what made the earlier run unlike the workspace or the start."""
        if self.unlike_start:
            return f"{problem}. {self.unlike_start}"
        if paths := self.before.execution.put_back:
            return f"{problem}. These ignored files have changed since the start: {listed(paths, ', ')}"
        return problem

    @cached_property
    def new_failures(self) -> list[CaseResult]:
        """Return the tests that fail now and did not before, whether or not they existed."""
        old = set(map(id, self.old_failures))
        return [case for case in self.after.failed if id(case) not in old]

    @cached_property
    def changed_failures(self) -> list[CaseResult]:
        """Return the old failures that fail in another way now."""
        return [
            case
            for case in self.old_failures
            if without_numbers(case.message) != without_numbers(self._earlier[id(case)].message)
        ]

    @property
    def fails_just_as_before(self) -> bool:
        """Tell whether each failure is an old one with the same message, numbers included."""
        texts = ((failure_text(case), failure_text(self._earlier[id(case)])) for case in self.old_failures)
        return not self.new_failures and all(now == then for now, then in texts)

    @property
    def regressions(self) -> list[CaseResult]:
        """Return the tests that passed, or may have, and now fail."""
        if self.unlike_start and (self.before.load_failures or not self.before.cases):
            return self.after.failed
        if self.unlike_start:
            return [case for case in self.after.failed if self.earlier(case)]
        return self._went("passed", "failed")

    @property
    def fixed(self) -> list[CaseResult]:
        return self._went("failed", "passed")

    @property
    def newly_skipped(self) -> list[CaseResult]:
        """Return the tests that passed and are now skipped."""
        return self._went("passed", "skipped")

    @property
    def missing(self) -> list[CaseResult]:
        """Return the earlier results of the tests that have none now."""
        return [old for old, new in self.pairs if new is None]

    @property
    def added(self) -> list[CaseResult]:
        return [case for case in self.after.cases if self.earlier(case) is None]

    @property
    def moved(self) -> list[CaseResult]:
        return [new for old, new in self.pairs if new and new.id != old.id]

    @property
    def flaky(self) -> tuple[str, ...]:
        return self.after.flaky

    @cached_property
    def left_out(self) -> list[CaseResult]:
        """Return the missing tests that ran before and are still in the source."""
        # Which tests finish before an old crash is a matter of chance.
        crashed = {case.test.file for case in self.before.load_failures}
        gone = [case for case in self.missing if case.status != "skipped" and case.test.file not in crashed]
        if not gone:
            return []
        # A function that still runs has only had its parameters changed.
        running = {(test.file, test.name) for test in (case.test for case in self.after.cases)}
        gone = [case for case in gone if (case.test.file, case.test.name) not in running]
        names = list(dict.fromkeys(case.test.name for case in gone if case.test.name))[:_MAX_NAMES_SOUGHT]
        if not names:
            return []
        then, now = self._mentions(self.before.tree, names), self._mentions(self.after.tree, names)
        return [case for case in gone if 0 < then[case.test.name] <= now[case.test.name]]

    @property
    def unreached(self) -> list[CaseResult]:
        """Return the tests that passed, still exist and no longer run, as when their file stops loading."""
        return [case for case in self.left_out if case.status == "passed"]

    def require_reliable(self, excused: Collection[CaseResult] | None = None) -> None:
        """Raise CannotJudge if an old failure may be old only because the earlier run was made on a copy.

        With `excused`, only those old failures count.
        """
        if not self.after.in_workspace:
            return
        counted = set(self.old_failures if excused is None else excused)
        pairs = [(self._earlier[id(case)], case) for case in self.old_failures if case in counted]
        require_real_old_failures(pairs, self._on_copy)

    @cached_property
    def _earlier(self) -> dict[int, CaseResult]:
        # Several tests may have equal results, so each is known by its identity.
        return {id(new): old for old, new in self.pairs if new}

    def _went(self, was: Status, now: Status) -> list[CaseResult]:
        """Return the later results of the tests that went from one status to another."""
        found = []
        for case in self.after.cases:
            earlier = self.earlier(case)
            if earlier and (earlier.status, case.status) == (was, now):
                found.append(case)
        return found

    def _mentions(self, tree: str, names: list[str]) -> Counter[str]:
        """Count where each name is defined or quoted. A comment that tells of a removed test is neither."""
        patterns = [f"-e{name}" for name in names]
        lines = os.fsdecode(self._workspace.git("grep", "-h", "-I", "-F", *patterns, tree, check=False)).splitlines()
        code = "\n".join(line for line in lines if not line.lstrip().startswith(("#", "//", "*")))
        found: Counter[str] = Counter()
        for name in names:
            found[name] = len(re.findall(rf"""\b{re.escape(name)} ?\(|["'`]{re.escape(name)}["'`]""", code))
        return found
