import json

import pytest

from tests.execution.projects import SRC_CALC, install
from tests.support.scene import Scene, put
from verifier.contract.loading import build_contract
from verifier.contract.starter import starter_contract
from verifier.errors import ConfigError
from verifier.runners.survey import survey_folder


def package(script, dependency):
    return {"package.json": "\ufeff" + json.dumps({"scripts": {"test": script}, "devDependencies": {dependency: "*"}})}


@pytest.fixture
def scene(tmp_path):
    scene = Scene(tmp_path, SRC_CALC)
    install(scene.root)
    return scene


def judged(scene, **report):
    verdict = scene.judge(starter_contract(scene.root)[0], summary="Done", **report)
    return verdict.status, next(check for check in verdict.checks if check.type == "tests").status


@pytest.mark.parametrize(
    ("files", "start"),
    [
        ({"Cargo.toml": ""}, "cargo test"),
        ({"go.mod": ""}, "go test -json"),
        ({"pom.xml": ""}, "mvn"),
        (package("vitest", "vitest"), "npm test --silent -- --run --reporter=json"),
        (package("jest --ci", "jest"), "npm test --silent -- --json"),
        (package("jest && eslint .", "jest"), "npm test --silent"),
        (package("jest --bail", "jest"), "npm test --silent"),
    ],
)
def test_a_project_gets_a_valid_contract_for_its_runner(tmp_path, files, start):
    put(tmp_path, files)
    contract, recognised = starter_contract(tmp_path)
    [suite] = [check for check in build_contract(contract, "starter.json").checks if check.type == "tests"]
    assert " ".join(suite.run).startswith(start)
    assert start in recognised.replace("'", "")


def test_no_count_is_asked_for_over_several_suites(tmp_path):
    put(tmp_path, {"Cargo.toml": "", "go.mod": ""})
    contract, _ = starter_contract(tmp_path)
    assert [check["name"] for check in contract["checks"] if check["type"] == "tests"] == ["cargo", "go"]
    assert "tests_passed" not in contract["report"]["properties"]


def test_a_project_with_no_tests_is_told_so(tmp_path):
    put(tmp_path, {"node_modules/dep/test_dep.py": ""})
    assert "no tests are run" in starter_contract(tmp_path)[1]


def test_a_broken_manifest_is_named(tmp_path):
    put(tmp_path, {"package.json": "{"})
    with pytest.raises(ConfigError, match=r"package\.json"):
        survey_folder(tmp_path)


def test_the_projects_own_interpreter_is_looked_up_and_not_named(scene):
    [suite] = [check for check in starter_contract(scene.root)[0]["checks"] if check["type"] == "tests"]
    assert (suite["run"][0], suite["look_up"]) == ("python", True)


def test_an_agent_that_only_answers_runs_no_tests(scene):
    assert judged(scene, files=[], tests_passed=0) == ("verified", "skipped")


def test_an_old_failure_passes_and_a_new_one_does_not(scene):
    scene.write("README.md", "words")
    assert judged(scene, files=["README.md"], tests_passed=1) == ("verified", "passed")
    scene.edit("src/calc/__init__.py", "a + b", "0")
    assert judged(scene, files=["README.md", "src/calc/__init__.py"], tests_passed=0) == ("rejected", "failed")


def test_an_old_failure_hides_no_new_one_where_pytest_stops_at_the_first(scene):
    put(scene.root, {"pytest.ini": "[pytest]\naddopts = -x\n", "tests/test_a.py": "def test_old():\n    assert 0\n"})
    scene.begin()
    scene.edit("src/calc/__init__.py", "a + b", "0")
    assert judged(scene, files=["src/calc/__init__.py"], tests_passed=0) == ("rejected", "failed")


def test_a_test_that_is_declared_changed_may_lose_an_assertion(tmp_path):
    head = "import pytest\nfrom calc import half\n\n\ndef test_half():\n    assert half(4) == 2\n"
    refusal = "    with pytest.raises(TypeError):\n        half('4')\n"
    scene = Scene(tmp_path, {"calc.py": "def half(n):\n    return n / 2\n", "test_calc.py": head + refusal})
    scene.edit("calc.py", "n / 2", "float(n) / 2")
    scene.write("test_calc.py", head)
    report = {"files": ["calc.py", "test_calc.py"], "tests_passed": 1}
    assert judged(scene, **report)[0] == "rejected"
    assert judged(scene, **report, changed_tests=["test_half"])[0] == "verified"


def test_the_start_is_tested_under_a_rule_that_replaces_the_import_path(scene):
    scene.write("Makefile", "test:\n\tPYTHONPATH=src python -m pytest\n")
    scene.begin()
    scene.write("README.md", "words")
    assert judged(scene, files=["README.md"], tests_passed=1) == ("verified", "passed")
    scene.edit("src/calc/__init__.py", "a + b", "0")
    assert judged(scene, files=["README.md", "src/calc/__init__.py"], tests_passed=0) == ("rejected", "failed")
