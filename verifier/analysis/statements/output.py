"""Puts the pasted output of tests, linters and type checkers into words."""

import re
from collections.abc import Iterator

_COMMAND = re.compile(r"(?:[$>%] |(?=(?:\S+ ){0,3}?(?:\S*/)?(?:pytest|mypy|ruff|jest|vitest)(?: \S+)*$))(.+)")
_MAVEN_TOTAL = re.compile(r"(?:\[INFO\] )?Tests run: (\d{1,7}), Failures: 0, Errors: 0, Skipped: \d+$")
_UNITTEST_TOTAL = re.compile(r"Ran (\d{1,7}) tests in ")
_FAILURE = re.compile(r"FAIL|ERROR|\b[1-9]\d* (?:failed|errors?|deselected)")
_PAST = re.compile(r"^\W*(?:before|was|expected|old)\b", re.IGNORECASE | re.MULTILINE)
_CASE = re.compile(r"(\S+::\S+) +PASSED\b|PASSED (\S+::\S+)|--- PASS: (\S+)")
_TOTAL = re.compile(r"(?:=+ |pytest:? +|Tests:? +|test result: ok\. )?(\d{1,7}) passed\b")
_CLEAN = {"Success: no issues found": "mypy", "All checks passed!": "ruff", "0 errors, 0 warnings, 0 inf": "pyright"}
_MAX_LINE = 300


def shows_failure(output: str) -> bool:
    return bool(_FAILURE.search(output))


def in_words(output: str) -> Iterator[str]:
    """Yield a sentence for each good result. The command above a result says what it is a result of."""
    if _PAST.search(output):
        return
    command = ""
    has_failure = shows_failure(output)
    failures = "\n".join(line for line in output.splitlines() if shows_failure(line))
    for raw in output.splitlines():
        line = raw.strip()[:_MAX_LINE]
        tool = next((tool for mark, tool in _CLEAN.items() if mark in line), "")
        if case := _CASE.match(line):
            name = next(filter(None, case.groups()))
            if name not in failures:
                yield f"`{name}` passes"
        elif total := _TOTAL.match(line) or _MAVEN_TOTAL.match(line) or _UNITTEST_TOTAL.match(line):
            if not has_failure:
                yield f"`{command}` passes" if command else f"All {total[1]} tests pass"
        elif tool:
            yield f"`{command or tool}` passes"
        elif prompt := _COMMAND.match(line):
            command = prompt[1]
