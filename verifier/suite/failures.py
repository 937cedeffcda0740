"""Describes failures, and removes from their messages what differs between two runs that fail alike."""

import re
from collections.abc import Iterable

from verifier.model.lists import listed
from verifier.runners.model import CaseResult
from verifier.runners.registry import UNEXPECTED_PASS

# Source locations, addresses, times, and absolute paths, whole or shortened.
_INCIDENTAL = re.compile(
    r"\S+:\d+\S*|0x[0-9a-f]+|\d[\d.]* ?(?:[mnµ]?s|seconds)\b|(?<![\w.])/[^\s'\"]+|(?:\.\.\.|…)[^\s'\"]*/[^\s'\"]*"
)
# A word with a digit, and the hexadecimal groups around it, as in a uuid that the runner has shortened.
_NUMBER = re.compile(r"(?:\b[0-9a-f]+-){0,4}\w*\d[\w.]*(?:-[0-9a-f]+[\w.]*)*")


def failure_text(case: CaseResult) -> str:
    """Return the failure's message without what depends on when and where the test ran."""
    return _INCIDENTAL.sub("", case.message)


def failure_signature(case: CaseResult) -> tuple[str, str]:
    """Return the test's id and the kind of its failure, whatever numbers the message gives."""
    return case.id, without_numbers(case.message)


def recurring(failures: Iterable[CaseResult], again: Iterable[CaseResult]) -> list[CaseResult]:
    """Return the failures that are of the same kind as one of another run."""
    signatures = set(map(failure_signature, again))
    return [case for case in failures if failure_signature(case) in signatures]


def without_numbers(message: str) -> str:
    return _NUMBER.sub("", _INCIDENTAL.sub("", message))


def really_fails(case: CaseResult) -> bool:
    """Tell whether a test fails. One that is expected to fail may be reported as a failure once it passes."""
    return case.status == "failed" and not UNEXPECTED_PASS.search(case.message)


def describe_cases(cases: Iterable[CaseResult]) -> str:
    return listed(map(_describe, cases))


def _describe(case: CaseResult) -> str:
    return f"{case.id} ({case.message})" if case.message else case.id
