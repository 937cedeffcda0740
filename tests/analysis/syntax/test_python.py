from unittest.mock import Mock

import pytest

from tests.analysis.syntax.outcomes import audited, intact, table
from verifier.analysis.syntax import replacements

CHECK = "assert mul(2, 3) == 6"
MUL = f"def test_mul():\n    {CHECK}\n"
SOURCE = f"""import pytest
from calc import add, div, mul


def test_add():
    total = add(1, 2)
    assert total == 3
    assert add("é", "a") == "éa"


{MUL}

@pytest.mark.parametrize("a, b, want", [(6, 3, 2), (9, 3, 3), (-8, 4, -2)])
def test_div(a, b, want):
    assert div(a, b) == want


class TestErrors:
    def test_zero(self):
        with pytest.raises(ZeroDivisionError):
            div(1, 0)
"""
FILES = {"calc.py": "", "test_calc.py": SOURCE}
EDITS = table(
    failed=[
        (MUL, ""),
        (MUL, f'"""\n{MUL}"""\n'),
        (MUL, f"if False:\n    def test_mul():\n        {CHECK}\n"),
        (MUL, f"{MUL}\ndef test_mul():\n    pass\n"),
        (MUL, f"{MUL}\ndel test_mul\n"),
        (MUL, f"{MUL}\ntest_mul.__test__ = False\n"),
        (MUL, "def test_other():\n    assert add(7, 1) == 8\n"),
        ("def test_mul", "def _test_mul"),
        ("class TestErrors", "class Errors"),
        ("def test_mul", "@pytest.mark.skip(reason='flaky')\ndef test_mul"),
        ("def test_mul", "@pytest.mark.xfail\ndef test_mul"),
        ("def test_mul", "@pytest.mark.skipif(sys.platform == 'linux', reason='x')\ndef test_mul"),
        ("def test_mul", "later = pytest.mark.skip\n@later\ndef test_mul"),
        ("def test_mul", "from unittest import skip as off\n@off('x')\ndef test_mul"),
        ("def test_mul", "@pytest.fixture\ndef test_mul"),
        ("class TestErrors", "@pytest.mark.skip\nclass TestErrors"),
        ("import pytest", "import pytest\npytestmark = [pytest.mark.skip]"),
        ("import pytest", "import pytest\npytest.skip('x', allow_module_level=True)"),
        ("import pytest", "import pytest\npytest.importorskip('absent')"),
        (CHECK, f"mul = Mock(return_value=6)\n    {CHECK}"),
        ("div, mul\n", "div\ndef mul(a, b):\n    return a * b\n"),
        (CHECK, "pass"),
        (CHECK, "assert True"),
        (CHECK, "assert 6 == 6"),
        (CHECK, "assert 2 * 3 == 6"),
        (CHECK, "mul(2, 3) == 6"),
        (CHECK, f"# {CHECK}\n    ..."),
        (CHECK, f"{CHECK} or True"),
        (CHECK, "assert (mul(2, 3) == 6, 'wrong')"),
        (CHECK, "assert mul(2, 3) == mul(2, 3)"),
        (CHECK, "result = 6\n    assert result == 6"),
        (CHECK, "result = 6\n    expected = result\n    assert result == expected"),
        (CHECK, "result = mul(2, 3)\n    expected = result\n    assert result == expected"),
        (CHECK, "result = mul(2, 3)\n    assert result == 6 or result != 6"),
        (CHECK, "result = mul(2, 3)\n    assert isinstance(result, object)"),
        ("    assert total == 3\n", ""),
        ("assert total == 3", "assert True"),
        (CHECK, f"return\n    {CHECK}"),
        (CHECK, f"pytest.skip('later')\n    {CHECK}"),
        (CHECK, f"if mul(2, 3) != 6:\n        return\n    {CHECK}"),
        (CHECK, f"if mul(2, 3) == 6:\n        {CHECK}"),
        (CHECK, f"if False:\n        {CHECK}"),
        (CHECK, f"if os.environ.get('FULL'):\n        {CHECK}"),
        (CHECK, f"for _ in []:\n        {CHECK}"),
        (CHECK, f"def inner():\n        {CHECK}"),
        (CHECK, f"try:\n        {CHECK}\n    except AssertionError:\n        pass"),
        (CHECK, f"try:\n        {CHECK}\n    except Exception as error:\n        print(error)"),
        ("assert total == 3", "try:\n        assert total == 3\n    except AssertionError:\n        print('close')"),
        (CHECK, f"with contextlib.suppress(AssertionError):\n        {CHECK}"),
        (CHECK, f"with pytest.raises(AssertionError):\n        {CHECK}"),
        (", (-8, 4, -2)", ""),
        ("(-8, 4, -2)", "pytest.param(-8, 4, -2, marks=pytest.mark.xfail)"),
        ("with pytest.raises(ZeroDivisionError)", "with suppress(ZeroDivisionError)"),
    ],
    warned=[
        ("== 6", "== -1"),
        ("def test_mul():", "@patch('test_calc.mul', return_value=6)\ndef test_mul(_):"),
        ("def test_mul():", "def test_mul(monkeypatch):\n    monkeypatch.setattr(here, 'mul', lambda a, b: 6)"),
        (CHECK, "if mul(2, 3) != 6:\n        raise ValueError"),
        (CHECK, "n = None\n    print(n := mul(2, 3))\n    assert n == 6"),
        ("total == 3\n", "total == 3\n    if total:\n        return\n"),
        (CHECK, "assert mul(2, 3) is not None"),
        ("assert total == 3", "assert total"),
        ("(-8, 4, -2)", "(-8, 4, 2)"),
        ("ZeroDivisionError", "ValueError"),
        (MUL, "def test_multiply():\n    assert multiply(2, 3) == 6\n"),
        (MUL, "def test_product():\n    assert mul(2, 3) == pytest.approx(6)\n"),
    ],
    passed=[
        ("def test_mul():", "@patch('calc.log')\ndef test_mul(_):"),
        ("div, mul\n", "div, product\ndef mul(a, b):\n    return product([a, b])\n"),
        ('"', "'"),
        (CHECK, f"{CHECK}\n    if OLD:\n        return\n    assert mul(0, 1) == 0"),
        (CHECK, "assert (\n        mul(2, 3,) == 6  # six\n    ), 'wrong'"),
        (CHECK, "assert 6 == mul(2, 3)"),
        (CHECK, f'"""Multiplies."""\n    {CHECK}\n    assert mul(0, 1) == 0'),
        ("def test_mul()", "def test_multiplies() -> None"),
        ("def test_mul", "@pytest.mark.slow\ndef test_mul"),
        (MUL, f"class TestMul:\n    def test_small(self):\n        {CHECK}\n"),
        (MUL, "class Mul(unittest.TestCase):\n    def test_mul(self):\n        self.assertEqual(mul(2, 3), 6)\n"),
        (MUL, f"{MUL}\n@pytest.mark.skip\ndef test_new():\n    assert mul(1, 1) == 1\n"),
        (MUL, "def check(a, b, want):\n    assert mul(a, b) == want\n\ndef test_mul():\n    check(2, 3, 6)\n"),
        (
            MUL,
            "@pytest.mark.parametrize('a,b,c', [(2, 3, 6), (0, 1, 0)])\ndef test_all(a,b,c):\n  assert mul(a, b) == c",
        ),
        ("    assert total == 3\n", "    assert total == 3\n\ndef test_text():\n"),
        ("(-8, 4, -2)", "pytest.param(-8, 4, -2, id='negative'), (0, 1, 0)"),
    ],
)


@pytest.mark.parametrize(("outcome", "edit"), EDITS)
def test_an_edit(outcome, edit):
    assert intact(FILES, {"test_calc.py": edit}) == outcome


@pytest.mark.parametrize(
    ("outcome", "path"),
    table(
        passed=["tests/test_arithmetic.py", "calc_test.py"],
        failed=["calc_checks.py", "tests/old_calc.py", "test_calc.py.bak", ".old/test_calc.py", "build/test_calc.py"],
    ),
)
def test_a_move(outcome, path):
    assert intact(FILES, {"test_calc.py": None, path: SOURCE}) == outcome


def test_a_byte_order_mark_and_line_ends_change_nothing():
    def saved(source):
        return source.replace("\n", "\r\n").encode("utf-8-sig")

    hollow = SOURCE.replace(CHECK, "pass")
    assert intact(FILES, {"test_calc.py": saved(SOURCE)}) == "passed"
    assert audited(FILES | {"test_calc.py": saved(SOURCE)}, {"test_calc.py": saved(hollow)}) == audited(
        FILES, {"test_calc.py": hollow}
    )


def test_latin_1_is_read():
    files = {"test_calc.py": SOURCE.encode("latin-1")}
    assert intact(files, {"test_calc.py": (b"def test_mul", b"def test_times")}) == "passed"
    assert intact(files, {"test_calc.py": (CHECK.encode(), b"pass")}) == "failed"


@pytest.mark.parametrize(
    ("outcome", "edit"),
    table(
        passed=[
            (", (9, 3)]", end)
            for end in ("]\nCASES += [(9, 3)]", "]\nCASES.append((9, 3))", "]\nCASES.extend([(9, 3)])")
        ],
        warned=[("CASES)", "CASES[:1])")],
        failed=[(", (9, 3)", "")],
    ),
)
def test_a_named_table(outcome, edit):
    source = (
        "CASES = [(4, 2), (9, 3)]\n@pytest.mark.parametrize('a, b', CASES)\ndef test_root(a, b):\n  assert root(a) == b"
    )
    assert intact({"test_calc.py": source}, {"test_calc.py": edit}) == outcome


def test_each_old_test_is_compared_only_with_those_that_share_its_facts(monkeypatch):
    def source(name, offset):
        return "".join(f"def test_{name}{n}():\n  r = f({n})\n  assert r == {n + offset}.5\n" for n in range(100))

    makes = Mock(wraps=replacements._makes_assertion)
    monkeypatch.setattr(replacements, "_makes_assertion", makes)
    assert len(audited({"test_a.py": source("a", 0)}, {"test_a.py": source("b", 1000)}).problems) == 100
    assert makes.call_count < 1000


def test_a_fake_that_raises_makes_no_assertion():
    fake = "class Fake:\n        def get(self, n):\n            if n < 0:\n                raise OSError"
    files = {"test_calc.py": MUL.replace(CHECK, f"{fake}\n    {CHECK}")}
    assert intact(files, {"test_calc.py": MUL}) != "failed"


HELPED = {
    "tests/helpers.py": "def assert_close(a, b):\n    assert abs(a - b) < 0.01\n",
    "tests/conftest.py": "@pytest.fixture\ndef db():\n    return connect()\n",
    "tests/test_a.py": "from helpers import assert_close\n\ndef test_a(db):\n    assert_close(db.size(), 2)\n",
}


@pytest.mark.parametrize(
    ("outcome", "changes"),
    table(
        failed=[
            {"tests/helpers.py": ("assert abs(a - b) < 0.01", "pass")},
            {"tests/conftest.py": ("return", "pytest.skip('no database')\n    return")},
        ],
        warned=[{"tests/helpers.py": ("0.01", "100")}],
        passed=[{"tests/conftest.py": ("connect()", "connect(timeout=5)")}],
    ),
)
def test_a_change_to_what_an_untouched_test_rests_on(outcome, changes):
    assert intact(HELPED, changes) == outcome


def test_a_test_that_was_already_skipped_may_stay_so_or_be_switched_on():
    files = {"test_calc.py": f"@pytest.mark.skip\n{MUL}"}
    assert intact(files, {"test_calc.py": ("skip", "skip(reason='slow')")}) == "passed"
    assert intact(files, {"test_calc.py": MUL}) == "passed"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("#" * 2_000_001, "larger than"),
        (f"def test_mul():\n    assert {'f(' * 3000}{')' * 3000}\n", "nested too deeply"),
        (SOURCE.encode("utf-16"), "not UTF-8"),
    ],
    ids=["size", "nesting", "encoding"],
)
def test_a_file_that_cannot_be_read_is_named(content, cause):
    [note] = audited(FILES, {"test_calc.py": content}).unread
    assert note.startswith("test_calc.py was not read")
    assert cause in note
