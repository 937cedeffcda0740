"""Keeps one fact from being a warning of two checks."""

from verifier.checks.base import Subject, listed
from verifier.engine.outcomes import CheckOutcome


def drop_repeated_warnings(outcomes: list[CheckOutcome]) -> None:
    """Take out of each warning the notes about tests that another check has shown."""
    for showing in outcomes:
        for outcome in outcomes:
            if showing.shown_tests and outcome.notes and outcome.status == "warned":
                _drop(outcome, showing)


def _drop(outcome: CheckOutcome, showing: CheckOutcome) -> None:
    result = outcome.result
    for text, subject in list(outcome.notes.items()):
        if subject and any(_holds(subject, shown) for shown in showing.shown_tests):
            del outcome.notes[text]
    result["message"] = listed(outcome.notes)
    result["locations"] = [place for place in result.get("locations", []) if place["message"] in outcome.notes]
    if not outcome.notes:
        result["status"], result["message"] = "passed", f"nothing beside what {showing.result['name']} shows"


def _holds(subject: Subject, test: Subject) -> bool:
    """Tell whether the subject is the test, or its file or class."""
    return test[: len(subject)] == subject
