"""Independent checks run at the same time, and those that are not still pass honest work."""

import sys
from dataclasses import replace

import pytest

from tests.execution.projects import PYTEST, QUICK
from tests.support.scene import Scene, put
from verifier.engine import side_by_side
from verifier.execution import ignored_files
from verifier.model.project import Project, Settings

FOREVER = "sleep 600"


@pytest.fixture
def scene(tmp_path):
    scene = Scene(tmp_path, {"calc.py": "one = 1\n"})
    scene.write("calc.py", "one = 2\n")
    return scene


def sh(scene, kind, name, script):
    """Return a check whose script has the scene's folder in `$0`."""
    return {"type": kind, "name": name, "run": ["sh", "-c", script, str(scene.folder)], "timeout": 60}


def meeting(own, other):
    return f'pwd > "$0/{own}"; until [ -e "$0/{other}" ]; do sleep .02; done'


def statuses(verdict):
    return [(check.name, check.status) for check in verdict.checks]


def ran_in_workspace(scene, name):
    return (scene.folder / name).read_text().strip() == str(scene.root)


@pytest.mark.parametrize("kind", ["lint", "tests"])
def test_another_program_runs_beside_the_suite_which_has_the_workspace(scene, kind):
    checks = [sh(scene, "tests", "a", meeting("a", "b")), sh(scene, kind, "b", meeting("b", "a"))]
    assert statuses(scene.judge({"checks": checks})) == [("a", "passed"), ("b", "passed")]
    assert (ran_in_workspace(scene, "a"), ran_in_workspace(scene, "b")) == (True, False)


def test_no_more_run_at_once_than_the_setting_allows(scene):
    script = 'mkdir "$0/busy" && sleep .2 && rmdir "$0/busy"'
    checks = [sh(scene, "lint", name, f"{script} # {name}") for name in "ab"]
    work = replace(scene.work(), project=Project(str(scene.root), Settings(concurrency=1)))
    assert statuses(scene.judge({"checks": checks}, work)) == [("a", "passed"), ("b", "passed")]


def test_a_rejection_stops_the_slow_check(scene):
    lint = sh(scene, "lint", "lint", f"{meeting('b', 'a')}; grep -q 1 calc.py")
    verdict = scene.judge({"checks": [sh(scene, "tests", "suite", f'> "$0/a"; {FOREVER}'), lint]})
    assert statuses(verdict) == [("suite", "skipped"), ("lint", "failed")]
    assert verdict.checks[0].message == "not run, because lint did not pass"


def test_an_error_hides_no_failure_that_the_agent_could_mend(scene):
    missing = {"type": "lint", "name": "lint", "run": ["./no-such-linter"]}
    verdict = scene.judge({"checks": [sh(scene, "tests", "suite", "false"), missing]})
    assert statuses(verdict) == [("suite", "failed"), ("lint", "error")]


def test_a_linter_has_its_cache_on_a_copy(scene):
    put(scene.root, {".mypy_cache/.gitignore": "*", ".mypy_cache/calc.json": "{}"})
    lint = sh(scene, "lint", "b", f"{meeting('b', 'a')}; test -e .mypy_cache/calc.json")
    verdict = scene.judge({"checks": [sh(scene, "tests", "a", meeting("a", "b")), lint]})
    assert (verdict.status, ran_in_workspace(scene, "b")) == ("verified", False)


def test_a_test_that_skips_for_want_of_a_file_on_the_copy_runs_in_the_workspace(tmp_path, monkeypatch):
    monkeypatch.setattr(ignored_files, "MAX_BYTES", 10)
    skips = "import os, pytest\n@pytest.mark.skipif(not os.path.exists('data/big'), reason='')\n"
    tests = f"{skips}def test_big():\n    assert False\ndef test_small():\n    pass\n"
    scene = Scene(tmp_path, {".gitignore": "data/\n", "test_it.py": tests}, uncommitted={"data/big": "x" * 100})
    checks = [sh(scene, "tests", "a", "true"), {"type": "tests", "name": "b", "run": PYTEST, **QUICK}]
    assert ("b", "failed") in statuses(scene.judge({"checks": checks}))


def test_a_try_lets_every_check_finish(scene):
    checks = [sh(scene, "tests", "suite", "false"), sh(scene, "lint", "lint", "sleep .5")]
    verdict = scene.judge({"checks": checks}, replace(scene.work(), is_try=True))
    assert statuses(verdict) == [("suite", "failed"), ("lint", "passed")]


def test_claims_are_refuted_from_the_runs_that_were_made(scene):
    checks = [{"type": "claims"}, sh(scene, "tests", "suite", "false"), sh(scene, "lint", "lint", FOREVER)]
    verdict = scene.judge({"checks": checks}, summary="All tests pass. Lint is clean.")
    assert statuses(verdict) == [("claims", "failed"), ("suite", "failed"), ("lint", "skipped")]


def test_a_failure_whose_rerun_was_stopped_refutes_nothing(scene):
    suite = sh(scene, "tests", "suite", f'mkdir "$0/once" && exit 1; > "$0/a"; {FOREVER}')
    lint = sh(scene, "lint", "lint", f"{meeting('b', 'a')}; grep -q 1 calc.py")
    verdict = scene.judge({"checks": [{"type": "claims"}, suite, lint]}, summary="All tests pass.")
    assert statuses(verdict) == [("claims", "skipped"), ("suite", "skipped"), ("lint", "failed")]


@pytest.mark.parametrize("winner", ["a", "b"])
def test_two_suites_that_want_one_port_both_pass(scene, winner):
    # The lock dies with its holder, as a port does. The winner holds it until the other has tried.
    program = """import fcntl, os, sys, time
folder, name, winner = sys.argv[1:]
while name != winner and not os.path.exists(f"{folder}/held"):
    time.sleep(0.02)
port = open(f"{folder}/port", "w")
try:
    fcntl.flock(port, fcntl.LOCK_EX | fcntl.LOCK_NB)
finally:
    open(f"{folder}/{'held' if name == winner else 'tried'}", "w")
while not os.path.exists(f"{folder}/tried"):
    time.sleep(0.02)
time.sleep(0.5)
"""
    run = [sys.executable, "-c", program, str(scene.folder)]
    checks = [{"type": "tests", "name": name, "run": [*run, name, winner], "timeout": 60} for name in "ab"]
    verdict = scene.judge({"checks": checks})
    assert (verdict.status, statuses(verdict)[:2]) == ("verified", [("a", "passed"), ("b", "passed")])


def test_a_command_keeps_its_place_and_finds_what_the_suites_left(tmp_path):
    scene = Scene(tmp_path, {".gitignore": "build\n"})
    checks = [
        sh(scene, "command", "build", "sleep .2; mkdir build"),
        sh(scene, "tests", "a", "> build/a"),
        sh(scene, "tests", "b", "> build/b"),
        sh(scene, "command", "read", "cat build/a build/b"),
    ]
    assert {status for _, status in statuses(scene.judge({"checks": checks}))} == {"passed"}


def reading_linter(scene, script):
    put(scene.folder, {"bin/flake8": f"#!/bin/sh\nexec sh -c '{script}' '{scene.folder}'\n"})
    (scene.folder / "bin/flake8").chmod(0o755)
    return {"type": "lint", "name": "lint", "run": [f"{scene.folder}/bin/flake8"], "timeout": 60}


def test_a_quick_linter_that_only_reads_needs_no_copy(scene, monkeypatch):
    monkeypatch.setattr(side_by_side, "HEAD_START_SECONDS", 60)
    checks = [sh(scene, "tests", "suite", 'pwd > "$0/a"'), reading_linter(scene, 'pwd > "$0/b"')]
    assert scene.judge({"checks": checks}).status == "verified"
    assert (ran_in_workspace(scene, "a"), ran_in_workspace(scene, "b")) == (True, True)


def test_a_slow_one_makes_way_for_the_suite(scene, monkeypatch):
    monkeypatch.setattr(side_by_side, "HEAD_START_SECONDS", 0.3)
    suite = sh(scene, "tests", "suite", meeting("a", "met"))
    lint = reading_linter(scene, f'{meeting("b", "a")}; > "$0/met"')
    assert statuses(scene.judge({"checks": [suite, lint]})) == [("suite", "passed"), ("lint", "passed")]
    assert (ran_in_workspace(scene, "a"), ran_in_workspace(scene, "b")) == (True, False)
