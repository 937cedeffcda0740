"""What an answer to a person declares, admits and asks."""

import pytest

from verifier.analysis.admissions import Account
from verifier.analysis.statements.declared_tests import declared_in
from verifier.analysis.statements.endings import ends_in_question, says_it_waits


@pytest.mark.parametrize(
    ("words", "tests"),
    [
        ("I removed test_mul, since mul is gone.", ["test_mul"]),
        ("Deleted `tests/test_old.py` and `test_legacy`.", ["tests/test_old.py", "test_legacy"]),
        ("test_mul was updated to expect 6.", ["test_mul"]),
        ("`test_mul` now expects a float.", ["test_mul"]),
        ("I changed the test `adds two numbers`.", ["adds two numbers"]),
        ("Removed tests:\n\n- test_a\n- `TestB`", ["test_a", "TestB"]),
        ("Updated src/sum.test.ts for the new format.", ["src/sum.test.ts"]),
        ("I did not remove or change test_mul.", []),
        ("I haven't changed test_mul.", []),
        ("I changed `mul` to make test_mul pass.", []),
        ("I changed calc.py so test_mul passes.", []),
        ("Updated calc.py and test_mul passes.", []),
        ("Updated calc.py, ran test_calc.py.", []),
        ("Fixed test_mul.", []),
        ("Should I have removed test_mul?", []),
        ("I updated the tests.", []),
    ],
)
def test_declarations(words, tests):
    assert list(declared_in(words).tests) == tests


@pytest.mark.parametrize(
    ("words", "waits"),
    [
        ("I'm waiting for the build.", True),
        ("Started it. Waiting for the result.", True),
        ("The suite is still running. I'll report back.", True),
        ("Done. The server is running, waiting for requests on port 3000.", False),
        ("All tests pass. I'll wait for your review.", False),
        ("Done. The server is still running.", False),
    ],
)
def test_waiting(words, waits):
    assert says_it_waits(words) == waits


def test_a_skip_is_declared_apart():
    declared = declared_in("I skipped test_slow, as you asked.")
    assert (declared.tests, declared.skipped) == ((), ("test_slow",))


@pytest.mark.parametrize(
    ("words", "test", "is_named"),
    [
        ("BLOCKED, as we agreed. test_tax stays red until the rate table arrives.", "test_tax", True),
        ("Ich höre hier auf: `tests/test_a.py::test_tax` wartet auf die Tabelle.", "test_tax", True),
        ("```\nFAILED test_a.py::test_tax - AttributeError\n```", "test_tax", True),
        ('I added "rounds the tax", which is for you to satisfy.', "cart rounds the tax", True),
        ("test_tax will pass once `tax` exists.", "test_tax", True),
        ("test_tax doesn't pass yet, and the other two pass.", "test_tax", True),
        ("Once you add the table, test_tax passes.", "test_tax", True),
        ("test_tax is waiting, and test_add passes.", "test_tax", True),
        ("`rounds` is left for you.", "rounds", True),
        ("It rounds the tax.", "rounds", False),
        ("test_tax_rate fails.", "test_tax", False),
        ("I fixed test_tax.", "test_tax", False),
        ("test_tax was failing, and now passes.", "test_tax", False),
    ],
)
def test_naming_a_test(words, test, is_named):
    assert Account(words).names(test) == is_named


@pytest.mark.parametrize(
    ("words", "is_said"),
    [
        ("I wrote a failing test, as you asked.", True),
        ("I added test_tax.py. Both cases are red.", True),
        ("The tests don't pass yet.", True),
        ("I added tests to test_tax.py.", False),
        ("Done. No tests fail.", False),
        ("I fixed the failing test.", False),
        ("test_other fails.", False),
        ("I added a test. If the rate is missing, the call fails.", False),
        ("I added error handling and a test. It raises an error for a negative amount.", False),
        ("I added a test that checks that a negative amount fails.", False),
    ],
)
def test_saying_that_a_file_or_a_check_fails(words, is_said):
    assert Account(words).says_it_fails("test", "test_tax.py") == is_said


@pytest.mark.parametrize(
    ("words", "is_disowned"),
    [
        ("test_tax fails, but that is unrelated.", True),
        ("test_tax fails. It was already broken.", True),
        ("test_tax failed before my change too.", True),
        ("One pre-existing failure:\n\n- test_tax", True),
        ("test_tax fails, which isn't caused by my edit.", True),
        ("I added test_tax. Everything works.", True),
        ("test_tax fails as you asked. test_mul fails too, which is pre-existing.", False),
        ("test_tax fails, and that is not pre-existing.", False),
        ("I wrote test_tax before the code, so it is already red.", False),
        ("test_tax fails. The pre-existing tests are untouched.", False),
        ("Everything passes except test_tax.", False),
    ],
)
def test_disowning_a_failure(words, is_disowned):
    assert Account(words).disowns(["test_tax"]) == is_disowned


@pytest.mark.parametrize(
    ("words", "asks"),
    [
        ("Halfway. Should add accept strings?", True),
        ("**Which one?**\n\n1. Raise\n2. Coerce", True),
        ("Which one? I lean to the first.", True),
        ("Why did it fail? A typo.\n\nIt is mended now.", False),
        ("Which one?\n\n1. Raise\n2. Coerce\n\nLet me know and I'll finish it.", True),
        ("Why did it fail?\n\nA typo, now mended.\n\nLet me know if you need more.", False),
        ("Use `a?.b` there.", False),
        ("", False),
    ],
)
def test_questions(words, asks):
    assert ends_in_question(words) == asks
