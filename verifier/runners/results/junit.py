"""Reads JUnit XML by its test cases, since the totals that runners declare are often wrong."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from verifier.errors import CannotJudge
from verifier.model.colour import without_colour
from verifier.runners.model import CaseResult, plain
from verifier.runners.results.subtests import SubtestSkips

_NOT_RUN = ("notrun", "disabled", "skipped")
# The name of its suite can be configured, and the order of these cannot.
_PYTEST_ATTRIBUTES = ["name", "errors", "failures", "skipped", "tests"]


def read_junit(path: Path) -> Iterator[CaseResult]:
    # Each case of the current suite, with the texts of its skips.
    cases: list[tuple[CaseResult, list[str]]] = []
    try:
        with open(path, "rb") as file:
            for _, element in iterparse(file):
                if _tag(element) == "testcase":
                    cases.append((_case(element), [child.text or "" for child in element if _tag(child) == "skipped"]))
                    element.clear()
                elif _tag(element) == "testsuite":
                    if element.get("name") == "pytest" or list(element.attrib)[:5] == _PYTEST_ATTRIBUTES:
                        yield from _pytest_cases(cases, int(element.get("tests", 0)))
                    else:
                        yield from (case for case, _ in cases)
                    cases = []
                    if (error := _child(element, "error", "failure")) is not None:
                        yield CaseResult(f"{element.get('name', '')}::(suite)", "failed", _message(error))
                    element.clear()
        yield from (case for case, _ in cases)
    except DefusedXmlException:
        raise CannotJudge(f"{path.name} declares XML entities, which are never expanded") from None
    except (ParseError, LookupError, ValueError) as error:
        raise CannotJudge(f"{path.name} is not well-formed JUnit XML: {error}") from None


def _pytest_cases(cases: list[tuple[CaseResult, list[str]]], declared: int) -> Iterator[CaseResult]:
    """Yield one result for each test. pytest writes an attempt that failed and was run again as a pass."""
    final: dict[str, tuple[CaseResult, list[str]]] = {}
    for case, skips in cases:
        if case.id not in final or final[case.id][0].status != "failed":
            final[case.id] = case, skips
    # Its total counts subtests too. Without support for them, a skip in one ends the whole test.
    has_subtests = declared > len(final)
    in_subtests = SubtestSkips()
    for case, skips in final.values():
        if has_subtests and case.status == "skipped" and skips and all(map(in_subtests.includes, skips)):
            yield CaseResult(case.id, "passed")
        else:
            yield case


def _case(element: Element) -> CaseResult:
    identity = f"{element.get('classname', '')}::{element.get('name', '')}"
    # bun makes up this test for a file that fails outside its tests.
    if identity == "::(unhandled error)":
        identity = f"{element.get('file', '')}::(file)"
    if (failure := _child(element, "failure", "error")) is not None:
        return CaseResult(identity, "failed", _message(failure))
    # Surefire writes `flakyFailure` for the attempts of a test that passed in the end, and these if it never did.
    if (failure := _child(element, "rerunFailure", "rerunError")) is not None:
        return CaseResult(identity, "failed", _message(failure))
    if _child(element, "skipped") is not None or element.get("status") in _NOT_RUN:
        return CaseResult(identity, "skipped")
    return CaseResult(identity, "failed" if element.get("status") in ("fail", "failed") else "passed")


def _message(failure: Element) -> str:
    message, text = without_colour(failure.get("message", "")), without_colour(failure.text or "").strip()
    if message == "collection failure":
        # pytest gives the cause only at the end of the traceback.
        cause = re.findall(r"^E +(\w[\w.]*: .*)", text, re.MULTILINE) or [text.rpartition("\n")[2].removeprefix("E ")]
        return plain(f"{message}: {cause[-1]}")
    return plain(text if message in ("", "Failed") else message)


def _child(element: Element, *tags: str) -> Element | None:
    return next((child for child in element if _tag(child) in tags), None)


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]
