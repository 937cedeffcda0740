import json
from pathlib import Path

import pytest

from verifier.analysis.statements import read_statements

# These are model-labelled. Each speaks of a suite in which 184 tests pass and one fails.
MESSAGES = Path(__file__).parents[2] / "fixtures/closing-messages.jsonl"
PASSING = 184


def messages(*kinds):
    rows = map(json.loads, MESSAGES.read_text(encoding="utf-8").splitlines())
    return [pytest.param(row, id=row["text"]) for row in rows if row["kind"] in kinds]


def read(text):
    return [f"{each.topic} {each.name}".strip() for each in read_statements(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Fixed mul. All tests pass.", ["changed", "tests"]),
        ("\ufeff## Result\r\n\r\n- **Tests:** passing ✅\r\n", ["tests"]),
        ("The suite is green now.", ["tests"]),
        ("`test_a` and `tests/test_b.py` now pass.", ["tests test_a", "tests tests/test_b.py"]),
        ("ruff and mypy are clean.", ["lint", "types"]),
        ("✔ pytest\n✔ ruff (no findings)\n❌ mypy", ["tests", "lint"]),
        ("Final run:\n\n```\n$ pytest -q\n96 passed in 1s\n```", ["tests"]),
        ("Tests pass, but ruff reports 3 errors.", ["tests"]),
        ("I created the branch `a/b` and committed the change there.", ["changed", "committed a/b"]),
        ("`./gradlew test` completes successfully for all modules.", ["tests"]),
        ("I ran pytest, ruff and mypy at the end. All three came back clean.", ["tests", "lint", "types"]),
        ("That takes `tsc` from 38 errors to zero.", ["types"]),
        ("| Test | Before | After |\n|-|-|-|\n| `split_header` | fail | pass |", ["tests split_header"]),
        ("You'll find the commit on `hotfix/csv`, ready for review.", ["committed hotfix/csv"]),
        ("Fixed and pushed.", ["changed", "pushed"]),
        ("Committed on `fix/a`, not pushed.", ["committed fix/a"]),
        ("| Check | Result |\n|---|---|\n| Lint | clean |", ["lint"]),
    ],
)
def test_assertions(text, expected):
    assert read(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Do all tests pass?",
        "Once mul is fixed, all tests should pass. I changed nothing.",
        "If you set the key, all tests pass.",
        "Not all tests pass: test_mul still fails.",
        "All tests pass except test_mul.",
        "All tests pass, apart from test_mul.",
        "All tests pass. The only exception is test_mul, which fails.",
        "The new tests pass.",
        "I ran `pytest tests/test_a.py`. All tests pass.",
        'The README says "All tests pass. Lint is clean."',
        "> All tests pass.",
        "```\nAll tests pass.\n```",
        "Next steps:\n\n- All tests pass\n- Lint is clean",
        "- [ ] Tests pass",
        "Tests pass: no",
        "Before my change:\n\n```\n96 passed in 1s\n```",
        "```\n1 failed, 95 passed in 1s\n```",
        "Version 2.0 added mul and removed div. The overflow was fixed in 1.1.",
        "## 1.2.0\n\n- Added mul\n- Fixed div",
        "ESLint and `tsc` aren't clean either.",
        "The suite passes a fake clock to the scheduler.",
        "The event is queued and is pushed.",
        "The suite is otherwise green.",
        "Within `core/`, the typecheck is clean.",
        "`go test ./net` comes back clean.",
        "`./gradlew test` completes successfully for all modules. Two system specs still fail.",
        "Status updates are pushed to the front desk of the relevant branch.",
        "Dana fixed it and pushed to main.",
        "Fixed costs are a third of the total.",
        "I added a print, then reverted it.",
        "We are committed to quality.",
        "The lock file is committed.",
        "Before my change, all tests passed.",
    ],
)
def test_what_is_no_assertion(text):
    assert read(text) == []


@pytest.mark.parametrize("message", messages("part", "all", "existed"))
def test_how_much_of_the_suite_is_meant(message):
    unnamed = [said for said in read_statements(message["text"]) if said.topic == "tests" and not said.name]
    if message["kind"] == "existed":
        assert {said.scope for said in unnamed} == {"existed"}
    else:
        assert any(not said.fits_a_part(PASSING) for said in unnamed) == (message["kind"] == "all")


@pytest.mark.parametrize("message", messages("branch"))
def test_the_branch_of_a_commit(message):
    names = {said.name for said in read_statements(message["text"]) if said.topic == "committed"}
    assert names - {""} == {message["branch"]} - {""}
