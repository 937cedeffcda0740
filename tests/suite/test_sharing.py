import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from verifier.errors import CannotJudge
from verifier.execution.model import Execution, Program
from verifier.suite.sharing import SharedRuns

SUITE, LINT = Program(("suite",), 60), Program(("lint",), 60)
PATIENCE = 60


class Machine:
    """Stands for the local runner. The suite ends only once `release` is set."""

    def __init__(self, reuse_seconds=0, status=0):
        self.shared, self.status = SharedRuns(4, reuse_seconds), status
        self.runs, self.most_at_once, self._running = [], 0, []
        self.entered, self.release = threading.Event(), threading.Event()
        self.release.set()

    def run(self, program=SUITE, **job):
        defaults = {"workspace": "w", "tree": "t", "agent_id": "a", "environment": {}, "last_action": 0}
        job = defaults | {"queued_at": time.time()} | job
        return self.shared.executor(lambda pinned: _Runner(self, pinned), **job).run(program)

    def perform(self, program, pinned):
        self.runs.append((program.argv[0], "copy" if pinned else "in place"))
        if program == SUITE:
            self._running.append(program)
            self.most_at_once = max(self.most_at_once, len(self._running))
            self.entered.set()
            assert self.release.wait(PATIENCE)
            time.sleep(0.01)
            self._running.pop()
        if self.status is None:
            raise CannotJudge("timed out")
        return Execution(self.status, "", 0)


class _Runner:
    def __init__(self, machine, pinned):
        self.run = lambda program, tree: machine.perform(program, pinned)


@pytest.mark.parametrize("status", [0, 1])
def test_eight_agents_on_one_tree_share_one_run(status):
    machine = Machine(status=status)
    with ThreadPoolExecutor(8) as pool:
        runs = list(pool.map(lambda n: machine.run(agent_id=str(n), environment={"CLAUDE_ID": str(n)}), range(8)))
    assert len(machine.runs) == 1
    assert sorted((run.reused, run.exit_status) for run in runs) == [(False, status)] + [(True, status)] * 7


@pytest.mark.parametrize(("status", "runs"), [(0, 1), (1, 2)])
def test_an_attempt_that_only_mends_its_report_reuses_a_pass_but_no_failure(status, runs):
    machine = Machine(status=status)
    machine.run()
    machine.run()
    assert len(machine.runs) == runs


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
    assert machine.run(agent_id="b", last_action=time.time() + 1).reused


def test_an_error_is_not_kept_for_later_jobs():
    machine = Machine(status=None)
    with pytest.raises(CannotJudge, match="timed out"):
        machine.run()
    machine.status = 0
    assert machine.run(agent_id="b").succeeded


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
        assert machine.run(LINT, agent_id="b").succeeded
        assert not slow.done()
        machine.release.set()
    assert machine.runs == [("suite", "in place"), ("lint", "copy")]
