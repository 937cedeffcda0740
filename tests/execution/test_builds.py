"""A program's builds run first, on a copy. A runner or a linter that is missing stops only what needs it."""

import json
import pickle
from dataclasses import fields

import pytest

from tests.execution.projects import CALC, PYTEST, QUICK, at_start, fingerprint, runner, sh
from tests.support.scene import Scene, put, shell
from verifier.contract.loading import build_contract
from verifier.diagnosis.contracts import diagnose
from verifier.errors import CannotJudge, NotInstalled
from verifier.execution import originals, private_copies
from verifier.execution.model import Execution, Program
from verifier.execution.remote.job import RemoteJob, RemoteResult
from verifier.model.project import Project
from verifier.runners.coverage.model import Coverage, Probe
from verifier.suite.sharing import SharedRuns

IGNORED = {".gitignore": "dist/\nnode_modules/\n"}
BUILT = IGNORED | {
    "source.py": "VALUE = 1\n",
    "build.sh": "! grep -q broken source.py && mkdir -p dist && cp source.py dist/made.py\n",
    "test_made.py": "def test_value():\n    assert '1' in open('dist/made.py').read()\n",
}
TESTS = {"type": "tests", "run": PYTEST, "allow_failing_before": True, **QUICK}
AFTER_BUILD = TESTS | {"before": [{"run": ["sh", "build.sh"]}]}
NO_RUNNER = {"type": "tests", "run": ["vendor/bin/phpunit", "--log-junit={junit}"], "look_up": True}
NO_LINTER = {"type": "lint", "run": ["golangci-lint", "run"], "look_up": True, "env": {"PATH": "/nowhere"}}


def test_builds_run_in_order_and_leave_the_workspace_alone(tmp_path):
    scene = Scene(tmp_path, IGNORED | {"a/file": ""})
    files = fingerprint(scene.root)
    builds = (sh("mkdir dist; echo 1 > dist/x", cwd="a"), sh("echo 2 >> a/dist/x"))
    assert runner(scene).run(sh("cat a/dist/x", before=builds)).output == "1\n2\n"
    assert fingerprint(scene.root) == files


def test_builds_share_the_programs_time(tmp_path):
    program = Program(("sleep", "0.7"), 1, before=(sh("sleep 0.7"),))
    with pytest.raises(CannotJudge, match="timed out after 1 s"):
        runner(Scene(tmp_path)).run(program)


@pytest.mark.parametrize("is_large", [False, True])
def test_each_copy_sees_its_own_build_through_the_links_of_a_workspace(tmp_path, monkeypatch, is_large):
    if is_large:
        monkeypatch.setattr(private_copies, "MAX_FILES", 0)
    scene = Scene(tmp_path, IGNORED | {"core/source": "old"})
    shell(scene.root, "mkdir -p node_modules/@my && ln -s ../../core node_modules/@my/core")
    scene.begin()
    scene.sh("printf new > core/source; mkdir core/dist; printf stale | tee core/dist/made core/dist/other")
    build = sh("mkdir -p dist; cp source dist/made", cwd="core")
    assert runner(scene).run(sh("cat node_modules/@my/core/dist/made", before=(build,))).output == "new"
    assert at_start(scene, sh("cat node_modules/@my/core/dist/*", before=(build,))).output == "old"


def test_a_stale_build_is_not_tested(tmp_path):
    scene = Scene(tmp_path, BUILT, uncommitted={"dist/made.py": "VALUE = 1\n"})
    assert scene.check(AFTER_BUILD).status == "passed"
    scene.write("source.py", "VALUE = 2\n")
    assert scene.check(AFTER_BUILD).status == "failed"


@pytest.mark.parametrize("run", [PYTEST, ["true"]])
def test_a_broken_build_is_never_a_pass(tmp_path, run):
    scene = Scene(tmp_path, BUILT)
    scene.write("source.py", "broken")
    result = scene.check(AFTER_BUILD | {"run": run})
    assert (result.status, result.message.partition(",")[0]) == ("failed", "the build `sh build.sh`")
    scene.begin()
    scene.write("other.py", "")
    assert scene.check(AFTER_BUILD | {"run": run, "min": 0}).status == "error"


def test_a_program_survives_the_journey_to_the_pool():
    program = sh("a", look_up=True, before=(sh("b"),), defined_in=("Makefile",), runner="c", options=("-d",))
    job = RemoteJob(program, "tree", None, {}, None, "")
    assert RemoteJob.from_message(json.loads(json.dumps(job.to_message()))) == job


def test_a_record_with_fewer_fields_is_completed(tmp_path, monkeypatch):
    scene = Scene(tmp_path)
    older = [field.name for field in fields(Program)]
    older = older[: older.index("look_up")]
    with monkeypatch.context() as patch:
        patch.setattr(Program, "__getstate__", lambda program: [getattr(program, name) for name in older])
        record = pickle.dumps(originals.FilesBeforeRun(sh("a"), scene.start))
    put(originals._folder(scene.workspace), {"record": record})
    assert [found.program for found in originals.interrupted_runs(scene.workspace)] == [sh("a")]


def test_a_shared_run_says_that_a_program_is_missing(tmp_path):
    scene = Scene(tmp_path)
    job = {"workspace": "w", "tree": "t", "environment": {}, "last_action": 0, "queued_at": 0}
    executor = SharedRuns(1, 0).executor(lambda _: runner(scene), **job)
    for _ in range(2):
        with pytest.raises(NotInstalled):
            executor.run(Program(("no-such-program",), 60, look_up=True))


def test_a_missing_runner_stops_only_its_own_language(tmp_path):
    scene = Scene(tmp_path, CALC)
    scene.edit("calc.py", "a - b", "a * b")
    scene.write("README.md", "")
    contract = {"checks": [TESTS, NO_RUNNER, {"type": "claims"}]}
    results = scene.judge(contract, summary="All tests pass.").checks
    assert [result.status for result in results] == ["passed", "skipped", "passed"]
    assert scene.check(NO_RUNNER).status == "error"
    scene.write("calc.php", "")
    result = scene.judge(contract).checks[1]
    assert (result.status, result.message.partition(",")[0]) == ("error", "phpunit is not installed")


def test_a_claim_about_a_missing_linter_goes_by_the_transcript(tmp_path):
    scene = Scene(tmp_path)
    scene.write("a.go", "")
    scene.call("Bash", command="golangci-lint run")
    results = scene.judge({"checks": [{"type": "claims"}, NO_LINTER]}, summary="Lint is clean.").checks
    [claims] = [result for result in results if result.type == "claims"]
    assert claims.message == "the agent's last run of `golangci-lint run` succeeded"


def test_doctor_warns_of_a_missing_linter_and_fails_for_a_missing_runner(tmp_path):
    contract = build_contract(
        {"agents": ["a"], "report": {"type": "object"}, "checks": [NO_LINTER, NO_RUNNER]}, "a.json"
    )
    assert [found.status for found in diagnose(contract, Project(str(tmp_path)))] == ["warned", "failed"]


def test_probes_and_coverage_survive_the_journey():
    probes = (Probe("é.py", 1, 0), Probe("b.go", 2, 4))
    job = RemoteJob(sh("a", probes=probes), "tree", None, {}, None, "")
    arrived = RemoteJob.from_message(json.loads(json.dumps(job.to_message())))
    assert [probe.line for probe in arrived.program.probes] == [1, 2]
    result = RemoteResult(Execution(0, "", 0, coverage=Coverage(frozenset(probes[:1]), frozenset(probes[1:]))), "")
    assert RemoteResult.from_message(json.loads(json.dumps(result.to_message()))) == result
