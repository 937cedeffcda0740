from dataclasses import replace
from pathlib import Path

import pytest

from tests.checks.test_examples import CHECKS, FILES, GUARD, HALVES, RIGHT, WRONG
from tests.support.models import CannedModels
from tests.support.scene import Scene
from verifier.checks.examiner.missing_names import missing_names
from verifier.model.asking import NoReply, Reply, Usage
from verifier.views.wording.headline import headline

TASK = "Add div. `div(7, 2)` is 3.5."


def answer(source=HALVES, name="test_halves", quote="div(7, 2) is 3.5", kind="stated", path="test_examined.py"):
    return {"files": [{"path": path, "source": source}], "tests": [{"name": name, "quote": quote, "kind": kind}]}


class Exam:
    def __init__(self, tmp_path, *outputs, task=TASK, **keys):
        self.scene, self.models = Scene(tmp_path, FILES), CannedModels(tmp_path, *outputs)
        self.task, self.check = task, {"type": "examiner", **keys}

    def judge(self, code, **report):
        if code:
            self.scene.write("calc.py", code)
        work = replace(self.scene.work(), task_words=self.task, models=self.models)
        self.verdict = self.scene.judge({"checks": [*CHECKS, self.check]}, work, **report)
        return self.verdict.checks[-1]


def test_it_sees_only_the_start_and_is_asked_once(tmp_path):
    exam = Exam(tmp_path, answer(), model="small", max_cost=0.5, timeout=9)
    failed = exam.judge(WRONG)
    assert (failed.status, exam.verdict.reason) == ("failed", "check_failed")
    assert HALVES in failed.message
    passed = exam.judge(RIGHT)
    assert exam.verdict.verified
    assert "1 example from the examiner passes" in headline(exam.verdict.model_dump())
    assert (passed.usage.model, passed.usage.cost, passed.test_files) == ("a-model", 0.25, {"test_examined.py": HALVES})
    [question] = exam.models.questions
    assert (question.model, question.max_cost, question.timeout, exam.models.files) == ("small", 0.5, 9, FILES)
    assert TASK in question.prompt


@pytest.mark.parametrize(
    ("output", "code", "why"),
    [
        (answer(kind="inferred"), WRONG, "the task does not state it"),
        (answer(name="test_examined"), WRONG, "the task does not state it"),
        (answer(quote="div gives a float"), WRONG, "quotes are not in the task"),
        (answer(quote=""), WRONG, "quotes are not in the task"),
        (answer(GUARD, "test_negative"), RIGHT.replace("a + b", "abs(a + b)"), "did not fail before"),
        (answer(HALVES.replace("div", "divide")), RIGHT, "it needs divide"),
        (answer("import calc\ndef test_halves():\n    assert calc.divide(7, 2) == 3.5\n"), RIGHT, "it needs divide"),
        (answer("def test_halves(:\n"), RIGHT, "the fault may be its own"),
        (answer(RIGHT, path="calc.py"), WRONG, "not the path of a new test file"),
        (answer(path="../test_examined.py"), WRONG, "outside the project"),
        (answer(path="conftest.py"), WRONG, "not the path of a new test file"),
        ({"files": "none"}, WRONG, "wrong form at files"),
        (NoReply("no answer in 9 s"), WRONG, "no answer in 9 s"),
    ],
)
def test_anything_short_of_a_stated_failure_only_warns(tmp_path, output, code, why):
    exam = Exam(tmp_path, output)
    check = exam.judge(code)
    assert check.status == "warned"
    assert why in check.message
    assert exam.verdict.reason != "check_failed"


def test_work_that_lacks_the_named_feature_fails(tmp_path):
    exam = Exam(tmp_path, answer())
    assert exam.judge(RIGHT.replace("div", "divide")).status == "failed"
    assert len(exam.models.questions) == 1


def test_a_broken_file_is_mended_once_within_the_budget(tmp_path):
    exam = Exam(tmp_path, answer("def test_halves(:\n"), answer())
    check = exam.judge(WRONG)
    assert (check.status, check.usage.cost) == ("failed", 0.5)
    exam.judge(RIGHT)
    assert [question.max_cost for question in exam.models.questions] == [1, 0.75]
    assert "SyntaxError" in exam.models.questions[1].prompt


def test_no_mend_is_asked_for_once_the_budget_is_spent(tmp_path):
    exam = Exam(tmp_path, answer("def test_halves(:\n"), answer(), max_cost=0.25)
    assert (exam.judge(WRONG).status, len(exam.models.questions)) == ("warned", 1)


def test_the_agent_may_dispute_a_stated_test(tmp_path):
    check = Exam(tmp_path, answer()).judge(WRONG, disputed_examples=[{"test": "test_halves", "why": "a typo"}])
    assert (check.status, check.examples[0].dispute) == ("unproven", "a typo")


@pytest.mark.parametrize(("task", "code", "status"), [(TASK, None, "skipped"), (" ", RIGHT, "warned")])
def test_no_model_is_asked_with_no_change_or_no_task(tmp_path, task, code, status):
    exam = Exam(tmp_path, answer(), task=task)
    assert (exam.judge(code).status, exam.models.questions) == (status, [])


def test_a_task_that_no_test_can_check_is_no_warning(tmp_path):
    assert Exam(tmp_path, {"files": [], "tests": []}).judge(RIGHT).status == "skipped"


@pytest.mark.parametrize(
    "message",
    [
        "ImportError: cannot import name 'half' from 'calc' (calc.py)",
        "ModuleNotFoundError: No module named 'calc.half'",
        "NameError: name 'half' is not defined",
        "Cannot find module '../src/half.js' from 'a.test.js'",
        "SyntaxError: The requested module './calc.js' does not provide an export named 'half'",
        "TypeError: (0 , _calc.half) is not a function",
        "./a_test.go:6:5: undefined: half",
        "./a_test.go:6:7: c.half undefined (type Calc has no field or method half)",
        "error[E0432]: unresolved import `calc::half`",
        "NameError: uninitialized constant Calc::half",
    ],
)
def test_a_missing_name_is_read_in_each_language(message):
    assert missing_names(message, "calc half") == {"half"}


def test_a_test_of_words_that_were_redacted_only_warns(tmp_path):
    check = Exam(tmp_path, answer(quote="is [redacted]"), task="Add div. The key is [redacted].").judge(WRONG)
    assert (check.status, "was hidden from the model" in check.message) == ("warned", True)


def test_a_stray_file_is_left_out_and_the_tests_count(tmp_path):
    output = answer()
    output["files"].append({"path": "calc.py", "source": RIGHT})
    check = Exam(tmp_path, output).judge(WRONG)
    assert (check.status, list(check.test_files)) == ("failed", ["test_examined.py"])


def test_a_file_may_be_named_by_its_whole_path_in_the_copy(tmp_path):
    exam = Exam(tmp_path)
    exam.models.ask = lambda asked: Reply(answer(path=f"{Path(asked.folder).resolve()}/test_examined.py"), Usage())
    assert exam.judge(WRONG).status == "failed"


def test_a_test_that_hangs_is_ended_at_the_checks_time_limit(tmp_path):
    exam = Exam(tmp_path, answer("def test_halves():\n    __import__('time').sleep(600)\n"), timeout=1)
    check = exam.judge(RIGHT)
    assert (check.status, "timed out after 1 s" in check.message) == ("warned", True)
    assert "no test from the examiner" in headline(exam.verdict.model_dump())
