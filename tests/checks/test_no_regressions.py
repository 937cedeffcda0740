import pytest

from tests.execution.projects import CALC, IMPORT, OWN_PYTEST, PYTEST, QUICK, SRC_CALC, TEST_ADD, TEST_MUL, install
from tests.support.scene import Scene
from verifier.errors import ConfigError

CHECK = {"type": "no_regressions", "run": PYTEST, **QUICK}
IN_A_CLASS = "class TestSums:\n    def test_add(self):\n        assert add(2, 3) == 5\n"


@pytest.mark.parametrize(
    ("files", "status", "words"),
    [
        ({"README.md": "words"}, "passed", "all 1 that passed"),
        ({"test_calc.py": IMPORT + TEST_MUL, "test_sums.py": IMPORT + IN_A_CLASS}, "passed", "1 moved"),
        ({"test_calc.py": IMPORT + TEST_ADD.replace("test_add", "test_sum")}, "passed", "1 moved"),
        ({"calc.py": "add = mul = max"}, "failed", "fail now: test_calc::test_add (assert 3 == 5"),
        ({"calc.py": "def"}, "failed", "not loaded: ::test_calc (collection failure: SyntaxError"),
        ({"test_calc.py": IMPORT + "def test_other():\n    assert add\n"}, "failed", "no longer run"),
        ({"test_calc.py": "import pytest\n@pytest.mark.skip\n" + TEST_ADD}, "failed", "skipped now"),
    ],
)
def test_what_passed_must_still_pass(tmp_path, files, status, words):
    scene = Scene(tmp_path, CALC)
    for path, content in files.items():
        scene.write(path, content)
    result = scene.check(CHECK)
    assert (result.status, words in result.message) == (status, True), result.message


def test_a_green_suite_leaves_the_workspace_alone(tmp_path):
    scene = Scene(tmp_path, CALC | {"test_calc.py": IMPORT + TEST_ADD})
    scene.write("README.md", "words")
    assert scene.check(CHECK).status == "passed"
    assert scene.workspace.ignored() == []


def test_a_namesake_does_not_stand_in_for_a_deleted_test(tmp_path):
    scene = Scene(tmp_path, CALC | {"test_sums.py": IMPORT + IN_A_CLASS})
    scene.sh("rm test_sums.py")
    assert scene.check(CHECK).message.endswith("no longer run: test_sums.TestSums::test_add")


def test_a_regression_is_seen_through_an_editable_install(tmp_path):
    scene = Scene(tmp_path, SRC_CALC)
    install(scene.root)
    scene.edit("src/calc/__init__.py", "a + b", "0")
    assert scene.check(CHECK | {"run": OWN_PYTEST}).status == "failed"


def test_a_rebuilt_file_is_compared_with_the_one_that_was_kept(tmp_path):
    scene = Scene(tmp_path, CALC | {".gitignore": "calc.py\n"})
    scene.sh("echo add = mul = max > calc.py; echo > source")
    result = scene.check(CHECK)
    assert (result.status, "test_add" in result.message) == ("failed", True)


def test_a_suite_that_needs_a_rebuilt_file_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setattr("verifier.workspace.ignored.MAX_FILE_BYTES", 0)
    scene = Scene(tmp_path, CALC | {".gitignore": "calc.py\n", "test_other.py": "def test_other():\n    pass\n"})
    scene.pause()
    scene.sh("echo add = mul = max > calc.py; echo > source")
    result = scene.check(CHECK)
    assert (result.status, "lacks calc.py" in result.message) == ("error", True)


def test_a_siblings_regression_only_warns(tmp_path):
    scene = Scene(tmp_path, CALC)
    scene.write("README.md", "words")
    scene.pause()
    scene.agent("sibling").edit("calc.py", "a + b", "0")
    assert scene.check(CHECK).status == "warned"


def test_a_runner_that_never_works_is_an_error(tmp_path):
    assert Scene(tmp_path).check(CHECK | {"run": ["false", "{junit}"]}).status == "error"


def test_it_needs_the_result_of_each_test(tmp_path):
    with pytest.raises(ConfigError, match="only an exit status"):
        Scene(tmp_path).check(CHECK | {"run": ["true"]})
