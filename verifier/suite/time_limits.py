"""Gives a suite with no `timeout` of its own a time limit that follows its slowest whole run.

It works below the caches, so the limit is no part of what a run is known by.
"""

from dataclasses import replace

from verifier.errors import Cancelled, CannotJudge
from verifier.execution.cancelling import raise_if_cancelled
from verifier.execution.model import TIMED_OUT, Execution, Executor, Program
from verifier.store.files import cache_file, read_cache, write_cache
from verifier.suite.selection import with_results

FLOOR_SECONDS = 120
FACTOR = 5
UNTIMED_SECONDS = 1800
"""A suite that has never been timed gets this long."""
AFTER_TIMEOUT = 4
"""The run after one that was killed gets this many times as long, in case the work has made the suite slower."""
FOR_TIMING = 8
"""A run that only times the suite gets this many times the limit."""


class SuiteTime:
    """Holds what is known of how long one test command takes."""

    def __init__(self, store: str, program: Program) -> None:
        self._file = cache_file(f"{store}/suite-times", program.whole_suite, program.cwd)

    def limit(self) -> float:
        known = read_cache(self._file)
        if "seconds" not in known:
            return UNTIMED_SECONDS
        return float(max(limit_for(known["seconds"]), known.get("at_least", 0)))

    def note_run(self, seconds: float) -> None:
        # The slowest counts, since a runner with a cache of results is quick only while little has changed.
        self._write({"seconds": max(seconds, read_cache(self._file).get("seconds", 0))})

    def note_timeout(self, limit: float) -> None:
        self._write(read_cache(self._file) | {"at_least": min(limit * AFTER_TIMEOUT, UNTIMED_SECONDS)})

    def _write(self, known: dict[str, float]) -> None:
        write_cache(self._file, known, make_folder=True)


def limit_for(seconds: float) -> int:
    return round(FLOOR_SECONDS + FACTOR * seconds)


class TimeLimits:
    """This executor keeps the times in the folder `store`. `start` is the tree from before the work."""

    def __init__(self, executor: Executor, store: str, start: str) -> None:
        self._executor, self._store, self._start = executor, store, start

    def run(self, program: Program, tree: str | None = None) -> Execution:
        raise_if_cancelled()
        if program.whole_suite is None:
            return self._executor.run(program, tree)
        time = SuiteTime(self._store, program)
        limit = time.limit()
        try:
            return self._run_for(limit, program, tree, time)
        except CannotJudge as error:
            if TIMED_OUT not in str(error) or limit >= program.timeout:
                raise
            timeout = error
        if tree == self._start:
            return self._run_for(limit * FOR_TIMING, program, tree, time)
        # The suite may have grown, or the machine may be busy. Neither is the work's doing, and the start shows both.
        before = self._time_start(limit * FOR_TIMING, program, time)
        if before is not None and limit_for(before) > 2 * limit:
            return self._run_for(limit_for(before), program, tree, time)
        time.note_timeout(limit)
        advice = "A `timeout` in the check sets another limit."
        if before is not None:
            advice = f"Before the work, the whole suite takes {before:.0f} s. {advice}"
        raise CannotJudge(f"{timeout}\n{advice}")

    def _time_start(self, limit: float, program: Program, time: SuiteTime) -> float | None:
        try:
            return self._run_for(limit, _whole(program), self._start, time).seconds
        except Cancelled:
            raise
        except CannotJudge:
            return None

    def _run_for(self, limit: float, program: Program, tree: str | None, time: SuiteTime) -> Execution:
        execution = self._executor.run(replace(program, timeout=min(limit, program.timeout), whole_suite=None), tree)
        if _is_whole_run(program, execution):
            time.note_run(execution.seconds)
        return execution


def _whole(program: Program) -> Program:
    assert program.whole_suite
    return replace(program, argv=program.whole_suite, options=(), first=None, probes=())


def _is_whole_run(program: Program, execution: Execution) -> bool:
    whole = _whole(program)
    if program.options or program.argv not in (whole.argv, (with_results(whole) or whole).argv):
        return False
    # A suite that cannot be built or loaded ends at once.
    has_run_tests = execution.succeeded or any(case.status == "passed" for case in execution.cases or ())
    return has_run_tests and execution.order != "stopped"
