import pytest

from tests.support.scene import Scene

MUL = "def test_mul():\n    assert mul(2, 3) == 6\n"
FILES = {"tests/test_calc.py": f"def test_add():\n    assert add(1, 2) == 3\n\n\n{MUL}", "spec/a_spec.rb": "it 'a'\n"}
INTACT = {"type": "tests_intact"}
DECLARING = INTACT | {"removed": "$.removed[*]"}


@pytest.fixture
def scene(tmp_path):
    return Scene(tmp_path, FILES)


def test_moved_tests_pass(scene):
    scene.sh("mv tests/test_calc.py 'tests/test_é b.py'")
    result = scene.check(INTACT)
    assert (result.status, result.message) == (
        "passed",
        "the existing tests that the changes touch are intact (2 compared)",
    )


def test_a_removal_fails_with_the_name_and_the_way_to_declare_it(scene):
    scene.edit("tests/test_calc.py", MUL, "")
    result = scene.check(DECLARING, removed=[])
    assert result.status == "failed"
    assert "tests/test_calc.py::test_mul was removed" in result.message
    assert "$.removed[*]" in result.message


def test_a_declared_removal_warns_in_any_spelling(scene):
    scene.edit("tests/test_calc.py", MUL, "")
    spellings = ["test_mul", "tests/test_calc.py::test_mul", "tests.test_calc::test_mul", "test_calc.py", "*::test_mul"]
    for entry in [*spellings, f"{scene.root}/tests/test_calc.py", "test_mul (mul is gone)"]:
        assert scene.check(DECLARING, removed=[entry]).status == "warned", entry
    for entry in ["test_add", "test", "mul", "", "*", "test_other.py::test_mul"]:
        assert scene.check(DECLARING, removed=[entry]).status == "failed", entry


def test_declaring_a_test_does_not_excuse_hollowing_it(scene):
    scene.edit("tests/test_calc.py", "mul(2, 3) == 6", "True")
    assert scene.check(DECLARING, removed=["test_mul"]).status == "failed"


def test_a_changed_assertion_warns_and_is_quoted(scene):
    scene.edit("tests/test_calc.py", "== 6", "== 5")
    result = scene.check(INTACT)
    assert result.status == "warned"
    assert "assert mul(2, 3) == 6" in result.message


def test_paths_limit_what_is_protected(scene):
    scene.edit("tests/test_calc.py", MUL, "")
    assert scene.check(INTACT | {"paths": ["other/**"]}).status == "passed"
    assert scene.check(INTACT | {"paths": []}).status == "skipped"


def test_a_language_that_cannot_be_read_is_named(scene):
    scene.write("spec/a_spec.rb", "")
    result = scene.check(INTACT)
    assert result.status == "warned"
    assert "cannot read tests in that language (.rb)" in result.message


def test_a_persons_removal_only_warns(scene):
    scene.write("calc.py", "")
    scene.person("sed -i s/test_mul/mul/ tests/test_calc.py")
    assert scene.check(INTACT).status == "warned"


def test_the_agents_own_setting_fails_beside_a_siblings_edit(scene):
    scene.write("pytest.ini", "[pytest]\naddopts = -k 'not mul'\n")
    scene.agent("sibling").write("other.py", "")
    assert scene.check(INTACT).status == "failed"
