import pytest

from tests.analysis.syntax.outcomes import intact, table

CHECK = 'if got := Mul(2, 3); got != 6 {\n\t\tt.Errorf("got %d", got)\n\t}'
MUL = f"func TestMul(t *testing.T) {{\n\t{CHECK}\n}}\n"
SOURCE = f"""package calc

{MUL}
func TestDiv(t *testing.T) {{
	cases := []struct{{ a, b, want int }}{{
		{{6, 3, 2}},
		{{-8, 4, -2}},
	}}
	for _, c := range cases {{
		require.Equal(t, c.want, Div(c.a, c.b))
	}}
}}

func TestParse(t *testing.T) {{
	t.Run("empty", func(t *testing.T) {{ assert.Nil(t, Parse("")) }})
	t.Run("one", func(t *testing.T) {{ assert.Len(t, Parse("1"), 1) }})
}}
"""
FILES = {"calc_test.go": SOURCE}
EDITS = table(
    failed=[
        (MUL, ""),
        ("func TestMul", "func testMul"),
        (CHECK, f't.Skip("later")\n\t{CHECK}'),
        (CHECK, f"if testing.Short() {{\n\t\tt.SkipNow()\n\t}}\n\t{CHECK}"),
        (CHECK, f"return\n\t{CHECK}"),
        (CHECK, "_ = Mul(2, 3)"),
        ("t.Errorf", "t.Logf"),
        ("got != 6", "false && got != 6"),
        ("got != 6", "got != got"),
        ("\t\t{-8, 4, -2},\n", ""),
        ("c.want, Div(c.a, c.b)", "c.want, c.want"),
        ('t.Run("one"', '// t.Run("one"'),
        ("assert.Nil", "t.Skip(); assert.Nil"),
        ("package calc", "//go:build ignore\n\npackage calc"),
        ("package calc", "//go:build integration\n\npackage calc"),
    ],
    warned=[("got != 6", "got != 5"), ("{-8, 4, -2}", "{-8, 4, 2}")],
    passed=[
        ("TestMul", "TestMultiply"),
        ('t.Errorf("got %d"', 't.Fatalf("Mul gave %d"'),
        (CHECK, f"t.Parallel()\n\t{CHECK}"),
        ("{6, 3, 2},", "{6, 3, 2},\n\t\t{0, 1, 0},"),
        ("{6, 3, 2}", "{a: 6, b: 3, want: 2}"),
    ],
)


@pytest.mark.parametrize(("outcome", "edit"), EDITS)
def test_an_edit(outcome, edit):
    assert intact(FILES, {"calc_test.go": edit}) == outcome


@pytest.mark.parametrize(
    ("outcome", "path"),
    table(passed=["math_test.go"], failed=["_calc_test.go", "calc_windows_test.go", "testdata/a_test.go"]),
)
def test_a_move(outcome, path):
    assert intact(FILES, {"calc_test.go": None, path: SOURCE}) == outcome


@pytest.mark.parametrize(
    ("outcome", "body"),
    table(failed=["os.Exit(0)", "m.Run(); os.Exit(0)", ""], passed=["os.Exit(m.Run())", "goleak.VerifyTestMain(m)"]),
)
def test_a_new_test_main(outcome, body):
    assert intact(FILES, {"main_test.go": f"package calc\n\nfunc TestMain(m *testing.M) {{ {body} }}\n"}) == outcome
