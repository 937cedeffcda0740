from dataclasses import replace

import pytest

from tests.support.scene import Scene
from verifier.contract.tasks import find_task
from verifier.errors import ConfigError
from verifier.model.task import Task
from verifier.runners.model import CaseResult
from verifier.runners.names import cases_named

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
        ({"done": True, "files": ["calc.py"]}, None, "met"),
        ({"done": True, "files": ["README.md"]}, "check_failed", "unmet"),
        ({"done": True, "files": []}, "check_failed", "unmet"),
        ({"done": True, "why": "It was right already"}, None, "unchecked"),
        ({"done": False}, "check_failed", "unmet"),
        ({"done": False, "why": "No time"}, "blocked", "unchecked"),
    ],
)
def test_items_are_answered_outside_the_schema(scene, answer, reason, status):
    scene.sh(FIX)
    work = replace(scene.work(), task=Task(items=["Fix mul"]))
    verdict = scene.judge({"report": {"additionalProperties": False}}, work, task_items=[{"item": 1} | answer])
    assert (verdict.reason, verdict.task.requirements[0].status) == (reason, status)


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
    assert find_task(prompt) == Task(items=["a ``` b"])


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
        find_task(f"```done-when\n{body}")


def test_a_mention_is_no_block():
    assert find_task("Document the done-when block, which opens with ```done-when in a prompt.") is None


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
    assert find_task('Fix it.\n\n**done-when:**\n```json\n{"tests": ["a"]}\n```').tests == ["a"]
