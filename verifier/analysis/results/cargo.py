"""The text that `cargo test` prints.

Tests print into the same stream, so a harness's lines count only if they agree with its header and its summary.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from verifier.analysis.results.model import CaseResult, Status, plain
from verifier.errors import CannotJudge

_TARGET = re.compile(r" +Running (?:unittests )?(?P<file>.+) \(.*/(?P<binary>[^/]+)-\w+\)$| +Doc-tests (?P<crate>\S+)$")
_HEADER = re.compile(r"running (\d+) tests?$")
_TEST = re.compile(r"test (.+?)(?: - should panic| - compile fail| - compile)? \.\.\. (.*)")
# The output of a child process may come between a test's name and its outcome.
_OUTCOME = re.compile(r"^(ignored)(?:, .*)?$|(ok|FAILED)(?: <[\d.]+s>)?$")
_SUMMARY = re.compile(r"test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored")
_DIED = re.compile(r"error: (?:doc)?test failed, to rerun")
_CAPTURED = re.compile(r"---- (.+) stdout ----$")
_STATUSES: dict[str, Status] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
_MAX_LINES_KEPT = 6


def read_cargo(output: Iterable[str]) -> Iterator[CaseResult]:
    lines = (plain(line).rstrip() for line in output)
    target, failure_reported = "", False
    for line in lines:
        if found := _TARGET.match(line):
            target = f"{found['crate']} (doc)" if found["crate"] else f"{found['binary']} ({found['file']})"
            failure_reported = False
        elif header := _HEADER.match(line):
            for name, status, message in _harness(lines, int(header[1]), target):
                failure_reported |= status == "failed"
                # A doctest is named for its line, which any edit above it moves.
                yield CaseResult(f"{target}::" + re.sub(r" \(line \d+\)$", "", name), status, message)
        elif _DIED.match(line) and not failure_reported:
            yield CaseResult(f"{target}::(target)", "failed", line)


def _harness(lines: Iterator[str], expected: int, target: str) -> list[tuple[str, Status, str]]:
    outcomes, last = _outcomes(lines)
    if last is None:
        return [(name, status, "") for name, status in outcomes] + [("(target)", "failed", "its process died")]
    failed = {name for name, status in outcomes if status == "failed"}
    messages: dict[str, list[str]] = {}
    if not _SUMMARY.match(last):
        messages, last = _captured(lines, failed)
    counts, summary = Counter(status for _, status in outcomes), _SUMMARY.match(last)
    declared = [int(number) for number in summary.groups()] if summary else None
    if len(outcomes) != expected or declared != [counts["passed"], counts["failed"], counts["skipped"]]:
        raise CannotJudge(f"the results of {target} are mixed with what its tests print; run it without --nocapture")
    return [(name, status, "\n".join(messages.get(name, ()))) for name, status in outcomes]


def _outcomes(lines: Iterator[str]) -> tuple[list[tuple[str, Status]], str | None]:
    """The outcomes, and the line that ends them, which is None if the harness died."""
    outcomes: list[tuple[str, Status]] = []
    name = None
    for line in lines:
        if line in ("failures:", "successes:") or _SUMMARY.match(line):
            return outcomes, line
        if _DIED.search(line):
            break
        if test := _TEST.search(line):
            name, line = test.groups()
        if name and (outcome := _OUTCOME.search(line)):
            outcomes.append((name, _STATUSES[outcome[1] or outcome[2]]))
            name = None
    return outcomes, None


def _captured(lines: Iterator[str], failed: set[str]) -> tuple[dict[str, list[str]], str]:
    """What the failed tests printed, and the summary that follows the list of their names."""
    messages: dict[str, list[str]] = {}
    kept: list[str] = []
    listed: set[str] = set()
    for line in filter(None, lines):
        if _SUMMARY.match(line) and listed >= failed:
            return messages, line
        listed = listed | {line.strip()} if line.strip() in failed else set()
        if heading := _CAPTURED.match(line):
            kept = messages[heading[1]] = []
        elif line == "failures:" or line.startswith(("note: run with", "stack backtrace:")):
            kept = []
        elif " panicked at " in line:
            kept[:] = [line.partition(" panicked at ")[2]]
        elif len(kept) < _MAX_LINES_KEPT:
            kept.append(line)
    return messages, ""
