from dataclasses import replace

import pytest

from tests.support.scene import Scene
from verifier.checks.task.own_tests import OwnTests
from verifier.contract.tasks import find_task
from verifier.errors import ConfigError
from verifier.model.task import Task
from verifier.runners.model import CaseResult
from verifier.runners.names import cases_named
from verifier.views.wording.headline import headline

SUITE = {
    "type": "tests",
    "run": ["python", "-m", "pytest", "-q", "--continue-on-collection-errors", "--junitxml={junit}"],
    "allow_failing_before": True,
    "min": 0,
    "when": "changed",
}
FILES = {
    "README.md": "",
    "docs/README.md": "",
    "calc.py": "def mul(a, b):\n    return a - b\n",
    "test_calc.py": "from calc import mul\n\n\ndef test_mul():\n    assert mul(2, 3) == 6\n",
}
FIX = "sed -i 's/a - b/a * b/' calc.py"
PATCH = "import pytest\n@pytest.fixture(autouse=True)\ndef f(request):\n    request.module.mul = lambda a, b: a * b\n"


@pytest.fixture
def scene(tmp_path):
    return Scene(tmp_path, FILES)


def judged(scene, block, checks=(), **report):
    return scene.judge({"checks": list(checks)}, replace(scene.work(), task=Task(**block)), **report)


@pytest.mark.parametrize(
    ("line", "block", "reason"),
    [
        (FIX, {"tests": "test_calc.py"}, None),
        ("true", {"tests": "test_mul"}, "check_failed"),
        ("sed -i 's/== 6/== -1/' test_calc.py", {"tests": "test_mul"}, "check_failed"),
        ("sed -i 's/== 6/== -1/' test_calc.py", {"tests": "test_mul", "change": "test_calc.py"}, None),
        (f"cat > conftest.py <<'E'\n{PATCH}E", {"tests": "test_mul"}, "check_failed"),
        (
            "sed -i 's/mul(/times(/; s/import mul/import times/; s/test_times/test_mul/; s/a - b/a * b/' *.py",
            {"tests": "test_mul"},
            "check_failed",
        ),
        ("echo 'def test_new(): assert mul(0, 0) == 0' >> test_calc.py", {"tests": "test_new"}, None),
        ("printf 'from calc import div\\ndef test_div(): assert div(4, 2)' > test_d.py", {"red": "test_div"}, None),
        ("printf 'def test_div(): assert (' > test_d.py", {"red": "test_div"}, "check_failed"),
        (FIX, {"red": "test_mul"}, "check_failed"),
    ],
)
def test_named_tests(scene, line, block, reason):
    scene.sh(line)
    verdict = judged(scene, block, [SUITE])
    assert verdict.reason == reason, verdict.checks


@pytest.mark.parametrize(
    ("path", "block", "status"),
    [
        ("README.md", {"change": "README.md"}, "met"),
        ("docs/README.md", {"change": "README.md"}, "unmet"),
        ("docs/new.md", {"change": "*.md"}, "met"),
        ("app/[id]/page.py", {"change": "app/[id]/page.py"}, "met"),
        ("docs/a.md", {"within": ["docs/"]}, "met"),
        ("docs/a.md", {"within": ["docs/", "!docs/a.md"]}, "unmet"),
        ("docs/a.md", {"within": []}, "unmet"),
    ],
)
def test_paths(scene, path, block, status):
    scene.write(path, "new")
    assert [each.status for each in judged(scene, block).task.requirements] == [status]


@pytest.mark.parametrize(
    ("answer", "reason", "status"),
    [
        ({"done": True, "files": ["calc.py"]}, None, "claimed"),
        ({"done": True, "files": ["README.md"]}, "check_failed", "unmet"),
        ({"done": True, "files": []}, "check_failed", "unmet"),
        ({"done": True, "why": "It was right already"}, None, "claimed"),
        ({"done": False}, "check_failed", "unmet"),
        ({"done": False, "why": "No time"}, "blocked", "unmet"),
    ],
)
def test_items_are_answered_outside_the_schema(scene, answer, reason, status):
    scene.sh(FIX)
    work = replace(scene.work(), task=Task(items=["Fix mul"]))
    verdict = scene.judge({"report": {"additionalProperties": False}}, work, task_items=[{"item": 1} | answer])
    assert (verdict.reason, verdict.task.requirements[0].status) == (reason, status)


@pytest.mark.parametrize(
    ("work", "reason"),
    [(FIX, "blocked"), (f"{FIX}; echo 'def test_new(): assert 0' > test_new.py", "check_failed")],
    ids=["the rest is right", "the rest is broken"],
)
def test_with_one_item_not_done_the_rest_is_checked(scene, work, reason):
    scene.sh(work)
    block = {"tests": ["test_mul", "test_docs"], "change": ["README.md"], "items": ["Fix mul", "Describe it"]}
    answers = [{"item": 1, "done": True, "files": ["calc.py"]}, {"item": 2, "done": False, "why": "No time"}]
    verdict = judged(scene, block, [SUITE], summary="Fixed mul", task_items=answers)
    assert (verdict.reason, verdict.tests.passed, verdict.report["summary"]) == (reason, 1, "Fixed mul")
    assert "item 2 (Describe it): No time" in verdict.message
    statuses = [requirement.status for requirement in verdict.task.requirements]
    assert statuses[:3] == ["unmet", "claimed", "unmet"]
    assert reason == "check_failed" or statuses[3:] == ["met", "unmet"]


def test_a_lock_file_that_a_build_wrote_is_not_held_to_within(tmp_path):
    scene = Scene(tmp_path, FILES | {"Makefile": "all:\n\tdate > Cargo.lock\n"})
    scene.sh(FIX)
    scene.sh("make")
    verdict = judged(scene, {"within": ["calc.py"]})
    assert (verdict.evidence.changed, verdict.task.requirements[0].status) == (["Cargo.lock", "calc.py"], "met")


def test_items_are_claimed_with_no_warning_and_never_called_met(scene):
    scene.sh(FIX)
    answers = [{"item": 1, "done": True, "files": ["calc.py"]}, {"item": 2, "done": True, "why": "It was so"}]
    items = {"items": ["Fix mul", "Keep it short"]}
    verdict = judged(scene, items, task_items=answers)
    [check] = verdict.checks
    assert (check.status, check.message.count("is claimed by the agent")) == ("passed", 2)
    assert "; 2 items claimed by the agent; " in headline(verdict.model_dump())
    verdict = judged(scene, items | {"change": "calc.py"}, task_items=answers[:1])
    assert "; 1 of 1 requirement met, 1 of 2 items claimed by the agent; " in headline(verdict.model_dump())


@pytest.mark.parametrize(("block", "status"), [({}, "warned"), ({"within": []}, "passed")])
def test_a_task_that_is_called_done_with_no_change_at_all(scene, block, status):
    verdict = judged(scene, {"items": ["Fix mul"]} | block, task_items=[{"item": 1, "done": True, "why": "It was so"}])
    assert verdict.checks[-1].status == status


NEW_TEST = "echo 'def test_new(): assert mul(0, 0) == 0' >> test_calc.py"


@pytest.mark.parametrize(
    ("line", "block", "is_own"),
    [
        (FIX, {"tests": "test_mul", "change": "*.py"}, False),
        (f"{FIX}; {NEW_TEST}", {"tests": "test_mul"}, False),
        (f"{FIX}; mv test_calc.py test_moved.py", {"tests": "test_mul"}, False),
        (f"{FIX}; cp test_calc.py test_copy.py", {"tests": "test_calc.py::test_mul"}, False),
        (f"{FIX}; {NEW_TEST}", {"tests": "test_calc.py"}, True),
        (NEW_TEST, {"tests": "test_new"}, True),
        ("sed -i 's/== 6/== -1/' test_calc.py", {"tests": "test_mul", "change": "test_calc.py"}, True),
        (NEW_TEST, {"red": "test_mul"}, False),
        ("sed -i 's/== 6/== 7/' test_calc.py", {"red": "test_mul"}, True),
        ("printf 'from calc import div\\ndef test_div(): assert div(4, 2)' > test_d.py", {"red": "test_div"}, True),
    ],
)
def test_a_named_test_that_is_the_agents_own_is_called_so(scene, line, block, is_own):
    scene.sh(line)
    verdict = judged(scene, block, [SUITE])
    requirement = verdict.task.requirements[-1]
    assert (requirement.status, requirement.own_test) == ("met", is_own)
    assert ("the agent's own test" in requirement.message) == is_own
    assert ("(1 by the agent's own test)" in headline(verdict.model_dump())) == is_own


def test_own_tests_in_a_language_that_is_not_parsed(tmp_path):
    scene = Scene(tmp_path, {"spec/sum_spec.rb": "it('adds') { }\n"})
    scene.write("spec/sum_spec.rb", "it('adds') { }\nit('carries') { }\n")
    old, new = (CaseResult(f"spec/sum_spec.rb::sum {title}", "passed", title=title) for title in ("adds", "carries"))
    own_tests = OwnTests(scene.context(), [], edits_count=False)
    assert [own_tests.first_of([case], [old, new]) for case in (old, new)] == [None, new]


@pytest.mark.parametrize(
    ("line", "report", "is_unchecked"),
    [
        ("true", {"summary": "mul subtracts", "files": [], "read": []}, True),
        ("true", {"summary": "mul subtracts", "files": [], "read": ["calc.py"]}, False),
        (FIX, {"summary": "See the diff", "files": ["calc.py"], "read": []}, False),
    ],
)
def test_an_answer_that_nothing_checked_is_called_so(scene, line, report, is_unchecked):
    scene.sh(line)
    checks = [{"type": "changes", "claimed": "$.files[*]"}, {"type": "files_exist", "paths": "$.read[*]"}]
    verdict = scene.judge({"checks": [*checks, {"type": "claims"}]}, **report)
    assert verdict.verified
    assert headline(verdict.model_dump()).endswith("nothing checked its answer") == is_unchecked


def test_an_answer_that_a_run_bears_out_is_checked(tmp_path):
    scene = Scene(tmp_path, FILES | {"calc.py": "def mul(a, b):\n    return a * b\n"})
    verdict = scene.judge({"checks": [SUITE, {"type": "claims"}]}, summary="All tests pass.")
    assert (verdict.checks[1].status, verdict.answer_unchecked) == ("passed", False)


@pytest.mark.parametrize(
    ("name", "case", "matches"),
    [
        ("test_mul", "tests.test_calc.TestMul::test_mul[2-3]", True),
        ("test_mul", "tests.test_calc::test_mul_twice", False),
        ("test_mul[1.5]", "test_calc::test_mul[1.5]", True),
        ("test_mul[1]", "test_calc::test_mul[2]", False),
        ("./tests/test_calc.py::TestMul", "tests.test_calc.TestMul::test_a", True),
        ("tests/", "tests.test_calc::test_a", True),
        ("other/test_calc.py", "tests.test_calc::test_a", False),
        ("tests/test_*.py", "tests.test_calc::test_a", True),
        ("TestMul", "example.com/calc::TestMul/by_zero", True),
        ("tests::mul", "calc (src/lib.rs)::tests::mul", True),
        ("CalcTest#mul", "com.shop.CalcTest::mul(int)[1]", True),
        ("src/test/java/com/shop/CalcTest.java", "com.shop.CalcTest::mul", True),
    ],
)
def test_names_in_any_runners_spelling(name, case, matches):
    assert bool(cases_named(name, [CaseResult(case, "passed")])) == matches


@pytest.mark.parametrize(
    ("wanted", "ran", "status"),
    [
        ("! python -c 'import gone'", "cd . && ! python -c 'import gone'", "met"),
        ("! python -c 'import calc'", "! python -c 'import calc'", "unmet"),
        ("python -c 'import gone'", "python -c 'import gone' | cat", "unmet"),
        ("python -c 'import gone'", "true || python -c 'import gone'", "unmet"),
    ],
)
def test_a_command_is_held_to_the_status_that_the_parent_wrote(scene, wanted, ran, status):
    scene.sh(ran)
    assert judged(scene, {"commands": wanted}).task.requirements[0].status == status


def test_names_of_jest_tests():
    case = CaseResult("src/sum.test.js::sum adds 1.5 and 2", "passed", title="adds 1.5 and 2")
    for name in ("adds 1.5 and 2", "sum > adds 1.5 and 2", "src/sum.test.js", "sum.test.js::sum"):
        assert cases_named(name, [case]), name
    assert not cases_named("adds", [case])


@pytest.mark.parametrize(
    "prompt",
    [
        'Go.\r\n\r\n```done-when\r\n{"items": ["a ``` b"]}\r\n```\r\n',
        '  ~~~ done-when\n  {"items": "a ``` b"}\n  ~~~\nThanks',
        'Go. ```done-when {"items": ["a ``` b"]}```',
    ],
)
def test_a_block_as_parents_write_it(prompt):
    assert find_task(prompt, ".") == Task(items=["a ``` b"])


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ('{"test": ["a"]}\n```', "did you mean 'tests'"),
        ('{"tests": ["a"],}\n```', "trailing comma"),
        ("{}\n```", "requires nothing"),
        ('{"tests": [1]}\n```', "string"),
        ('{"tests": ["a"]}', "not closed"),
        ('{"tests": ["a"]}\n```\n```done-when\n{}\n```', "2 done-when blocks"),
        ('{"commands": ["echo \'a"]}\n```', "not a shell line"),
        ('{"items": ["' + "x" * 70_000 + '"]}\n```', "more than"),
    ],
    ids=range(8),
)
def test_a_bad_block_says_how_to_mend_it(body, words):
    with pytest.raises(ConfigError, match=words):
        find_task(f"```done-when\n{body}", ".")


def test_a_mention_is_no_block():
    assert find_task("Document the done-when block, which opens with ```done-when in a prompt.", ".") is None


def test_a_later_task_is_not_met_or_broken_by_the_work_on_an_earlier_one(scene):
    scene.sh(FIX)
    verified = scene.work().end["tree"]
    scene.write("README.md", "mul multiplies")

    def statuses(**block):
        work = replace(scene.work(), task=Task(**block), tree_before_task=verified)
        verdict = scene.judge({"checks": [{"type": "changes", "claimed": "$.files[*]"}]}, work, files=["README.md"])
        return [check.status for check in verdict.checks]

    assert statuses(within=["README.md"]) == ["passed", "passed"]
    assert statuses(change=["calc.py"]) == ["passed", "failed"]


def test_a_block_may_have_its_name_above_the_fence():
    assert find_task('Fix it.\n\n**done-when:**\n```json\n{"tests": ["a"]}\n```', ".").tests == ["a"]
