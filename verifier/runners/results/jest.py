"""Reads the JSON report of jest, which vitest writes too."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from verifier.runners.model import CaseResult, Status, plain
from verifier.runners.results.sources import ReportFile, read_json

_REPORT = "{jest-report}"
_STATUSES: dict[str, Status] = {"passed": "passed", "failed": "failed"}
_FILE_FAILED = "● Test suite failed to run"
_ADVICE = re.compile(r"Jest encountered an unexpected token.*?(?=SyntaxError:)", re.DOTALL)


def jest_report(argv: Sequence[str], flag: str, option: str, *more: str) -> ReportFile:
    """Send the report that `flag` asks for to a file, where nothing that a test prints can be taken for it."""
    replaced = ("--outputFile", option)
    words = []
    for previous, word in zip(["", *argv], argv, strict=False):
        if previous not in replaced and word.partition("=")[0] not in replaced:
            words.append(word)
    at = words.index(flag)
    return ReportFile([*words[:at], f"{option}={_REPORT}", *more, *words[at:]], _REPORT, read_jest)


def read_jest(path: Path) -> list[CaseResult]:
    return read_json(path, lambda report: [case for file in report["testResults"] for case in _cases(file)])


def _cases(file: dict[str, Any]) -> Iterator[CaseResult]:
    tests = file["assertionResults"]
    for test in tests:
        name = " ".join([*filter(None, test["ancestorTitles"]), test["title"]])
        message = _without_stack("\n".join(test.get("failureMessages") or ()))
        yield CaseResult(f"{file['name']}::{name}", _STATUSES.get(test["status"], "skipped"), message, test["title"])
    if file["status"] != "failed":
        return
    # A page of general advice comes before the cause of a syntax error.
    message = _ADVICE.sub("", plain(file.get("message") or ""))
    if not any(test["status"] == "failed" for test in tests):
        yield CaseResult(f"{file['name']}::(file)", "failed", _without_stack(message))
    # jest's message lists the failed tests too, each after a bullet. vitest's is only ever about the file.
    elif _FILE_FAILED in message or (message and "●" not in message):
        yield CaseResult(f"{file['name']}::(file)", "failed", _without_stack(message.rpartition(_FILE_FAILED)[2]))


def _without_stack(message: str) -> str:
    return plain(message).partition("\n    at ")[0]
