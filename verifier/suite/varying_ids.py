"""Gives a case the same id in every run of a suite, even if the runner's has a uuid, a time or an address in it.

No id is taken to vary for how it looks, since an agent may have replaced one fixed value with another. It varies if a
second run of the same tree does not give it again.
"""

import os
import re
import time
from collections import defaultdict
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, replace

from verifier.runners.model import CaseResult
from verifier.suite.run import SuiteRun
from verifier.workspace import Workspace

_UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
_CLOCK = r"(?:\d{4}[-/]\d\d[-/]\d\d[T _])?\d\d[:-]\d\d[:-]\d\d(?:\.\d+)?"
# These are single words, since a short part of one may recur by chance.
_WORD = re.compile(rf"{_UUID}|{_CLOCK}|[^\W_]+(?:\.\d+(?:e-\d+)?)?")
_MAY_COUNT_SECONDS = re.compile(rf"{_CLOCK}|\d{{6}}")

Family = tuple[str, ...]
"""A family is the cases of one parametrised test, or the other tests of one file, whose names may be generated."""
RunAgain = Callable[[SuiteRun, list[CaseResult]], list[CaseResult]]
"""This gives the results of another run of the same tree, of at least these cases' families."""


@dataclass(frozen=True)
class _Variation:
    """Says what two runs of one tree agree on, in one family."""

    steady_ids: frozenset[str]
    steady_words: frozenset[str]
    """These are the words that the other ids have in both runs."""
    varying_ids: frozenset[str]

    def split(self, spelling: str) -> tuple[tuple[str, ...], list[str]]:
        """Return the words of an id that stay, and those that vary."""
        words = _WORD.findall(spelling)
        steady = tuple(word for word in words if word in self.steady_words)
        return steady, [word for word in words if word not in self.steady_words]


@dataclass(frozen=True)
class _SeenRun:
    run: SuiteRun
    renamed: list[CaseResult]
    """These are its results in the same order, under the ids that they were given."""


class VaryingIds:
    """Sees each run of one suite. A case whose id varies keeps the one that it had when it was first seen."""

    def __init__(self, workspace: Workspace, run_again: RunAgain) -> None:
        self._workspace, self._run_again = workspace, run_again
        self._seen: list[_SeenRun] = []
        self._first: dict[str, CaseResult] = {}
        self._variations: dict[tuple[str, Family], _Variation | None] = {}
        self._written: dict[tuple[str, str], bool] = {}

    def steadied(self, run: SuiteRun) -> SuiteRun:
        if not run.reported:
            return run
        # A cache may give one run twice.
        seen = next((seen for seen in self._seen if seen.run.reported == run.reported), None)
        if seen is None:
            seen = _SeenRun(run, list(run.reported))
            for earlier in self._seen:
                self._rename(seen, earlier)
            self._seen.append(seen)
            for case in seen.renamed:
                self._first.setdefault(case.id, case)
        return replace(run, execution=replace(run.execution, cases=tuple(seen.renamed)))

    def _rename(self, now: _SeenRun, earlier: _SeenRun) -> None:
        fresh = _families(now, excluding=self._first)
        if not fresh:
            return
        gone = _families(earlier, excluding={case.id for case in now.renamed})
        families = [family for family in fresh if family in gone]
        for seen, indexes in ((now, fresh), (earlier, gone)):
            cases = {family: [seen.run.reported[index] for index in indexes[family]] for family in families}
            families = self._varying(seen.run, cases)
        for family in families:
            waiting = self._by_steady_words(earlier.run, family, gone[family])
            for words, found in self._by_steady_words(now.run, family, fresh[family]).items():
                # Only their order tells apart the cases that have the same words.
                for (index, own), (other, _) in zip(found, waiting[words], strict=False):
                    first = self._first[earlier.renamed[other].id]
                    theirs = [word for word in _WORD.findall(first.id) if word not in words]
                    now.renamed[index] = _named_as(now.run.reported[index], first, dict(zip(own, theirs, strict=False)))

    def _by_steady_words(
        self, run: SuiteRun, family: Family, indexes: list[int]
    ) -> dict[tuple[str, ...], list[tuple[int, list[str]]]]:
        """Return the index and the varying words of each of these cases whose id varies."""
        variation = self._variations[run.tree, family]
        assert variation
        known = {variation.split(spelling)[0] for spelling in variation.varying_ids}
        found = defaultdict(list)
        for index in indexes:
            spelling = run.reported[index].id
            steady, varying = variation.split(spelling)
            if steady in known and spelling not in variation.steady_ids:
                found[steady].append((index, varying))
        return found

    def _varying(self, run: SuiteRun, cases: dict[Family, list[CaseResult]]) -> list[Family]:
        """Return the families in which some id varies on the run's tree."""
        unknown = {}
        for family, members in cases.items():
            if (run.tree, family) not in self._variations and not self._are_written(run.tree, members):
                unknown[family] = members
        if unknown:
            wanted = [case for members in unknown.values() for case in members]
            if any(_MAY_COUNT_SECONDS.search(case.id) for case in wanted):
                time.sleep(1)
            again = self._run_again(run, wanted)
            for family in unknown:
                self._variations[run.tree, family] = _variation(_ids(run.reported, family), _ids(again, family))
        return [family for family in cases if self._variations.get((run.tree, family))]

    def _are_written(self, tree: str, cases: list[CaseResult]) -> bool:
        """Tell whether the source has each word of these ids, so that no run is needed."""
        words = set(re.findall(r"\w+", " ".join(case.test.in_file for case in cases)))
        # A number may be there by chance.
        if any(word.isdigit() for word in words):
            return False
        if unsought := {word for word in words if (tree, word) not in self._written}:
            found = set(os.fsdecode(self._workspace.search("-oh", tree, unsought)).split())
            self._written |= {(tree, word): word in found for word in unsought}
        return all(self._written[tree, word] for word in words)


def _family(case: CaseResult) -> Family | None:
    if case.is_load_failure:
        return None
    test = case.test
    return test.function if test.parameters else (test.file,)


def _families(seen: _SeenRun, excluding: Container[str]) -> dict[Family, list[int]]:
    """Return the indexes of a run's results by family, but for those that were given one of these ids."""
    found = defaultdict(list)
    for index, case in enumerate(seen.renamed):
        if case.id not in excluding and (family := _family(case)):
            found[family].append(index)
    return found


def _ids(cases: Iterable[CaseResult], family: Family) -> set[str]:
    return {case.id for case in cases if _family(case) == family}


def _variation(first: set[str], second: set[str]) -> _Variation | None:
    lost, gained = first - second, second - first
    # An id that nothing took the place of has not varied: its test did not run.
    if not lost or len(gained) < len(lost):
        return None
    words = set(_WORD.findall(" ".join(lost))).intersection(_WORD.findall(" ".join(gained)))
    return _Variation(frozenset(first & second), frozenset(words), frozenset(lost))


def _named_as(case: CaseResult, first: CaseResult, words: dict[str, str]) -> CaseResult:
    """Return a result under an earlier id. Its message gets the earlier words too, so that the two compare."""
    message = _WORD.sub(lambda word: words.get(word[0], word[0]), case.message)
    return replace(case, id=first.id, title=first.title, message=message)
