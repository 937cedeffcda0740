"""Follows the plan as a plugin of pytest. It runs in the project's interpreter, which may be old."""

from __future__ import annotations

import json
import os
import sys
import time
from typing import Any

import pytest

SMALL_FILE = 50
"""A file with no more tests than this moves whole, which keeps the order that its tests may need."""
MAX_PRECEDING = 20
MAX_SHARE = 0.15
"""At most this share of a large suite is moved. A stop at a failure that proves to be old wastes no more."""
GRACE_SECONDS = 1
"""The likely tests go on this long after a failure, so that the agent hears of its neighbours too."""

_HERE = os.path.dirname(__file__)
"""`Pytest.following_plan` loads this file from a folder inside the plan's."""
# With these, a test that is moved may be skipped for want of another.
_ORDER_MARKS = ("dependency", "depends", "incremental", "order", "run")


def pytest_configure(config: pytest.Config) -> None:
    with open(f"{_HERE}/../plan.json", encoding="utf-8") as file:
        config.pluginmanager.register(LikelyFirst(str(config.rootpath), json.load(file)))


class LikelyFirst:
    def __init__(self, root: str, plan: dict[str, Any]) -> None:
        self._root = root
        self._wanted = {os.path.realpath(path): tests for path, tests, _, _ in plan["files"]}
        self._excused = {os.path.realpath(path): names for path, _, names, _ in plan["files"]}
        self._stops_if_moved, self._must_stop = plan["stopsIfMoved"], False
        self._watched: set[str] = set()
        self._waiting: set[str] = set()
        self._failed_at: float | None = None
        self._left = 0

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        path = os.path.realpath(os.path.join(self._root, report.fspath))
        if report.failed and path in self._wanted and "" not in self._excused[path]:
            self._failed_at = time.monotonic()

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        """Move the tests, once every other plugin has chosen and ordered them."""
        items = session.items
        first = self._choose(items)
        if any(mark.name in _ORDER_MARKS for item in first for mark in item.iter_markers()):
            first = {}
        if self._failed_at is not None and len(first) < len(items):
            _note("stopped")
            items.clear()
            return
        if list(first) != items[: len(first)]:
            _note("changed")
            self._must_stop = self._stops_if_moved
            items[:] = [*first, *(item for item in items if item not in first)]
        self._waiting = {item.nodeid for item in first}
        self._watched = {item.nodeid for item, path in first.items() if _name(item) not in self._excused[path]}
        self._session, self._left = session, len(items)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self) -> None:
        """Keep the plugin from any pytest that a test starts. The workers of xdist have it by now."""
        sys.path[:] = [entry for entry in sys.path if entry != _HERE]
        rest = [entry for entry in os.environ.pop("PYTHONPATH", "").split(os.pathsep) if entry != _HERE]
        if any(rest):
            os.environ["PYTHONPATH"] = os.pathsep.join(rest)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed and report.nodeid in self._watched and self._failed_at is None:
            self._failed_at = time.monotonic()

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        self._left -= 1
        self._waiting.discard(nodeid)
        if self._left <= 0:
            return
        if self._failed_at is None:
            is_over = self._must_stop and not self._waiting
        else:
            is_over = not self._waiting or time.monotonic() - self._failed_at > GRACE_SECONDS
        if is_over:
            _note("stopped")
            self._session.shouldfail = "stopping after the tests near the change"

    def _choose(self, items: list[pytest.Item]) -> dict[pytest.Item, str]:
        """Return the tests to run first, in their usual order, each with its file."""
        by_file: dict[str, list[pytest.Item]] = {}
        for item in items:
            by_file.setdefault(item.nodeid.partition("::")[0], []).append(item)
        by_path = {os.path.realpath(os.path.join(self._root, file)): found for file, found in by_file.items()}
        limit = max(SMALL_FILE, int(len(items) * MAX_SHARE))
        chosen: dict[pytest.Item, str] = {}
        for path, names in self._wanted.items():
            in_file, room = by_path.get(path, []), limit - len(chosen)
            if len(in_file) > room or (names and len(in_file) > SMALL_FILE):
                in_file = _with_preceding(in_file, names)[:room]
            chosen.update(dict.fromkeys(in_file, path))
        # In another order, a test of the change could prepare another, or no longer spoil it.
        return {item: chosen[item] for item in items if item in chosen}


def _with_preceding(items: list[pytest.Item], names: list[str]) -> list[pytest.Item]:
    """Return the named tests, each after those before it in its class or module, which it may need."""
    positions: dict[str, list[int]] = {}
    for position, item in enumerate(items):
        holder = item.parent.name if item.parent else ""
        for name in (_name(item), holder, f"{holder}.{_name(item)}"):
            positions.setdefault(name, []).append(position)
    found: dict[pytest.Item, None] = {}
    for name in names:
        for position in positions.get(name, []):
            nearby = items[max(0, position - MAX_PRECEDING) : position + 1]
            found.update(dict.fromkeys(item for item in nearby if item.parent is items[position].parent))
    return list(found)


def _name(item: pytest.Item) -> str:
    return item.name.partition("[")[0]


def _note(order: str) -> None:
    # The workers of xdist share the file, and each has noted the order before any runs a test.
    with open(f"{_HERE}/../order", "w", encoding="utf-8") as file:
        file.write(order)
