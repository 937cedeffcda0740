import pytest

from verifier.analysis import schemas
from verifier.errors import CannotJudge


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("date-time", "2026-01-02T03:04:05Z", "yesterday"),
        ("duration", "PT5M", "5 min"),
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
