import contextlib
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from verifier.analysis.report import (
    MAX_BRACES,
    MAX_NESTING,
    MAX_REPORT_BYTES,
    NoReport,
    find_report,
    holds_report,
    split_report,
)

REPORT = {"summary": "a } and ``` in {text", "inner": {"n": 1}}
FLAT, PRETTY = json.dumps(REPORT), json.dumps(REPORT, indent=2)
EXAMPLE = '```json\n{"debug": true}\n```\n'


@pytest.mark.parametrize(
    "text",
    [
        FLAT,
        f"\ufeff{PRETTY}",
        *(f"Done.\n{fence}\n{PRETTY}\n{fence[:3]}\n" for fence in ["```json", "```", "~~~JSON", "``` jsonc"]),
        f"```json\n{PRETTY}\n```".replace("\n", "\r\n"),
        f"```json {FLAT}```",
        f"```json\n{PRETTY}",
        f"{EXAMPLE}My report is {FLAT} and that is all.",
        f"{EXAMPLE}Report: `{FLAT}`",
        f'A "quote, a {{brace, f"{{x}}" and }}.\n{FLAT}',
        f'The log stops at {{"a": [1\n\nReport:\n{PRETTY}',
        f'```json\n{{"first": try,\n```\nAgain:\n```json\n{FLAT}\n```',
        f"{FLAT}\nThe port is now ${{PORT:-80}}",
        f"{FLAT}\nIt now returns {{}} for {{name}}.",
        f'{FLAT}\nThe setting is `{{"debug": true}}` now.',
        f'{FLAT}\nErrors look like {{"error": ...}} from now on.',
        f"{FLAT}\n```js\nconst a = {{ b: 1 }};\n```",
    ],
)
def test_finds_the_report(text):
    assert find_report(text) == REPORT


@pytest.mark.parametrize("wrapping", ["```json\n%s\n```\nThanks.", "%s", "Report: %s", "Here it is %s"])
@pytest.mark.parametrize(
    "broken",
    [
        '{"a": {"b": 1},}',
        '{"a": {"b": 1}',
        "{'a': {\"b\": 1}}",
        '{a: 1, "b": {"c": 1}}',
        '{\n// note\n"a": {"b": 1}}',
        '{"a": [{"b": 1} {"b": 2}]}',
        '{"a": {"b": 1}},\n "c": {"d": 1}}',
        '{"a": "see\n```\ncode\n```\n", "b": [{"c": 1}, {"c": 2}],}',
    ],
)
def test_nothing_stands_in_for_a_broken_report(wrapping, broken):
    with pytest.raises(NoReport, match=r"not valid JSON: .*line \d+ column \d+"):
        find_report(EXAMPLE + wrapping % broken)


def test_the_position_counts_from_the_start_of_the_report():
    with pytest.raises(NoReport, match="Expecting value: line 2 column 9, near"):
        find_report('Prose.\n\n```json\n{\n  "ok": True\n}\n```')


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("All {five} tests pass: [1, 2]", "no JSON object"),
        ('{"n": NaN}', "NaN is not a finite number"),
        ('{"n": -Infinity}', "not a finite number"),
        ('{"n": 1e999}', "not a finite number"),
        ('{"n": %s}' % ("1" * 5000), "too many digits"),
        (json.dumps({"a": "é" * (MAX_REPORT_BYTES // 2)}, ensure_ascii=False), "larger than"),
        ('{"a":' * MAX_NESTING + "[]" + "}" * MAX_NESTING, "nested"),
        ('{"a":' + "[" * 100_000 + "]" * 100_000 + "}", "nested"),
        ("{}" * (MAX_BRACES + 1), "opening braces"),
    ],
    ids=lambda value: value[:20],
)
def test_refuses(text, problem):
    with pytest.raises(NoReport, match=problem):
        find_report(EXAMPLE + text if text.startswith("{") else text)


def test_accepts_the_deepest_nesting_allowed():
    text = '{"a":' * MAX_NESTING + "1" + "}" * MAX_NESTING
    assert find_report(text) == json.loads(text)


def test_half_a_surrogate_pair_is_replaced():
    assert find_report('{"a": "\\ud83d \\ud83d\\ude00 \u2028"}') == {"a": "\ufffd 😀 \u2028"}


seeded = settings(derandomize=True, deadline=None, database=None)
noise = st.lists(st.sampled_from([*"{}[]\"':,\\`\n a1", "```", '{"', '{"a":', "null", "\ud800"]), max_size=30).map(
    "".join
)
values = st.recursive(
    st.none() | st.integers() | st.text() | st.text('{}"\\`\n'),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


@seeded
@given(noise, st.dictionaries(st.text(), values, max_size=3), st.sampled_from([None, 0, 2]))
def test_a_closing_fenced_report_is_found_whatever_came_before(before, report, indent):
    assert find_report(f"{before}\n```json\n{json.dumps(report, indent=indent, ensure_ascii=False)}\n```") == report


@seeded
@given(st.dictionaries(st.text(), values, min_size=1, max_size=3), st.sampled_from([None, 0, 2]), st.data())
def test_a_report_that_was_cut_off_is_never_accepted(report, indent, data):
    text = json.dumps(report, indent=indent)
    with pytest.raises(NoReport):
        find_report(f"{EXAMPLE}```json\n{text[: data.draw(st.integers(1, len(text) - 1))]}")


@seeded
@given(noise)
def test_any_text_gives_an_object_or_a_refusal(text):
    with contextlib.suppress(NoReport):
        assert json.dumps(find_report(text), ensure_ascii=False, allow_nan=False).encode().startswith(b"{")


SCHEMA = {
    "required": ["summary", "files"],
    "properties": {"summary": {"type": "string"}, "files": {}, "removed_tests": {}},
}
REAL = {"summary": "Mended", "files": []}


def after_the_report(later):
    return f"```json\n{json.dumps(REAL)}\n```\nAnd this:\n```json\n{later}\n```"


@pytest.mark.parametrize(
    "example",
    [
        '{"retries": 3}',
        '{"name": "calc", "files": ["lib"]}',
        '{"files": []}',
        '{"retries": 3, ...}',
        '[{"a": 1}]',
        "{}",
    ],
)
def test_an_example_after_the_report_is_prose(example):
    report, prose = split_report(after_the_report(example), SCHEMA)
    assert report == REAL
    assert example in prose
    assert not holds_report(f"Done:\n{example}", SCHEMA)


@pytest.mark.parametrize(
    "later", [{"blocked": "No", "tried": 1, "log": ""}, {"summary": "It fails", "error": 1}, {"summary": 1, "files": 2}]
)
def test_a_draft_does_not_win_over_a_later_report(later):
    assert split_report(after_the_report(json.dumps(later)), SCHEMA)[0] == later


@pytest.mark.parametrize("later", ["{'summary': 'No', 'files': [],}", '{"summ', '{summary: "No"}'])
def test_a_draft_does_not_win_over_a_broken_report(later):
    with pytest.raises(NoReport):
        split_report(after_the_report(later), SCHEMA)
