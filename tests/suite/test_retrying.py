"""A newly failing test is run again, and every check reads the same result."""

from dataclasses import replace
from functools import partial

import pytest

from tests.execution.projects import PYTEST, QUICK
from tests.support.scene import Scene
from verifier.engine.work import local_executor
from verifier.model.task import Task
from verifier.suite.sharing import SharedRuns

TESTS = {"type": "tests", "run": PYTEST, **QUICK}
LENIENT = TESTS | {"allow_failing_before": True}


def marking(folder, name, condition="True"):
    """A test that counts its runs, and passes on those for which `condition` holds."""
    return (
        f"import pathlib, pytest\ndef test_{name}():\n"
        f"    marks = pathlib.Path({str(folder / name)!r})\n"
        "    with marks.open('a') as file:\n        file.write('x')\n"
        f"    run = len(marks.read_text())\n    assert {condition}\n"
    )


def runs(folder, name):
    return len((folder / name).read_text())


def scene_with(folder, **conditions):
    """`test_whole` runs only when the whole suite does."""
    tests = {"whole": "True"} | conditions
    scene = Scene(folder, {f"test_{name}.py": marking(folder, name, each) for name, each in tests.items()})
    scene.write("README.md", "words")
    return scene


def statuses(verdict):
    return {check.name: check.status for check in verdict.checks}


def test_every_reader_sees_the_flaky_test_pass(tmp_path):
    scene = scene_with(tmp_path, shaky="run > 1")
    checks = [{"type": "claims", "text": "$.summary"}, LENIENT | {"passed": "$.count"}]
    checks += [TESTS | {"type": kind} for kind in ("no_regressions", "original_tests")]
    work = replace(scene.work(), task=Task(tests=["test_shaky"]))
    verdict = scene.judge({"checks": checks}, work, summary="All tests pass.", count=2)
    [warning] = [check for check in verdict.checks if check.status != "passed"]
    assert (verdict.status, warning.name, warning.status) == ("verified", "flaky", "warned")
    assert "test_shaky::test_shaky" in warning.message
    assert (verdict.tests.passed, verdict.tests.failed, verdict.tests.exit_status) == (2, 0, 0)


def test_a_flake_on_the_final_copy_is_no_regression(tmp_path):
    verdict = scene_with(tmp_path, shaky="run != 2").judge({"checks": [TESTS | {"type": "no_regressions"}]})
    assert statuses(verdict) == {"no_regressions": "passed", "flaky": "warned"}


def test_a_real_failure_is_rerun_without_the_suite(tmp_path):
    assert scene_with(tmp_path, broken="False").check(TESTS).status == "failed"
    assert (runs(tmp_path, "broken"), runs(tmp_path, "whole")) == (2, 1)


def test_pollution_is_not_flakiness(tmp_path):
    scene = Scene(tmp_path, {"test_b.py": "import os\ndef test_clean():\n    assert 'DIRT' not in os.environ\n"})
    scene.write("test_a.py", "import os\ndef test_dirty():\n    os.environ['DIRT'] = '1'\n")
    result = scene.check(LENIENT)
    assert (result.status, "test_clean" in result.message) == ("failed", True)


def test_a_test_that_is_then_skipped_has_not_passed(tmp_path):
    assert scene_with(tmp_path, shy="run > 1 and pytest.skip()").check(TESTS).status == "failed"


def test_a_flake_excuses_no_real_failure(tmp_path):
    verdict = scene_with(tmp_path, shaky="run > 1", broken="False").judge({"checks": [TESTS]})
    assert statuses(verdict) == {"tests": "failed", "flaky": "warned"}
    assert "test_shaky" not in verdict.checks[0].message


def test_another_test_may_flake_in_the_rerun(tmp_path):
    verdict = scene_with(tmp_path, one="run > 1", two="run != 2").judge({"checks": [TESTS]})
    assert statuses(verdict) == {"tests": "passed", "flaky": "warned"}
    assert "test_one" in verdict.checks[1].message and "test_two" in verdict.checks[1].message


def test_failures_that_are_allowed_or_asked_for_are_not_rerun(tmp_path):
    scene = scene_with(tmp_path, known="False", red="run > 1")
    work = replace(scene.work(), task=Task(red=["test_red"]))
    assert scene.judge({"checks": [TESTS | {"allow_failing": ["*test_known"]}]}, work).status == "verified"
    assert (runs(tmp_path, "known"), runs(tmp_path, "red")) == (1, 1)


@pytest.mark.parametrize(("script", "status"), [("! mkdir $0", "verified"), ("false", "rejected")])
def test_a_command_without_results_is_rerun_whole(tmp_path, script, status):
    verdict = Scene(tmp_path).judge({"checks": [{"type": "tests", "run": ["sh", "-c", script, f"{tmp_path}/ran"]}]})
    assert (verdict.status, "flaky" in statuses(verdict)) == (status, status == "verified")


@pytest.mark.parametrize("condition", ["run > 1", "False"], ids=["flaky", "old"])
def test_the_verdict_reuses_every_run_of_a_try(tmp_path, condition):
    scene, shared = scene_with(tmp_path, odd=condition), SharedRuns(1, 0)

    def runner(queued_at, work, _):
        place = {"workspace": work.workspace.root, "tree": work.end["tree"], "environment": {}}
        return shared.executor(partial(local_executor, work), last_action=0, queued_at=queued_at, **place)

    def runs_after(queued_at):
        work = replace(scene.work(), make_executor=partial(runner, queued_at))
        assert scene.judge({"checks": [LENIENT]}, work).status == "verified"
        return runs(tmp_path, "odd")

    assert runs_after(1) == runs_after(2)
