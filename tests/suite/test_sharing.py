import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from verifier.errors import Cancelled, CannotJudge
from verifier.execution.cancelling import cancelled_by, raise_if_cancelled
from verifier.execution.model import TIMED_OUT, Execution, Program
from verifier.suite.lanes import CheckLane, in_lane
from verifier.suite.sharing import SharedRuns

SUITE, LINT = Program(("suite",), 60, runs_tests=True), Program(("lint",), 60, lints=True)
PATIENCE = 60


class Machine:
    """Stands for the local runner. The suite ends only once `release` is set."""

    def __init__(self, reuse_seconds=0, status=0):
        self.shared, self.status = SharedRuns(4, reuse_seconds), status
        self.runs, self.most_at_once, self._running = [], 0, []
        self.entered, self.release = threading.Event(), threading.Event()
        self.release.set()
        self.error = "cannot start"

    def run(self, program=SUITE, **job):
        defaults = {"workspace": "w", "tree": "t", "environment": {}, "last_action": 0}
        job = defaults | {"queued_at": time.time()} | job
        return self.shared.executor(lambda pinned: _Runner(self, pinned), **job).run(program)

    def perform(self, program, pinned):
        self.runs.append((program.argv[0], "copy" if pinned else "in place"))
        if program == SUITE:
            self._running.append(program)
            self.most_at_once = max(self.most_at_once, len(self._running))
            self.entered.set()
            while not self.release.wait(0.01):
                raise_if_cancelled()
            time.sleep(0.01)
            self._running.pop()
        if self.status is None:
            raise CannotJudge(self.error)
        return Execution(self.status, "", 0)


class _Runner:
    def __init__(self, machine, pinned):
        self.run = lambda program, tree: machine.perform(program, pinned)


@pytest.mark.parametrize("status", [0, 1])
def test_eight_agents_on_one_tree_share_one_run(status):
    machine = Machine(status=status)
    with ThreadPoolExecutor(8) as pool:
        runs = list(pool.map(lambda n: machine.run(environment={"CLAUDE_ID": str(n)}), range(8)))
    assert len(machine.runs) == 1
    assert sorted((run.reused, run.exit_status) for run in runs) == [(False, status)] + [(True, status)] * 7


@pytest.mark.parametrize("status", [0, 1])
def test_an_attempt_that_only_mends_its_report_reuses_the_run(status):
    machine = Machine(status=status)
    machine.run()
    machine.run()
    assert len(machine.runs) == 1


@pytest.mark.parametrize(
    ("program", "status", "is_reused"),
    [(SUITE, 1, True), (replace(SUITE, attempt=1), 1, False), (LINT, 1, True), (Program(("own",), 60), 0, False)],
    ids=["first run", "rerun", "linter", "command"],
)
def test_after_a_possible_repair_a_failure_is_confirmed_again(program, status, is_reused):
    machine = Machine(status=status)
    machine.run(program)
    assert machine.run(program, last_repair=time.time()).reused == is_reused


def test_a_timeout_is_kept_until_something_may_be_repaired():
    machine = Machine(status=None)
    machine.error = f"{TIMED_OUT} 60 s"
    for last_repair, runs in [(0, 1), (0, 1), (float("inf"), 2)]:
        with pytest.raises(CannotJudge, match=TIMED_OUT):
            machine.run(last_repair=last_repair)
        assert len(machine.runs) == runs


def test_ignored_files_are_read_once_for_all_that_a_job_reuses():
    machine, reads = Machine(), []
    machine.run()
    machine.run(LINT)
    job = {"workspace": "w", "tree": "t", "environment": {}, "last_action": 0, "queued_at": time.time()}
    executor = machine.shared.executor(None, read_ignored=lambda: reads.append(1) or {}, **job)
    assert (executor.run(SUITE).reused, executor.run(LINT).reused, reads) == (True, True, [1])


@pytest.mark.parametrize(
    ("path", "is_reused"), [("new.db", True), (".coverage", True), ("local.json", False), (".env", False)]
)
def test_an_ignored_file_that_changed_during_a_run_is_its_own_if_it_is_new_or_a_report(path, is_reused):
    machine, before = Machine(), {"local.json": 1, ".coverage": 1}

    def read_ignored():
        return before | {path: 2} if machine.runs else before

    machine.run(read_ignored=read_ignored)
    assert machine.run(read_ignored=read_ignored).reused == is_reused


def test_a_rerun_that_the_pool_hands_back_does_not_wait_for_itself():
    pool, machine, stop = Machine(), Machine(), threading.Event()
    pool.perform = lambda program, pinned: machine.run(program)
    timer = threading.Timer(PATIENCE, stop.set)
    timer.start()
    with in_lane(CheckLane()), cancelled_by(stop):
        assert pool.run(replace(SUITE, attempt=1)).succeeded
    timer.cancel()


def run_until(stop, machine, **job):
    with cancelled_by(stop):
        return machine.run(**job)


def test_a_job_whose_shared_run_was_cancelled_makes_its_own():
    machine, stop = Machine(), threading.Event()
    machine.release.clear()
    with ThreadPoolExecutor() as pool:
        first = pool.submit(run_until, stop, machine)
        assert machine.entered.wait(PATIENCE)
        second = pool.submit(machine.run)
        stop.set()
        assert isinstance(first.exception(PATIENCE), Cancelled)
        machine.release.set()
        assert (second.result().succeeded, second.result().reused) == (True, False)


@pytest.mark.parametrize("job", [{}, {"tree": "u"}, {"workspace": "x"}], ids=["same run", "turn", "slot"])
def test_a_wait_can_be_cancelled(job):
    machine, stop = Machine(), threading.Event()
    machine.shared = SharedRuns(1, 0)
    machine.release.clear()
    with ThreadPoolExecutor() as pool:
        first = pool.submit(machine.run)
        assert machine.entered.wait(PATIENCE)
        waiting = pool.submit(run_until, stop, machine, **job)
        threading.Timer(0.1, stop.set).start()
        assert isinstance(waiting.exception(PATIENCE), Cancelled)
        machine.release.set()
        assert (first.result().succeeded, len(machine.runs)) == (True, 1)


@pytest.mark.parametrize(
    "difference", [{"tree": "u"}, {"workspace": "x"}, {"environment": {"DB": "x"}}, {"last_action": float("inf")}]
)
def test_a_run_serves_no_job_that_could_have_another_result(difference):
    machine = Machine()
    machine.run()
    assert not machine.run(**difference).reused


def test_longer_reuse_is_opt_in():
    machine = Machine(reuse_seconds=600)
    machine.run()
    assert machine.run(last_action=time.time() + 1).reused


def test_an_error_is_not_kept_for_later_jobs():
    machine = Machine(status=None)
    with pytest.raises(CannotJudge, match="cannot start"):
        machine.run()
    machine.status = 0
    assert machine.run().succeeded


def test_runs_of_one_command_in_one_workspace_take_turns():
    machine = Machine()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda tree: machine.run(tree=tree), "abcd"))
    assert (len(machine.runs), machine.most_at_once) == (4, 1)


def test_a_slow_suite_does_not_hold_up_another_command():
    machine = Machine()
    machine.release.clear()
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(machine.run)
        assert machine.entered.wait(PATIENCE)
        assert machine.run(LINT).succeeded
        assert not slow.done()
        machine.release.set()
    assert machine.runs == [("suite", "in place"), ("lint", "copy")]
