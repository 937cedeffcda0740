"""GitHub keeps ten annotations of each level, so their order matters."""

from verifier.model.verdict import new_check
from verifier.views.ci.annotations import annotations_of


def check(name, status, places):
    locations = [{"path": "a.py", "line": line, "message": "wrong"} for line in range(1, places + 1)]
    return new_check("lint", status, "wrong", name=name) | {"locations": locations}


def test_each_failure_comes_before_a_second_place_and_before_warnings():
    checks = [check("w", "warned", 2), check("e", "error", 0), check("a", "failed", 12), check("b", "failed", 2)]
    annotations = annotations_of({"checks": checks, "evidence": {}}, ".")
    assert "".join(annotation.check["name"] for annotation in annotations) == "abeab" + "a" * 10 + "ww"
