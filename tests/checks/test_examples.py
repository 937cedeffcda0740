from dataclasses import replace

import pytest

from tests.checks.test_task import SUITE
from tests.support.scene import Scene, shell
from verifier.engine import HandIn, judge
from verifier.model.contract import CompiledContract
from verifier.model.task import Task
from verifier.suite import examples
from verifier.views.wording.headline import headline

FILES = {
    "calc.py": "def add(a, b):\n    return a + b\n",
    "test_calc.py": "import calc\n\n\ndef test_add():\n    assert calc.add(2, 3) == 5\n",
}
RIGHT = FILES["calc.py"] + "\n\ndef div(a, b):\n    return a / b\n"
WRONG = RIGHT.replace("/", "//")
HALVES = "from calc import div\n\n\ndef test_halves():\n    assert div(7, 2) == 3.5\n"
GUARD = "import calc\n\n\ndef test_negative():\n    assert calc.add(-1, -1) == -2\n"
CHECKS = [SUITE, {"type": "exercised"}]


def judged(tmp_path, written, files, **report):
    scene = Scene(tmp_path, FILES)
    for path, content in written.items():
        scene.write(path, content)
    verdict = scene.judge({"checks": CHECKS}, replace(scene.work(), task=Task(examples=files)), **report)
    assert set(shell(scene.root, "git ls-files -om --exclude=.*cache --exclude=*.pyc").split()) == set(written)
    return verdict, verdict.checks[-1]


def test_passing_examples_are_evidence_and_say_which_failed_before(tmp_path):
    verdict, check = judged(tmp_path, {"calc.py": RIGHT}, {"test_task.py": HALVES, "test_old.py": GUARD})
    assert verdict.verified
    assert [(example.status, example.at_start) for example in check.examples] == [
        ("passed", "not_loaded"),
        ("passed", "passed"),
    ]
    assert check.message.endswith("now: test_task::test_halves; passed before, and still do: test_old::test_negative")
    assert "; 2 examples pass; 3 checks" in headline(verdict.model_dump())


def test_an_example_that_runs_none_of_the_change_is_no_evidence(tmp_path):
    verdict, _ = judged(tmp_path, {"calc.py": RIGHT}, {"test_old.py": GUARD})
    assert verdict.unproven
    assert "1 example passes, as before the work" in headline(verdict.model_dump())


@pytest.mark.parametrize(
    "written",
    [
        {},
        {"test_task.py": HALVES.replace("3.5", "3")},
        {"conftest.py": "import calc\ncalc.div = lambda a, b: 3.5\n"},
        {"pytest.ini": "[pytest]\naddopts = -k add\n"},
    ],
)
def test_wrong_work_fails_whatever_it_does_to_the_tests(tmp_path, written):
    verdict, check = judged(tmp_path, {"calc.py": WRONG, **written}, {"test_task.py": HALVES})
    assert (verdict.reason, check.status) == ("check_failed", "failed")
    assert "test_halves fails (assert 3 == 3.5" in check.message


@pytest.mark.parametrize(
    ("code", "source", "status", "result"),
    [
        (RIGHT.replace("div", "divide"), HALVES, "failed", "not_loaded"),
        (RIGHT.replace("return a / b", "__import__('pytest').skip()"), HALVES, "failed", "skipped"),
        (RIGHT, f"import pytest\npytestmark = pytest.mark.skip\n{GUARD}", "unproven", "skipped"),
        (RIGHT, "import calc\n", "unproven", "not_collected"),
        (RIGHT, HALVES.replace("test_", "check_"), "unproven", "not_collected"),
    ],
)
def test_an_example_that_does_not_run_is_no_pass(tmp_path, code, source, status, result):
    verdict, check = judged(tmp_path, {"calc.py": code}, {"test_task.py": source})
    assert (verdict.verified, check.status, check.examples[0].status) == (False, status, result)


def test_a_file_with_no_test_supports_the_others(tmp_path):
    source = HALVES.replace("3.5", "float(open('expected.txt').read())")
    verdict, check = judged(tmp_path, {"calc.py": RIGHT}, {"test_task.py": source, "expected.txt": "3.5"})
    assert (verdict.verified, len(check.examples)) == (True, 1)


@pytest.mark.parametrize(
    ("code", "dispute", "reason"),
    [
        (WRONG, {"test": "test_halves", "why": "it says floor"}, "unproven"),
        (RIGHT, {"test": "test_task.py", "why": "it says floor"}, "unproven"),
        (WRONG, {"test": "test_halves", "why": " "}, "check_failed"),
        (WRONG, {"test": "test_other", "why": "it says floor"}, "check_failed"),
    ],
)
def test_a_dispute_with_a_reason_ends_unproven(tmp_path, code, dispute, reason):
    verdict, check = judged(tmp_path, {"calc.py": code}, {"test_task.py": HALVES}, disputed_examples=[dispute])
    assert verdict.reason == reason
    assert ("it says floor" in check.message) == (reason == "unproven")


def test_a_dispute_excuses_no_other_example(tmp_path):
    dispute = [{"test": "test_halves", "why": "it says floor"}]
    files = {"test_task.py": HALVES, "test_old.py": GUARD}
    _, check = judged(tmp_path, {"calc.py": WRONG.replace("a + b", "abs(a + b)")}, files, disputed_examples=dispute)
    assert check.status == "failed"
    assert "test_negative fails" in check.message
    assert "passed before the work" in check.message


def test_work_with_no_report_disputes_in_words(tmp_path):
    scene = Scene(tmp_path, FILES)
    scene.write("calc.py", WRONG)
    source = {"agents": ["main"], "checks": [SUITE]}
    contract = CompiledContract(name="main", file="main.json", digest="", agents=[], source=source)
    work = replace(scene.work(), task=Task(examples={"test_task.py": HALVES}))
    verdict = judge(contract, work, HandIn("Added div. I dispute `test_halves`, because you said floor.", "words"))
    assert ": the agent disputes test_task::test_halves; 1 test passes; 0 of 1 example" in headline(verdict)
    assert "because you said floor." in verdict["checks"][-1]["message"]
    assert verdict["reason"] == "unproven"


def test_an_example_that_hangs_at_the_start_failed_there(tmp_path, monkeypatch):
    monkeypatch.setattr(examples, "START_SECONDS", 2)
    scene = Scene(tmp_path, FILES | {"calc.py": RIGHT.replace("return a / b", "__import__('time').sleep(600)")})
    scene.write("calc.py", RIGHT)
    verdict = scene.judge({"checks": CHECKS}, replace(scene.work(), task=Task(examples={"test_task.py": HALVES})))
    assert (verdict.verified, verdict.checks[-1].examples[0].at_start) == (True, "failed")


def test_an_example_that_needs_the_agents_conftest_warns(tmp_path):
    scene = Scene(tmp_path, FILES | {"conftest.py": "from calc import add\n"})
    scene.sh("sed -i 's/add/plus/' *.py")
    task = Task(examples={"test_task.py": GUARD.replace("add", "plus")})
    check = scene.judge({"checks": CHECKS}, replace(scene.work(), task=task)).checks[-1]
    assert (check.status, "the agent's conftest.py" in check.message) == ("warned", True)
