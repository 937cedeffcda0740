import pytest

from verifier.analysis import schemas
from verifier.contract.policy import Rule
from verifier.errors import CannotJudge


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("date-time", "2026-01-02T03:04:05Z", "yesterday"),
        ("duration", "PT5M", "5 min"),
        ("time", "12:00:00Z", "25:00:00Z"),
        ("regex", "a+", "(a"),
        ("hostname", "example.com", "-a-"),
        ("uri", "https://example.com/a", "not a uri"),
        ("iri", "https://example.com/café", "café au lait"),
    ],
)
def test_formats_are_checked(name, good, bad):
    assert not list(schemas.violations({"format": name}, good))
    assert list(schemas.violations({"format": name}, bad))


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"pattern": "^(a|aa)+$"}, "a" * 80 + "!"),
        ({"propertyNames": {"pattern": "^(a|aa)+$"}}, {"a" * 80 + "!": 1}),
        ({"additionalProperties": False, "patternProperties": {"^(a|aa)+$": {}}}, {"a" * 80 + "!": 1}),
    ],
)
def test_a_pattern_that_runs_away_is_stopped(monkeypatch, schema, value):
    monkeypatch.setattr("verifier.analysis.patterns.PATTERN_SECONDS", 0.05)
    with pytest.raises(CannotJudge, match="simplify it"):
        list(schemas.violations(schema, value))


def test_pattern_properties():
    schema = {
        "properties": {"id": {}},
        "patternProperties": {"^n_": {"type": "integer"}},
        "additionalProperties": False,
    }
    assert not list(schemas.violations(schema, {"id": "x", "n_a": 1}))
    assert len(list(schemas.violations(schema, {"n_a": "one", "other": 1}))) == 2


@pytest.mark.parametrize(
    ("pattern", "good", "bad"),
    [(r"^\p{L}+$", "café", "1"), (r"^(?<n>a|b)\k<n>$", "aa", "ab"), (r"^\u{1F600}\cJ\\c", "😀\n\\c", "u")],
)
def test_patterns_are_those_of_ecmascript(pattern, good, bad):
    assert not list(schemas.violations({"format": "regex"}, pattern))
    for closed in ("additionalProperties", "unevaluatedProperties"):
        schema = {"patternProperties": {pattern: {"pattern": pattern}}, closed: False}
        Rule.model_validate({"input": schema, "decision": "deny"})
        assert not list(schemas.violations(schema, {good: good}))
        assert list(schemas.violations(schema, {good: bad}))
        assert list(schemas.violations(schema, {bad: good}))
