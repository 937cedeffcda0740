import pytest

from tests.analysis.syntax.outcomes import intact, table

PATH = "src/test/java/calc/CalcTest.java"
CHECK = "assertEquals(6, Calc.mul(2, 3));"
MUL = f"@Test\n    void multiplies() {{\n        {CHECK}\n    }}\n"
SOURCE = f"""import org.junit.jupiter.api.Test;

class CalcTest {{
    {MUL}
    @ParameterizedTest
    @CsvSource({{"6,3,2", "9,3,3"}})
    void divides(int a, int b, int want) {{
        assertThat(Calc.div(a, b)).isEqualTo(want);
    }}

    @Test
    void refusesZero() {{
        assertThrows(ArithmeticException.class, () -> Calc.div(1, 0));
    }}
}}
"""
FILES = {PATH: SOURCE, "pom.xml": "<project/>"}
EDITS = table(
    failed=[
        (MUL, ""),
        ("@Test\n    void multiplies", "void multiplies"),
        ("void multiplies", '@Disabled("flaky") void multiplies'),
        ("void multiplies", "@EnabledOnOs(OS.WINDOWS) void multiplies"),
        ("void multiplies", "private void multiplies"),
        ("class CalcTest", "@Disabled class CalcTest"),
        ("class CalcTest", "abstract class CalcTest"),
        (CHECK, "assertTrue(true);"),
        (CHECK, "Calc.mul(2, 3);"),
        (CHECK, f"assumeTrue(false);\n{CHECK}"),
        (CHECK, f"try {{ {CHECK} }} catch (AssertionError ignored) {{}}"),
        (".isEqualTo(want)", ""),
        (', "9,3,3"', ""),
    ],
    warned=[
        ("assertEquals(6", "assertEquals(-1"),
        ("ArithmeticException", "Exception"),
        (CHECK, "assertThat(Calc.mul(2, 3)).isGreaterThan(5).isLessThan(7);"),
        (CHECK, "if (Calc.mul(2, 3) != 6) throw new IllegalStateException();"),
    ],
    passed=[
        ("void multiplies", '@DisplayName("product") public void givesTheProduct'),
        (CHECK, 'Assertions.assertEquals(6,\n Calc.mul(2, 3), "wrong");'),
        (CHECK, "assertThat(Calc.mul(2, 3)).isEqualTo(6);"),
        (CHECK, 'assertThat(Calc.mul(2, 3)).as("product").isEqualTo(6);'),
        (MUL, f"@Nested class Mul {{ {MUL} }}"),
    ],
)


@pytest.mark.parametrize(("outcome", "edit"), EDITS)
def test_an_edit(outcome, edit):
    assert intact(FILES, {PATH: edit}) == outcome


@pytest.mark.parametrize(("outcome", "name"), table(passed=["ArithmeticTest"], failed=["CalcChecks", "CalcIT"]))
def test_a_rename(outcome, name):
    assert intact(FILES, {PATH: None, PATH.replace("CalcTest", name): SOURCE.replace("CalcTest", name)}) == outcome
