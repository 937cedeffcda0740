"""Follows the plan for our reporter of unittest. It runs in the project's interpreter, which may be old."""

from __future__ import annotations

import json
import os
import unittest
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import Any

_FEW_TESTS = 50
_MAX_SHARE = 0.15
"""About this share of a large suite is moved, so that a failure which proves to be old wastes no more."""


def _parts(suite: Any) -> Iterator[Any]:
    """Yield each test. A suite of the project's own kind stays whole, since it may set something up."""
    if type(suite) is unittest.TestSuite:
        for inner in suite:
            yield from _parts(inner)
    else:
        yield suite


def _file_of(test: Any) -> str:
    """Return how the path of a test's file ends."""
    module = type(test).__module__
    if module == "unittest.loader":  # This stands for a module that did not load.
        module = test.id().split(".", 3)[-1]
    return f"/{module.replace('.', '/')}.py"


def _is_in(test: Any, file: str) -> bool:
    return f"/{file}".endswith(_file_of(test))


def _selected(tests: list[Any], files: list[str]) -> list[Any]:
    # A file that has no tests of its own may have some in any other.
    if not all(any(_is_in(test, file) for test in tests) for file in files):
        return tests
    # A doctest, or a class that a helper makes, may have come from any file.
    return [
        test
        for test in tests
        if not os.path.basename(_file_of(test)).startswith("test") or any(_is_in(test, file) for file in files)
    ]


def _ranks(tests: list[Any], likely: list[tuple[str, list[str], list[str], bool]]) -> dict[type, int]:
    """Return the rank of each class that may go first. A class stays whole, since it is set up once."""
    ranks: dict[type, int] = {}
    for number, (file, names, excused, _) in reversed(list(enumerate(likely))):
        # Django's tests of transactions empty the database, so it runs them last.
        own = [test for test in tests if _is_in(test, file) and not _empties_database(test)]
        ranks.update((type(test), number + len(likely)) for test in own)
        ranks.update((type(test), number) for test in own if _names(test).intersection(names))
        for test in own:
            if _names(test).intersection(excused):
                ranks.pop(type(test), None)
    return ranks


def _choose(tests: list[Any], ranks: dict[type, int]) -> set[type]:
    """Return the likeliest class, and each of the others for which there is room."""
    sizes = Counter(map(type, tests))
    room = max(_FEW_TESTS, len(tests) * _MAX_SHARE)
    chosen: set[type] = set()
    for group in sorted(ranks, key=lambda group: ranks[group]):
        if not chosen or sizes[group] <= room:
            chosen.add(group)
            room -= sizes[group]
    return chosen


def _names(test: Any) -> set[str]:
    name = str(test).split(" ")[0]
    return {name, f"{type(test).__name__}.{name}"}


def _empties_database(test: Any) -> bool:
    return hasattr(test, "reset_sequences") and not hasattr(test, "setUpTestData")


def follow(folder: str, suite: Any) -> Any:
    """Return the suite to run."""

    def note(order: str) -> None:
        with open(os.path.join(folder, "order"), "w", encoding="utf-8") as file:
            file.write(order)

    class Stop(unittest.TestSuite):
        def run(self, result: Any, debug: bool = False) -> Any:
            note("stopped")
            result.stop()
            return result

    class StopAfterFailure(Stop):
        def run(self, result: Any, debug: bool = False) -> Any:
            return result if result.wasSuccessful() else super().run(result)

    with open(os.path.join(folder, "plan.json"), encoding="utf-8") as file:
        plan = json.load(file)
    tests = list(_parts(suite))
    if plan["isSelection"]:
        return unittest.TestSuite(_selected(tests, [file for file, *_ in plan["files"]]))
    first = _choose(tests, _ranks(tests, plan["files"]))
    if not first:
        return suite
    # In another order, a test of the change could prepare another, or no longer spoil it.
    ordered = sorted(tests, key=lambda test: type(test) not in first)
    is_moved = list(map(id, ordered)) != list(map(id, tests))
    if is_moved:
        note("changed")
    steps: list[Any] = []
    for kind, group in groupby(ordered, type):
        if steps and type(steps[-1]) in first:
            must_stop = is_moved and plan["stopsIfMoved"] and kind not in first
            steps.append(Stop() if must_stop else StopAfterFailure())
        steps += group
    return unittest.TestSuite(steps)
