from dataclasses import replace

import pytest

from tests.support.scene import Scene
from verifier.checks.tests import Tests as SuiteCheck
from verifier.errors import CannotJudge
from verifier.execution.model import TIMED_OUT, Execution
from verifier.suite import time_limits
from verifier.suite.time_limits import UNTIMED_SECONDS, TimeLimits

CHECK = {"type": "tests", "run": ["pytest", "--junitxml={junit}"]}
PROGRAM = SuiteCheck.model_validate(CHECK).program
FOR_EVER = float("inf")


class Machine:
    """Its runs take no time, and say how long they would have."""

    def __init__(self, folder):
        self._limited = TimeLimits(self, str(folder), "start")

    def judge(self, work, *, start=5, program=PROGRAM, **result):
        """Return the limits of the runs that were made."""
        self._seconds, self._result, self.limits = {None: work, "start": start}, {"exit_status": 0} | result, []
        self._limited.run(program)
        return self.limits

    def run(self, program, tree=None):
        self.limits.append(program.timeout)
        if self._seconds[tree] > program.timeout:
            raise CannotJudge(f"it {TIMED_OUT} {program.timeout} s")
        return Execution(output="", seconds=self._seconds[tree], **self._result)


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def test_the_limit_follows_the_slowest_whole_run(machine):
    assert machine.judge(720) == [UNTIMED_SECONDS]
    assert machine.judge(1) == machine.judge(720) == [3720]


def test_a_hang_is_stopped_early_and_does_not_trap_slower_work(machine):
    machine.judge(5)
    with pytest.raises(CannotJudge, match=r"timed out after 145.*\nBefore the work, the whole suite takes 5 s"):
        machine.judge(FOR_EVER)
    assert machine.judge(400) == [580]


@pytest.mark.parametrize(("known", "now"), [(None, 14_000), (5, 700)])
def test_a_suite_that_was_slow_before_the_work_is_no_error(machine, known, now):
    if known:
        machine.judge(known)
    assert machine.judge(now, start=now)[-1] >= now


@pytest.mark.parametrize(
    "partly",
    [
        {"order": "stopped"},
        {"exit_status": 2},
        {"program": replace(PROGRAM, argv=(*PROGRAM.argv, "test_one.py"))},
        {"program": replace(PROGRAM, options=("test_one.py",))},
    ],
)
def test_part_of_a_suite_does_not_time_it(machine, partly):
    machine.judge(1, **partly)
    assert machine.judge(1) == [UNTIMED_SECONDS]


def test_a_written_timeout_is_kept(machine):
    machine.judge(5)
    written = SuiteCheck.model_validate(CHECK | {"timeout": 600}).program
    assert machine.judge(5, program=written) == [600]


def test_a_real_hang_is_an_error_that_names_the_usual_time(tmp_path, monkeypatch):
    scene = Scene(tmp_path, {"check.sh": "true"})
    check = {"type": "tests", "run": ["sh", "check.sh"]}
    assert scene.check(check).status == "passed"
    monkeypatch.setattr(time_limits, "limit_for", lambda _: 2)
    scene.write("check.sh", "sleep 600")
    result = scene.check(check)
    assert result.status == "error"
    assert "timed out after 2 s" in result.message
    assert "Before the work" in result.message
