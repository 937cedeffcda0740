import sys
from dataclasses import replace

import pytest

from tests.support.scene import Scene
from verifier.model.task import Task
from verifier.views.wording.headline import headline

PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "--junitxml={junit}"]
SUITE = {"type": "tests", "run": PYTEST, "min": 0, "allow_failing_before": True}
CALC = "def add(a, b):\n    return a + b\n\n\ndef mul(a, b):\n    return a - b\n"
DIV = CALC + "\n\ndef div(a, b):\n    return a / b\n"


def written_test(name, holds, mark=""):
    return f"import pytest\n\nimport calc\n\n\n{mark}\ndef {name}():\n    assert {holds}\n"


PROJECT = {"calc.py": CALC, "test_add.py": written_test("test_add", "calc.add(1, 2) == 3")}
FAILING = {"test_mul.py": written_test("test_mul", "calc.mul(2, 3) == 6")}


def judged(tmp_path, files, committed=None, checks=(SUITE,), task=None, last=None):
    scene = Scene(tmp_path, PROJECT | {".gitignore": "__pycache__/\n"} | (committed or {}))
    for path, text in files.items():
        scene.write(path, text)
    if last:
        scene.sh(last)
    work = replace(scene.work(), task=task and Task(**task))
    verdict = scene.judge({"checks": [*checks, {"type": "exercised"}]}, work)
    return verdict, next(check for check in verdict.checks if check.type == "exercised")


def test_a_function_that_is_only_defined_is_unproven_and_needs_a_test(tmp_path):
    test = {"test_div.py": written_test("test_div", "callable(calc.div)")}
    verdict, found = judged(tmp_path, {"calc.py": "import os\n" + DIV} | test)
    assert (verdict.status, verdict.reason) == ("rejected", "unproven")
    assert (found.message, found.needs_test) == ("no passing test ran the change to div in calc.py", True)
    assert [(location.path, location.line) for location in found.locations] == [("calc.py", 11)]


def test_a_change_that_ran_in_part_gets_a_figure_and_no_warning(tmp_path):
    verdict, found = judged(tmp_path, {"calc.py": DIV.replace("a + b", "b + a")})
    assert verdict.verified
    assert (found.status, found.counts) == ("passed", {"ran": 1, "changed": 2})
    assert found.message == "tests ran 1 of 2 changed statements; not run: div in calc.py"


def test_the_suite_runs_once(tmp_path):
    counting = {"conftest.py": f"open({str(tmp_path / 'runs')!r}, 'a').write('x')\n"}
    verdict, _ = judged(tmp_path, {"calc.py": CALC.replace("a + b", "b + a")}, counting)
    assert verdict.verified
    assert (tmp_path / "runs").read_text() == "x"


def test_what_only_an_old_failure_ran_is_unproven(tmp_path):
    verdict, _ = judged(tmp_path, {"calc.py": CALC.replace("a - b", "a + b")}, FAILING)
    assert verdict.reason == "unproven"


def test_what_a_passing_test_ran_beside_an_old_failure_is_verified(tmp_path):
    passing = {"test_zero.py": written_test("test_zero", "calc.mul(0, 0) == 0")}
    verdict, found = judged(tmp_path, {"calc.py": CALC.replace("a - b", "a + b")}, FAILING | passing)
    assert (verdict.verified, found.counts) == (True, {"ran": 1, "changed": 1})


@pytest.mark.parametrize("mark", ["@pytest.mark.skip", "@pytest.mark.xfail"])
def test_a_test_that_does_not_pass_is_no_evidence(tmp_path, mark):
    verdict, _ = judged(
        tmp_path, {"calc.py": DIV, "test_div.py": written_test("test_div", "calc.div(1, 1) == 2", mark)}
    )
    assert verdict.reason == "unproven"


def test_a_failure_that_the_task_asks_for_is_evidence(tmp_path):
    files = {"calc.py": DIV, "test_div.py": written_test("test_div", "calc.div(1, 1) == 2")}
    verdict, _ = judged(tmp_path, files, task={"red": ["test_div"]})
    assert verdict.verified


def test_no_test_is_asked_for_when_none_can_pass(tmp_path):
    down = {"conftest.py": "import pytest\n\n\n@pytest.fixture(autouse=True)\ndef db():\n    raise OSError('down')\n"}
    verdict, found = judged(tmp_path, {"calc.py": DIV}, down)
    assert [check.status for check in verdict.checks] == ["unproven", "unproven"]
    assert "down" in verdict.checks[0].message
    assert not found.needs_test


def test_prose_needs_no_passing_test(tmp_path):
    verdict, found = judged(tmp_path, {"README.md": "# Sums\n"}, {"test_add.py": "def test_add():\n    assert 0\n"})
    assert (verdict.verified, found.message) == (True, "no code was changed")


@pytest.mark.parametrize(
    ("path", "mark", "reason"),
    [("test_new.py", "", None), ("test_new.py", "@pytest.mark.skip", "unproven"), ("tests/new.py", "", "unproven")],
)
def test_new_tests_alone_must_have_run(tmp_path, path, mark, reason):
    verdict, _ = judged(tmp_path, {path: written_test("test_new", "calc.add(0, 0) == 0", mark)})
    assert verdict.reason == reason


def test_new_tests_that_no_suite_collects_are_unproven(tmp_path):
    settings = {"pytest.ini": "[pytest]\ntestpaths = test_add.py\n"}
    verdict, found = judged(tmp_path, {"more/test_new.py": written_test("test_new", "False")}, settings)
    assert verdict.reason == "unproven"
    assert "more/test_new.py::test_new" in found.message


def test_a_suite_of_another_language_is_no_evidence(tmp_path):
    verdict, found = judged(tmp_path, {"sum.lua": "return 0\n"})
    assert (verdict.reason, found.needs_test) == ("unproven", False)


def test_a_script_that_a_test_names_may_have_run(tmp_path):
    test = "import os\n\n\ndef test_script():\n    assert os.system('sh greet.sh') == 0\n"
    verdict, found = judged(tmp_path, {"greet.sh": "echo hello\n", "test_script.py": test})
    assert verdict.verified
    assert "not measured" in found.message
    assert "whether the change ran was not measured" in headline(verdict.model_dump())


@pytest.mark.parametrize(("cwd", "reason"), [("sums", None), ("other", "unproven")])
def test_what_cannot_be_measured_needs_a_passing_suite_for_its_part(tmp_path, cwd, reason):
    checks = [{"type": "tests", "run": ["true"], "cwd": cwd}]
    verdict, _ = judged(tmp_path, {"sums/sum.lua": "return 0\n"}, {"other/notes.txt": ""}, checks)
    assert verdict.reason == reason


def test_a_suite_that_only_tests_types_runs_no_code(tmp_path):
    verdict, _ = judged(tmp_path, {"calc.py": DIV}, checks=[SUITE, {"type": "tests", "run": ["echo", "test:types"]}])
    assert verdict.reason == "unproven"


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("python cli.py", None),
        ("cat cli.py", "unproven"),
        ("python -m py_compile cli.py", "unproven"),
        ("python -m pytest -p no:cacheprovider", "unproven"),
    ],
)
def test_a_command_of_the_task_is_evidence_if_it_may_run_the_code(tmp_path, line, reason):
    verdict, _ = judged(tmp_path, {"cli.py": "print(1)\n"}, task={"commands": [line]}, last=line)
    assert verdict.reason == reason


def test_it_is_measured_apart_from_a_peer_who_broke_the_suite(tmp_path):
    scene = Scene(tmp_path, PROJECT)
    scene.write("calc.py", CALC.replace("a + b", "b + a"))
    scene.pause()
    scene.agent("peer").write("conftest.py", "raise OSError\n")
    verdict = scene.judge({"checks": [SUITE, {"type": "exercised"}]})
    assert (verdict.verified, verdict.checks[1].counts) == (True, {"ran": 1, "changed": 1})


@pytest.mark.parametrize(("passing", "reason"), [("1 + 1, 2", "unproven"), ("mul(0, 0), 0", None)])
def test_node_tells_a_failing_test_from_the_others_in_its_file(tmp_path, passing, reason):
    tests = f"""const {{ describe, it }} = require('node:test'), {{ equal }} = require('assert'), mul = require('./mul')
describe('mul', () => {{
  it('fails (still)', () => equal(mul(2, 3), 6))
  it('passes', () => equal({passing}))
}})
"""
    committed = {"mul.js": "module.exports = (a, b) => a - b\n", "mul.test.js": tests}
    suite = SUITE | {"run": ["node", "--test", "--test-reporter={node-reporter}"]}
    verdict, found = judged(tmp_path, {"mul.js": "module.exports = (a, b) => a + b\n"}, committed, [suite])
    assert verdict.reason == reason
    assert "not measured" not in found.message


def test_code_that_someone_else_may_have_changed_only_warns(tmp_path):
    scene = Scene(tmp_path, PROJECT)
    peer = scene.agent("peer")
    ours, theirs = scene.begin_call("Bash", command="make"), peer.begin_call("Bash", command="make")
    (scene.root / "calc.py").write_text(DIV)
    scene.end_call(ours)
    peer.end_call(theirs)
    verdict = scene.judge({"checks": [SUITE, {"type": "exercised"}]})
    assert (verdict.evidence.perhaps_changed, verdict.checks[1].status) == (["calc.py"], "warned")
