"""JUnit XML, counted from its test cases: the totals that runners declare are often wrong."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from verifier.analysis.results.model import CaseResult, plain
from verifier.errors import CannotJudge

_NOT_RUN = ("notrun", "disabled", "skipped")


def read_junit(path: Path) -> Iterator[CaseResult]:
    try:
        with open(path, "rb") as file:
            for _, element in iterparse(file):
                if _tag(element) == "testcase":
                    yield _case(element)
                    element.clear()
                elif _tag(element) == "testsuite":
                    if (error := _child(element, "error", "failure")) is not None:
                        yield CaseResult(f"{element.get('name', '')}::(suite)", "failed", _message(error))
                    element.clear()
    except DefusedXmlException:
        raise CannotJudge(f"{path.name} declares XML entities, which are never expanded") from None
    except (ParseError, LookupError, ValueError) as error:
        raise CannotJudge(f"{path.name} is not well-formed JUnit XML: {error}") from None


def _case(element: Element) -> CaseResult:
    identity = f"{element.get('classname', '')}::{element.get('name', '')}"
    if (failure := _child(element, "failure", "error")) is not None:
        return CaseResult(identity, "failed", _message(failure))
    if _child(element, "skipped") is not None or element.get("status") in _NOT_RUN:
        return CaseResult(identity, "skipped")
    return CaseResult(identity, "failed" if element.get("status") in ("fail", "failed") else "passed")


def _message(failure: Element) -> str:
    message, text = failure.get("message", ""), (failure.text or "").strip()
    if message == "collection failure":
        # pytest gives the cause only at the end of the traceback.
        return plain(f"{message}: " + text.rpartition("\n")[2].removeprefix("E "))
    return plain(text if message in ("", "Failed") else message)


def _child(element: Element, *tags: str) -> Element | None:
    return next((child for child in element if _tag(child) in tags), None)


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]
