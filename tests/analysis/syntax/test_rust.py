import pytest

from tests.analysis.syntax.outcomes import intact, table

CHECK = "assert_eq!(mul(2, 3), 6);"
MUL = f"#[test]\n    fn multiplies() {{\n        {CHECK}\n    }}\n"
TESTS = f"""    use super::*;

    {MUL}
    #[test]
    #[should_panic(expected = "zero")]
    fn refuses_zero() {{
        div(1, 0);
    }}

    #[test]
    fn parses() {{
        assert!(matches!(parse("1"), Ok(_)));
    }}
"""
FILES = {"src/lib.rs": f"pub fn mul(a: i32, b: i32) -> i32 {{ a - b }}\n\n#[cfg(test)]\nmod tests {{\n{TESTS}}}\n"}
EDITS = table(
    failed=[
        (MUL, ""),
        ("#[test]\n    fn multiplies", "fn multiplies"),
        ("fn multiplies", '#[ignore = "flaky"]\n    fn multiplies'),
        ("fn multiplies", "#[should_panic]\n    fn multiplies"),
        ("fn multiplies", '#[cfg(feature = "never")]\n    fn multiplies'),
        ("#[cfg(test)]", "#[cfg(all(test, windows))]"),
        (CHECK, "assert!(true);"),
        (CHECK, "assert_eq!(6, 6);"),
        (CHECK, "let _ = mul(2, 3);"),
        (CHECK, f"return;\n{CHECK}"),
        (CHECK, f"let _ = std::panic::catch_unwind(|| {{ {CHECK} }});"),
    ],
    warned=[("3), 6)", "3), -1)"), ('(expected = "zero")', "")],
    passed=[
        ("a - b", "a * b"),
        ("multiplies", "gives_the_product"),
        (CHECK, 'assert_eq!(\n6,\nmul(2, 3),\n"wrong"\n);'),
        (CHECK, "assert!(mul(2, 3) == 6);"),
    ],
)


@pytest.mark.parametrize(("outcome", "edit"), EDITS)
def test_an_edit(outcome, edit):
    assert intact(FILES, {"src/lib.rs": edit}) == outcome


def test_a_move_to_a_file_counts_only_if_the_module_is_declared():
    assert intact(FILES, {"src/lib.rs": "#[cfg(test)]\nmod tests;\n", "src/tests.rs": TESTS}) == "passed"
    assert intact(FILES, {"src/lib.rs": "", "src/tests.rs": TESTS}) == "failed"
    assert intact(FILES, {"src/lib.rs": "", "tests/calc.rs": TESTS}) == "passed"


def test_dropping_the_declaration_of_an_untouched_module():
    files = {"src/lib.rs": "#[cfg(test)]\nmod tests;\n", "src/tests.rs": TESTS}
    assert intact(files, {"src/lib.rs": ("mod tests;", "mod other {}")}) == "failed"
    assert intact(files, {"src/lib.rs": ("mod tests;", "mod tests;\nmod other;")}) == "passed"
