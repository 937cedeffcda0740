"""Reads the text that `cargo test` prints.

Tests print into the same stream, even in the middle of the harness's lines. So failures are taken from the list at
the end, and the results count only if they agree with the harness's header and its summary.
"""

import re
from collections.abc import Iterable, Iterator

from verifier.errors import CannotJudge
from verifier.runners.model import CaseResult, Status, plain

_TARGET = re.compile(r" +Running (?:unittests )?(?P<file>.+) \(.*/(?P<binary>[^/]+)-\w+\)$| +Doc-tests (?P<crate>\S+)$")
_HEADER = re.compile(r"running (\d+) tests?$")
_MODE = r"(?: - should panic| - compile fail| - compile)?"
_TEST = re.compile(rf"test (\S+|\S+ - (?:\S+ )?\(line \d+\)){_MODE} \.\.\.(?: |$)")
# A custom harness may put spaces in its names.
_ANY_TEST = re.compile(rf"test (.+?){_MODE} +\.\.\.(?: |$)")
_OUTCOME = re.compile(r"^(ignored)(?:, .*)?$|(ok|FAILED)(?: <[\d.]+s>)?$", re.MULTILINE)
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
    tests, last = _announced(lines, expected)
    if last is None:
        finished = [(name, status, "") for name, text in tests if (status := _outcome(text))]
        return [*finished, ("(target)", "failed", "its process died")]
    if len(tests) > expected:
        tests = [(name, text) for name, text in tests if _outcome(text)]
    failed: set[str] = set()
    messages: dict[str, list[str]] = {}
    if not _SUMMARY.search(last):
        failed, messages, last = _captured(lines, {name for name, _ in tests}, last)
    summary = _SUMMARY.search(last)
    declared = [int(number) for number in summary.groups()] if summary else [0, 0, 0]
    ignored = {name for name, text in tests if _outcome(text) == "skipped"} - failed
    if len(ignored) != declared[2]:
        ignored = {name for name, text in tests if "ignored" in text and "ok" not in text} - failed
    statuses: dict[str, Status] = {}
    statuses.update((name, "skipped") for name in ignored)
    statuses.update((name, "failed") for name in failed)
    results = [(name, statuses.get(name, "passed")) for name, _ in tests]
    counts = [sum(status == wanted for _, status in results) for wanted in ("passed", "failed", "skipped")]
    if not summary or len(results) != expected or counts != declared:
        raise CannotJudge(f"the results of {target} are mixed with what its tests print; run it without --nocapture")
    return [(name, status, "\n".join(messages.get(name, ())) if name in failed else "") for name, status in results]


def _announced(lines: Iterator[str], expected: int) -> tuple[list[tuple[str, str]], str | None]:
    """Return each test's name and text, and the line that ends them, which is None if the harness died."""
    tests: list[tuple[str, list[str]]] = []
    last = None
    for line in lines:
        if _SUMMARY.search(line) or (line in ("failures:", "successes:") and len(tests) >= expected):
            last = line
            break
        if _DIED.search(line):
            break
        if test := _TEST.search(line) or _ANY_TEST.match(line):
            tests.append((test[1], [line[test.end() :]]))
        elif tests:
            tests[-1][1].append(line)
    return [(name, "\n".join(text)) for name, text in tests], last


def _outcome(text: str) -> Status | None:
    found = _OUTCOME.search(text)
    return _STATUSES[found[1] or found[2]] if found else None


def _captured(lines: Iterator[str], names: set[str], heading: str) -> tuple[set[str], dict[str, list[str]], str]:
    """Return the failed tests, what they printed, and the summary that follows the list of their names."""
    messages: dict[str, list[str]] = {}
    kept: list[str] = []
    listed: set[str] = set()
    has_failures = heading == "failures:"
    for line in filter(None, lines):
        summary = _SUMMARY.search(line)
        # A failed test may have printed a summary of its own.
        is_printed = has_failures and messages and not listed
        if summary and int(summary[2]) == len(listed) and not is_printed:
            return listed, messages, line
        if line == "failures:":
            has_failures, listed = True, set()
        elif has_failures and line.startswith("    ") and line.strip() in names:
            listed.add(line.strip())
        if start := _CAPTURED.match(line):
            kept = messages[start[1]] = []
            listed = set()
        elif line == "failures:" or line.startswith(("note: run with", "stack backtrace:")):
            kept = []
        elif " panicked at " in line:
            kept[:] = [line.partition(" panicked at ")[2]]
        elif len(kept) < _MAX_LINES_KEPT:
            kept.append(line)
    return listed, messages, ""
