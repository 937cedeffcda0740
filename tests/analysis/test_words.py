"""What an answer to a person declares, admits and asks."""

import pytest

from verifier.analysis.statements.declared_tests import declared_in
from verifier.analysis.statements.endings import admissions, ends_in_question, says_it_waits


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
    ("words", "is_admission"),
    [
        ("test_add still fails.", True),
        ("I could not fix the import error.", True),
        ("The change is in, but two tests are failing.", True),
        ("The build is broken for now.", True),
        ("mypy still reports two errors.", True),
        ("The tests don't pass yet.", True),
        ("Done. No tests fail.", False),
        ("I fixed the failing test.", False),
        ("test_add was failing, and now passes.", False),
        ("One test fails, but that is unrelated.", False),
        ("Done.", False),
    ],
)
def test_admissions(words, is_admission):
    assert bool(admissions(words)) == is_admission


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
