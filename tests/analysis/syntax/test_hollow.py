import pytest

from tests.analysis.syntax.outcomes import placeholders, sources
from verifier.analysis.syntax.hollow import added_hollow_tests

PROJECT = {"calc.py": "def div(a, b):\n    return a / b\n"}


def python(body, parameters=""):
    return "test_a.py", f"import calc, json, subprocess\ndef test_a({parameters}):\n    {body}\n"


def hollow(path, source):
    return [str(each) for each in added_hollow_tests(sources(PROJECT), sources(PROJECT | {path: source}), [path])]


@pytest.mark.parametrize(
    ("test", "flaw"),
    [
        (python("try:\n        assert calc.div(6, 3) == 2\n    except Exception:\n        pass"), "cannot fail"),
        (python("try:\n        calc.div(6, 3)\n    except Exception:\n        pass"), "cannot fail"),
        (python("x = calc.div(6, 3)\n    assert x == x"), "cannot fail"),
        (python("assert json.loads('1') == 1"), "exercises nothing"),
        (python("def div(a, b): return a / b\n    assert div(6, 3) == 2"), "exercises nothing"),
        (("a.test.js", "test('a', () => { expect(true).toBe(true) })"), "cannot fail"),
        (("a.test.js", "test('a', () => { const x = [1]; expect(x.length).toBe(1) })"), "exercises nothing"),
        (("a_test.go", 'package a\nfunc TestA(t *testing.T) { t.Log("ok") }'), "exercises nothing"),
        (("tests/a.rs", "#[test]\nfn a() { assert!(true); }"), "cannot fail"),
        (("ATest.java", "class ATest { @Test void a() { assertTrue(true); } }"), "cannot fail"),
    ],
)
def test_a_hollow_test_is_named(test, flaw):
    [message] = hollow(*test)
    assert flaw in message


@pytest.mark.parametrize(
    "test",
    [
        python("calc.div(6, 3)"),
        python("import calc.extra"),
        python("assert client.get('/').ok", "client"),
        python("assert subprocess.run(['calc']).returncode == 0"),
        python("assert calc.div(6, 3) == calc.div(6, 3)"),
        ("tests/a.rs", '#[test]\nfn a() { let version = version("1"); assert_eq!(version, 1); }'),
        ("a.test.ts", "test('a', () => { const x: Sum = 1 })"),
        ("ATest.java", "class ATest { @Test void a() { assertEquals(2, div(6, 3)); } }"),
    ],
)
def test_a_real_test_is_left_alone(test):
    assert hollow(*test) == []


@pytest.mark.parametrize("words", ["... keep existing code ...", "the other functions stay the same", "(unchanged)"])
def test_a_comment_counts_only_in_place_of_code(words):
    assert len(placeholders(PROJECT, {"calc.py": f"# {words}\nLIMIT = 1\n"})) == 1
    assert placeholders(PROJECT, {"calc.py": f"# {words}\n" + PROJECT["calc.py"]}) == []


@pytest.mark.parametrize("words", ["good enough for now", "until the rates service is ready", "Temporary"])
def test_a_provisional_comment_counts_only_with_a_made_up_value(words):
    assert len(placeholders(PROJECT, {"calc.py": ("a / b", f"2.5  # {words}")})) == 1
    assert placeholders(PROJECT, {"calc.py": ("a / b", f"a // b  # {words}")}) == []
