"""Reads the events of `go test -json`. What a test prints stays inside an event, so it cannot pose as one."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from verifier.runners.model import CaseResult, Status, plain

_ENDINGS: dict[str, Status] = {"pass": "passed", "fail": "failed", "skip": "skipped"}
_FRAMING = re.compile(r"\s*(=== |--- (PASS|FAIL|SKIP)|FAIL\b|# |warning: no packages being )")
# Before Go 1.24, a build failure is plain text.
_NOT_BUILT = re.compile(r"FAIL\s+(\S+) \[(build|setup) failed\]")
_MAX_LINES_KEPT = 5


def read_go(lines: Iterable[str]) -> Iterator[CaseResult]:
    printed: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    running: defaultdict[str, set[str]] = defaultdict(set)
    failure_reported: set[str] = set()
    for event in _events(lines):
        package = event.get("Package") or event.get("ImportPath", "")
        test, action = event.get("Test", ""), event["Action"]
        if text := event.get("Output"):
            if len(printed[package, test]) < _MAX_LINES_KEPT and not _FRAMING.match(text):
                printed[package, test].append(plain(text))
        elif action == "run":
            running[package].add(test)
        elif action in _ENDINGS and test:
            running[package].discard(test)
            message = "".join(printed.pop((package, test), ()))
            if action == "fail":
                failure_reported.add(package)
            yield CaseResult(f"{package}::{test}", _ENDINGS[action], message if action == "fail" else "")
        elif action == "fail":
            unfinished = sorted(running.pop(package, ()))
            for name in unfinished:
                yield CaseResult(f"{package}::{name}", "failed", "did not finish " + "".join(printed[package, name]))
            if not unfinished and package not in failure_reported:
                cause = printed[event.get("FailedBuild", package), ""] or printed["", ""]
                yield CaseResult(f"{package}::(package)", "failed", "".join(cause))
            failure_reported.add(package)


def _events(lines: Iterable[str]) -> Iterator[dict[str, Any]]:
    for line in lines:
        try:
            event = json.loads(line)
        except ValueError:
            event = None
        if isinstance(event, dict) and "Action" in event:
            yield event
        elif failure := _NOT_BUILT.match(line):
            yield {"Action": "fail", "Package": failure[1]}
        else:
            yield {"Action": "output", "Output": line}
