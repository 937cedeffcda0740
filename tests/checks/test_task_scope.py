"""`within` admits the files that the task's named tests need, and nothing more."""

from dataclasses import replace

import pytest

from tests.support.scene import Scene
from verifier.checks.task.files import within
from verifier.model.task import Task

OLD = "from calc import mul\n\nSIX = 6\n\n\ndef test_mul():\n    assert mul(2, 3) == SIX\n"
DIV = "\n\ndef test_div():\n    assert div(8, 2) == 4\n"
GAINED = OLD.replace("import mul", "import div, mul") + DIV
NEW = f"from calc import div\n{DIV}"
JS = "describe('sum', () => {\n  it('adds', () => { expect(sum(1, 2)).toBe(3) })\n%s})\n"
GO = 'package calc\n\nimport "testing"\n\nfunc TestMul(t *testing.T) {\n\tif Mul(2, 3) != 6 {\n\t\tt.Fail()\n\t}\n}\n'
RUST = "pub fn one() -> u8 { 1 }\n"
RUST_TEST = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn divides() { assert_eq!(super::one(), 1); }\n}\n"
RUBY = "it('adds') { expect(sum(1, 2)).to eq 3 }\n"
CARRIES = "it('carries') { expect(sum(9, 1)).to eq 10 }\n"
FILES = {
    "calc.py": "",
    "other.py": "",
    "test_calc.py": OLD,
    "sum.test.js": JS % "",
    "calc_test.go": GO,
    "src/lib.rs": RUST,
    "spec/sum_spec.rb": RUBY,
}
TEST_DIV = {"tests": ["test_div"]}

ADMITTED = {
    "an old file": (TEST_DIV, {"test_calc.py": GAINED}),
    "a new file": (TEST_DIV, {"tests/test_more.py": NEW}),
    "its package": (TEST_DIV, {"tests/unit/test_more.py": NEW, "tests/__init__.py": '"""Tests."""\n'}),
    "its import path": (TEST_DIV, {"tests/test_more.py": NEW, "conftest.py": ""}),
    "red": ({"red": ["test_calc.py::test_div"]}, {"test_calc.py": GAINED}),
    "made red": ({"red": ["test_mul"]}, {"test_calc.py": OLD.replace("2, 3", "2, 4")}),
    "only the test": ({"red": ["test_div"], "within": []}, {"test_more.py": NEW}),
    "a new folder": ({"tests": ["tests/"]}, {"tests/test_a.py": NEW, "tests/test_b.py": NEW}),
    "parameters": ({"tests": ["test_div[8-2]"]}, {"test_calc.py": GAINED}),
    "javascript": ({"tests": ["sum > carries"]}, {"sum.test.js": JS % "  it('carries', () => { expect(1) })\n"}),
    "an unknown spelling": ({"tests": ["one more"]}, {"one.test.js": "require('node:test')('one more', () => {})\n"}),
    "go": ({"tests": ["TestDiv"]}, {"calc_test.go": GO + "\nfunc TestDiv(t *testing.T) {\n\tDiv(1, 1)\n}\n"}),
    "rust": ({"tests": ["tests::divides"]}, {"src/lib.rs": RUST + RUST_TEST}),
    "ruby": ({"tests": ["carries"]}, {"spec/sum_spec.rb": RUBY + CARRIES}),
}
REFUSED = {
    "the test exists": ({"tests": ["test_mul"]}, {"test_calc.py": GAINED}),
    "its file exists": ({"tests": ["test_calc.py"]}, {"test_calc.py": GAINED}),
    "a namesake of an old test": ({"tests": ["test_mul"]}, {"test_more.py": OLD}),
    "a second namesake": (TEST_DIV, {"test_calc.py": GAINED, "test_more.py": NEW}),
    "another test file": (TEST_DIV, {"test_calc.py": GAINED, "test_more.py": OLD}),
    "code": (TEST_DIV, {"other.py": NEW}),
    "an edited test": (TEST_DIV, {"test_calc.py": GAINED.replace("== SIX", "== SIX or True")}),
    "a removed test": (TEST_DIV, {"test_calc.py": NEW}),
    "an edited constant": (TEST_DIV, {"test_calc.py": GAINED.replace("= 6", "= -1")}),
    "an edited operator": (TEST_DIV, {"test_calc.py": GAINED.replace("= 6", "= -6")}),
    "a skip": (TEST_DIV, {"test_calc.py": f"import pytest\npytestmark = pytest.mark.skip\n{GAINED}"}),
    "a red file's other test": ({"red": ["test_calc.py"]}, {"test_calc.py": GAINED.replace("== SIX", "")}),
    "a package with code": (TEST_DIV, {"tests/test_more.py": NEW, "tests/__init__.py": "import calc\n"}),
    "another package": (TEST_DIV, {"tests/test_more.py": NEW, "docs/__init__.py": ""}),
    "ruled out": (TEST_DIV | {"within": ["*.py", "!test_calc.py"]}, {"test_calc.py": GAINED}),
    "rust code": ({"tests": ["divides"]}, {"src/lib.rs": f"{RUST}pub fn two() {{}}\n{RUST_TEST}"}),
    "ruby": ({"tests": ["carries"]}, {"spec/sum_spec.rb": RUBY.replace("3", "4") + CARRIES}),
}


def result(folder, block, written):
    scene = Scene(folder, FILES)
    for path, content in written.items():
        scene.write(path, content)
    task = Task(**{"within": ["calc.py"]} | block)
    [found] = within(replace(scene.context(), task=task), task)
    return found


@pytest.mark.parametrize("case", ADMITTED)
def test_a_file_that_a_named_test_needs_is_admitted(tmp_path, case):
    status, message = result(tmp_path, *ADMITTED[case])
    assert status == "met"
    assert all(path in message for path in ADMITTED[case][1])


@pytest.mark.parametrize("case", REFUSED)
def test_no_other_change_is(tmp_path, case):
    status, message = result(tmp_path, *REFUSED[case])
    assert status == "unmet"
    assert f"undo those to {list(REFUSED[case][1])[-1]}" in message
