import sys

import pytest

from tests.support.scene import Scene
from verifier.views.wording.headline import headline

CALC = "def add(a, b):\n    return a + b\n"
FILES = {
    ".gitignore": "__pycache__/\n.pytest_cache/\n",
    "calc.py": CALC,
    "other.py": "X = 1\n",
    "test_calc.py": "from calc import add\n\n\ndef test_add():\n    assert add(2, 3) == 5\n",
    "test_other.py": "from other import X\n\n\ndef test_x():\n    assert X == 1\n",
}
SUITE = {"type": "tests", "run": [sys.executable, "-m", "pytest", "-q", "--junitxml={junit}"]}
CHECKS = [
    {"type": "changes", "claimed": "$.files[*]"},
    {"type": "tests_intact"},
    {"type": "well_formed"},
    {"type": "no_stubs"},
    {"type": "claims"},
    {"type": "command", "run": [sys.executable, "-Bc", "import calc, other"]},
    SUITE,
    {"type": "exercised"},
]


@pytest.fixture
def scene(tmp_path):
    scene = Scene(tmp_path, FILES)
    scene.edit("calc.py", "a + b", "b + a")
    scene.pause()
    return scene


def judged(scene):
    verdict = scene.judge({"checks": CHECKS}, files=["calc.py"], summary="All tests pass.")
    return verdict.status, [check.type for check in verdict.checks if check.status not in ("passed", "skipped")]


@pytest.mark.parametrize(
    ("save", "warning"),
    [
        ("echo 'X = y' > other.py", "tests"),
        ("echo 'def half(:' >> calc.py", "tests"),
        ("sed -i 's/b + a/0/' calc.py", "tests"),
        ("printf 'def later():\\n    raise NotImplementedError\\n' >> calc.py", "no_stubs"),
        ("echo note > README.md", "changes"),
    ],
)
def test_a_persons_save_is_one_warning(scene, save, warning):
    scene.person(save)
    assert judged(scene) == ("verified", [warning])


@pytest.mark.parametrize(("path", "text", "warnings"), [("test_other.py", "", []), ("other.py", "X = y\n", ["tests"])])
def test_a_siblings_edit_warns_only_if_a_check_fails_with_it(scene, path, text, warnings):
    scene.agent("sibling").write(path, text)
    assert judged(scene) == ("verified", warnings)


def test_a_persons_save_does_not_excuse_the_agents_own_version(scene):
    scene.edit("calc.py", "b + a", "b +")
    scene.person("echo '# note' >> calc.py")
    assert judged(scene) == ("rejected", ["changes", "well_formed"])


def test_the_one_warning_names_each_check_that_fails_with_their_change(scene):
    scene.person("echo 'X = 2' > other.py")
    deploy = {"type": "command", "name": "deploy", "run": [sys.executable, "-Bc", "import other; assert other.X == 1"]}
    verdict = scene.judge({"checks": [CHECKS[0], deploy, SUITE]}, files=["calc.py"])
    [warning] = [check.message for check in verdict.checks if check.status == "warned"]
    assert warning.endswith("Also failing only with that: deploy")


@pytest.mark.parametrize(
    ("old_test", "told"),
    [
        ("", ": 1 test fails, with someone else's changes;"),
        ("def test_old():\n    assert 0\n", ": 2 tests fail, 1 of them with someone else's changes;"),
    ],
)
def test_a_failure_that_others_cause_is_not_called_old_and_refutes_no_count(tmp_path, old_test, told):
    scene = Scene(tmp_path, FILES | {"test_old.py": old_test})
    scene.agent("sibling").write("other.py", "X = 2\n")
    verdict = scene.judge({"checks": [SUITE | {"passed": 2, "allow_failing_before": True}]})
    [check] = verdict.checks
    assert (check.status, "test_x" in check.message, "claims" in check.message) == ("warned", True, False)
    assert told in headline(verdict.model_dump(exclude_unset=True))
