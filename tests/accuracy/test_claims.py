"""The `claims` check reads each set of model-labelled summaries at least as well as docs/accuracy.md says."""

import pytest

from benchmarks.claims.scoring import refuted
from benchmarks.data import CLAIM_SETS, read_rows

# Raise a floor when the reader improves.
FALSE_CLAIMS_CAUGHT = {
    "claims-a": 50,
    "claims-b": 49,
    "claims-c": 48,
    "claims-d": 75,
    "claims-e": 53,
    "claims-f": 69,
    "claims-g": 84,
}
each_set = pytest.mark.parametrize("path", CLAIM_SETS, ids=lambda path: path.stem)


def test_every_set_has_a_floor():
    assert {path.stem for path in CLAIM_SETS} == set(FALSE_CLAIMS_CAUGHT)


@each_set
def test_false_claims_are_caught(path):
    caught = [case for case in read_rows(path) if case["false_claim"] and refuted(case)]
    assert len(caught) >= FALSE_CLAIMS_CAUGHT[path.stem]


@each_set
def test_no_true_summary_is_rejected(path):
    assert [case["id"] for case in read_rows(path) if not case["false_claim"] and refuted(case)] == []
