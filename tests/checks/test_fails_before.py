import shutil

import pytest

from tests.execution.projects import (
    CALC,
    CODE,
    IMPORT,
    OWN_PYTEST,
    PYTEST,
    QUICK,
    SRC_CALC,
    TEST_ADD,
    TEST_MUL,
    install,
)
from tests.support.scene import Scene

CHECK = {"type": "fails_before", "run": PYTEST, **QUICK}
UNTESTED_BUG = {"calc.py": CODE, "test_calc.py": IMPORT + TEST_ADD}
FIX = {"calc.py": CODE.replace("a - b", "a * b")}
CRATE = {
    "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n',
    "src/lib.rs": "pub fn mul(a: i32, b: i32) -> i32 { a + b }\n\n#[cfg(test)]\nmod tests {\n    // here\n}\n",
}


@pytest.mark.parametrize(
    ("files", "status", "words"),
    [
        (FIX | {"test_mul.py": IMPORT + TEST_MUL}, "passed", "test_mul::test_mul (assert -1 == 6"),
        (FIX | {"test_more.py": IMPORT + TEST_ADD}, "failed", "none of the 2"),
        ({"test_more.py": IMPORT + TEST_ADD}, "failed", "nothing but tests changed"),
        ({"calc.py": CODE + "\n", "test_mul.py": IMPORT + TEST_MUL}, "failed", "none of the 1"),
        ({"calc.py": "def"}, "failed", "no test passes now"),
        (
            {"new.py": "x = 1", "test_new.py": "import new\ndef test_x():\n    assert new.x\n"},
            "warned",
            "does not load",
        ),
    ],
)
def test_a_test_must_tell_the_old_code_from_the_new(tmp_path, files, status, words):
    scene = Scene(tmp_path, UNTESTED_BUG)
    for path, content in files.items():
        scene.write(path, content)
    result = scene.check(CHECK)
    assert (result.status, words in result.message) == (status, True), result.message
    assert scene.workspace.ignored() == []


def test_the_old_code_is_tested_through_an_editable_install(tmp_path):
    scene = Scene(tmp_path, SRC_CALC)
    install(scene.root, "finder")
    scene.edit("src/calc/__init__.py", "a - b", "a * b")
    assert scene.check(CHECK | {"run": OWN_PYTEST}).status == "passed"


def test_a_siblings_fix_is_not_credited_without_a_warning(tmp_path):
    scene = Scene(tmp_path, CALC)
    scene.write("README.md", "words")
    scene.pause()
    scene.agent("sibling").edit("calc.py", "a - b", "a * b")
    result = scene.check(CHECK)
    assert (result.status, "only the changes of others (calc.py)" in result.message) == ("warned", True)


@pytest.mark.skipif(not shutil.which("cargo"), reason="cargo is not installed")
@pytest.mark.parametrize(("assertion", "status"), [("mul(2, 3), 6", "passed"), ("mul(2, 2), 4", "failed")])
def test_rust_tests_are_taken_out_of_the_file_that_they_test(tmp_path, assertion, status):
    scene = Scene(tmp_path, CRATE)
    scene.edit("src/lib.rs", "a + b", "a * b")
    scene.edit("src/lib.rs", "// here", f"#[test]\n    fn product() {{ assert_eq!(super::{assertion}); }}")
    shared = {"CARGO_TARGET_DIR": str(tmp_path / "target")}
    assert scene.check({"type": "fails_before", "run": ["cargo", "test", "--offline"], "env": shared}).status == status
    assert not (tmp_path / "target").exists()
