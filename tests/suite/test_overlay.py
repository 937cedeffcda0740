import json

from verifier.analysis.syntax.inline_tests import with_tests_of
from verifier.suite.overlay import with_settings_of

RUST = "pub mod a {\n    /// Doc\n    pub fn f() -> i32 { %d }\n    #[cfg(test)]\n    mod t { const N: u8 = %d; }\n}\n"


def test_rust_tests_in_a_nested_module_are_swapped():
    merged = with_tests_of("lib.rs", RUST % (1, 2), RUST % (3, 4))
    assert [part in merged for part in ("/// Doc", "{ 1 }", "= 4;", "{ 3 }", "= 2;")] == [True] * 3 + [False] * 2
    assert with_tests_of("lib.rs", RUST % (1, 2), RUST % (3, 2)) == RUST % (1, 2)


def test_only_the_runners_settings_are_swapped():
    new = {"version": "2", "jest": {"bail": 1}, "scripts": {"test": "jest a", "build": "tsc"}}
    merged = with_settings_of("package.json", json.dumps(new), '{"version": "1", "scripts": {"test": "jest"}}')
    assert json.loads(merged) == {"version": "2", "scripts": {"test": "jest", "build": "tsc"}}
    merged = with_settings_of("setup.cfg", "[tool:pytest]\na = 2\n[flake8]\nb = 2\n", "[tool:pytest]\na = 1\n")
    assert merged.split() == ["[flake8]", "b", "=", "2", "[tool:pytest]", "a", "=", "1"]
