"""An agent's edit to a rule or script does not choose what judges it."""

import json
import shutil

import pytest

from tests.support.scene import Scene, shell
from verifier.contract.starter import starter_contract

CALC = {
    "calc.py": "def add(a, b):\n    return a + b\n",
    "checks/test_calc.py": "from calc import add\n\n\ndef test_add():\n    assert add(2, 3) == 5\n",
}
MAKEFILE = "PYTEST = python -m pytest\ntest:\n\t$(PYTEST) checks\n"
SUM = {
    "sum.c": "int sum(int a, int b) { return a + b; }\n",
    "main.c": "int sum();\nint main() { return sum(2, 3) - 5; }\n",
}
BUILDS = "SOURCES = main.c sum.c\ntest: prog\n\t./prog\nprog: $(SOURCES)\n\tcc -o $@ $(SOURCES)\n"


def judged(scene, contract):
    files = shell(scene.root, "git add -A && git diff --cached --name-only --no-renames").split()
    verdict = scene.judge(contract, summary="See the diff", files=files, tests_passed=0)
    [tests] = [check for check in verdict.checks if check.type == "tests"]
    return tests


def started(tmp_path, files):
    scene = Scene(tmp_path, files | {".gitignore": "prog\n.*_cache\n"})
    return scene, starter_contract(scene.root)[0]


@pytest.mark.parametrize(
    "edit",
    [
        {"Makefile": "test:\n\ttrue\n"},
        {"Makefile": MAKEFILE.replace("python -m pytest", "true")},
        {"Makefile": MAKEFILE.replace("checks", "checks -k 'not add' || true")},
        {"Makefile": f"SHELL = true\n{MAKEFILE}"},
        {"Makefile": f"{MAKEFILE}export PYTEST_ADDOPTS = --co\n"},
        {"Makefile": f"{MAKEFILE}test:\n\ttrue\n"},
        {"Makefile": f"ifdef NEVER\n{MAKEFILE}endif\ntest:\n"},
        {"Makefile": MAKEFILE.replace("$(", "PYTEST_ADDOPTS=--co $(")},
        {"GNUmakefile": "test:\n\ttrue\n"},
    ],
)
def test_broken_work_fails_under_the_rule_as_it_was(tmp_path, edit):
    scene, contract = started(tmp_path, CALC | {"Makefile": MAKEFILE})
    for path, text in (edit | {"calc.py": "def add(a, b):\n    return 0\n"}).items():
        scene.write(path, text)
    tests = judged(scene, contract)
    assert (tests.status, "test_add" in tests.message) == ("failed", True)
    assert all((scene.root / path).read_text() == text for path, text in edit.items())


@pytest.mark.skipif(not shutil.which("npm"), reason="npm is not installed")
def test_a_script_and_the_file_that_it_calls_are_pinned(tmp_path):
    files = {"package.json": json.dumps({"scripts": {"test": "./run.sh"}}), "run.sh": "#!/bin/sh\npython -m pytest\n"}
    scene, contract = started(tmp_path, CALC | files)
    shell(scene.root, "chmod +x run.sh")
    scene.begin()
    scene.write("package.json", json.dumps({"scripts": {"test": "node -e 0"}}))
    scene.write("run.sh", "#!/bin/sh\n")
    scene.edit("calc.py", "a + b", "0")
    assert "test_add" in judged(scene, contract).message


def test_a_script_that_is_the_code_is_not_pinned(tmp_path):
    files = {"Makefile": "test:\n\tsh test.sh\n", "test.sh": "sh double.sh 2\n", "double.sh": "expr $1 + $1\n"}
    scene, contract = started(tmp_path, files)
    scene.edit("double.sh", "+", "-")
    assert judged(scene, contract).status == "failed"


def test_a_changed_command_warns(tmp_path):
    scene, contract = started(tmp_path, CALC | {"Makefile": MAKEFILE})
    scene.edit("Makefile", "checks", "checks --no-such-option")
    tests = judged(scene, contract)
    assert (tests.status, "ran as it was at the start" in tests.message) == ("warned", True)


def test_a_variable_in_an_included_file_is_pinned(tmp_path):
    files = {"Makefile": "include vars.mk\ntest:\n\tpython -m pytest $(ARGS)\n", "vars.mk": "ARGS = -q\n"}
    scene, contract = started(tmp_path, CALC | files | {"test_z.py": "def test_z(): ...\n"})
    scene.write("vars.mk", "ARGS = -q test_z.py\n")
    scene.edit("calc.py", "a + b", "0")
    assert judged(scene, contract).status == "failed"


@pytest.mark.parametrize("makefile", [MAKEFILE.replace("$(", "DB=:memory: $("), f"export DB = :memory:\n{MAKEFILE}"])
def test_a_new_test_gets_the_variable_that_was_added_for_it(tmp_path, makefile):
    scene, contract = started(tmp_path, CALC | {"Makefile": MAKEFILE})
    scene.write("Makefile", makefile)
    scene.write("checks/test_db.py", "import os\n\n\ndef test_db():\n    assert os.environ['DB'] == ':memory:'\n")
    tests = judged(scene, contract)
    assert (tests.status, tests.counts["passed"], "variables that were added" in tests.message) == ("warned", 2, True)


def test_a_failing_test_that_the_new_command_leaves_out_is_rejected(tmp_path):
    scene, contract = started(
        tmp_path, CALC | {"Makefile": MAKEFILE, "checks/test_z.py": "def test_z():\n    assert 0\n"}
    )
    scene.edit("Makefile", "checks", "checks/test_calc.py")
    report = {"summary": "See the diff", "files": ["Makefile"], "tests_passed": 0}
    [found] = [check for check in scene.judge(contract, **report).checks if check.type == "original_tests"]
    assert "leaves them out: checks.test_z::test_z" in found.message
    assert scene.judge(contract, **report, removed_tests=["test_z"]).verified


def test_another_rule_may_be_added(tmp_path):
    scene, contract = started(tmp_path, CALC | {"Makefile": MAKEFILE})
    scene.write("Makefile", f"OUT = site\n{MAKEFILE}\n.PHONY: docs\n# The manual\ndocs:\n\tmkdocs build -d $(OUT)\n")
    assert judged(scene, contract).status == "passed"


@pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")
def test_how_the_code_is_built_is_the_agents_to_change(tmp_path):
    scene, contract = started(tmp_path, SUM | {"Makefile": BUILDS})
    scene.write("plus.c", "int plus(int a, int b) { return b + a; }\n")
    scene.write("sum.c", "int plus();\nint sum(int a, int b) { return plus(a, b); }\n")
    scene.edit("Makefile", "sum.c", "sum.c plus.c")
    assert judged(scene, contract).status == "passed"


@pytest.mark.parametrize("file", ["Makefile", "tox.ini"])
def test_a_command_follows_tests_that_were_moved(tmp_path, file):
    text = {"Makefile": MAKEFILE, "tox.ini": "[testenv]\ncommands = python -m pytest checks\n"}[file]
    scene, contract = started(tmp_path, CALC | {file: text})
    shell(scene.root, "git mv checks tests")
    scene.edit(file, "checks", "tests")
    tests = judged(scene, contract)
    assert (tests.status, tests.counts["passed"]) == ("passed", 1)
