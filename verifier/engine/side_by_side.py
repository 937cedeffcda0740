"""Runs suites and linters at the same time, in one lane for each program."""

import posixpath
from collections.abc import Callable, Mapping
from contextlib import suppress
from contextvars import copy_context
from dataclasses import replace
from threading import Event, Lock, Thread, Timer

from verifier.checks.base import Check
from verifier.checks.context import Context
from verifier.checks.support.programs import ProgramCheck, SuiteCheck
from verifier.engine.outcomes import CheckOutcome, run_check
from verifier.execution.cancelling import cancelled_by
from verifier.runners.toolchains import ONE_AT_A_TIME
from verifier.suite.lanes import CheckLane, in_lane

HEAD_START_SECONDS = 0.5

Progress = Callable[[Check], None]


class SideBySide:
    """Runs the checks, which are given by their places in the contract. `outcomes` lacks those that were stopped."""

    def __init__(self, checks: Mapping[int, ProgramCheck], context: Context, progress: Progress) -> None:
        self._checks, self._context, self._progress = checks, context, progress
        self.outcomes: dict[int, CheckOutcome] = {}
        self._rejected = Event()
        self._lock = Lock()
        self._running: set[int] = set()

    def run(self, concurrency: int, *, suites_stay: bool) -> dict[int, CheckOutcome]:
        """With `suites_stay`, every suite runs in the workspace, where a later check may read what it leaves."""
        lanes = self._lanes(suites_stay=suites_stay)
        if concurrency == 1 or len(lanes) == 1:
            self._follow(sorted(self._checks), CheckLane())
            return self.outcomes
        # Each thread would otherwise make a cache of runs for itself.
        list(self._context.suites)
        self._head_start(lanes)
        lanes = [lane for lane in lanes if lane[-1] not in self.outcomes]
        if lanes and not self._rejected.is_set():
            self._run_together(lanes, concurrency)
        return self.outcomes

    def _lanes(self, *, suites_stay: bool) -> list[list[int]]:
        """Return the checks of each lane. The first lane gets the workspace."""
        first_suite = next((check for check in self._checks.values() if isinstance(check, SuiteCheck)), None)
        staying: list[ProgramCheck] = [first_suite] if first_suite else []
        for check in self._checks.values():
            takes_lock = posixpath.basename(check.run[0]) in ONE_AT_A_TIME
            if takes_lock or (suites_stay and isinstance(check, SuiteCheck)):
                staying.append(check)
        in_workspace = set(map(_command, staying))
        lanes: dict[object, list[int]] = {None: []}
        for index, check in self._checks.items():
            key = None if _command(check) in in_workspace else _command(check)
            lanes.setdefault(key, []).append(index)
        return list(filter(None, lanes.values()))

    def _head_start(self, lanes: list[list[int]]) -> None:
        """Finish the linters that only read and are quick. They need no copy, and if one fails, no suite starts."""
        overdue = Event()
        timer = Timer(HEAD_START_SECONDS, overdue.set)
        timer.daemon = True
        timer.start()
        for lane in lanes:
            if not isinstance(self._checks[lane[0]], SuiteCheck):
                self._follow(lane, CheckLane("head start"), overdue)
        timer.cancel()

    def _run_together(self, lanes: list[list[int]], concurrency: int) -> None:
        main, waiting = CheckLane(), lanes[1:]

        def take_lanes() -> None:
            with suppress(IndexError):
                while True:
                    self._follow(waiting.pop(0), replace(main, place="copy"))

        count = min(concurrency - 1, len(waiting))
        threads = [Thread(target=copy_context().run, args=(take_lanes,), daemon=True) for _ in range(count)]
        try:
            for thread in threads:
                thread.start()
            self._follow(lanes[0], main)
            take_lanes()
            for thread in threads:
                thread.join()
        finally:
            # After Ctrl-C, the others must end their programs and remove their copies.
            main.stop.set()
            for thread in filter(Thread.is_alive, threads):
                thread.join()

    def _follow(self, indexes: list[int], lane: CheckLane, overdue: Event | None = None) -> None:
        overdue = overdue or Event()
        signals = (lane.stop, self._rejected, overdue)
        with in_lane(lane), cancelled_by(lane.stop), cancelled_by(self._rejected), cancelled_by(overdue):
            for index in indexes:
                if index not in self.outcomes and not any(signal.is_set() for signal in signals):
                    self._show(index)
                    outcome = run_check(self._checks[index], self._context)
                    self._show(index)
                    if not any(signal.is_set() for signal in signals):
                        self.outcomes[index] = outcome
                if index not in self.outcomes or self._ends_lane(self.outcomes[index]):
                    return

    def _ends_lane(self, outcome: CheckOutcome) -> bool:
        """Stop every lane at a failure. An error stops only its own, since another may find what the agent can mend."""
        if self._context.runs_every_check:
            return False
        if outcome.status == "failed":
            self._rejected.set()
        return outcome.rejects

    def _show(self, index: int) -> None:
        """Note that a check has begun or ended, and show the first of those under way."""
        with self._lock:
            self._running ^= {index}
            if self._running:
                self._progress(self._checks[min(self._running)])


def _command(check: ProgramCheck) -> tuple[str, ...]:
    return (check.cwd, *check.run)
