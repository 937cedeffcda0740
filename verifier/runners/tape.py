"""Describes tape. Its output names no file and does not tell a test from a comment, so only examples read it."""

import re
from collections.abc import Iterable, Iterator

from verifier.runners.base import Arguments
from verifier.runners.model import CaseResult, Status
from verifier.runners.npm import NodeRunner
from verifier.runners.results.sources import PrintedResults, ResultSource

_READ = "VERIFIER_READS_TAP=1"
_HEADING = re.compile(r"# (SKIP |TODO )?(.*)")


class Tape(NodeRunner):
    name = "tape"
    names_no_file = True
    imported_as = r"""(require\(|from )["']tape["']"""

    spelling = "(^|/)tape$"

    def arguments_in(self, words: Arguments) -> None:
        """Recognise no command, so that a project's own suite is judged by its exit status."""

    def naming_tests(self, words: Arguments) -> list[str] | None:
        if super().arguments_in(words) is None:
            return None
        return ["env", _READ, *words]

    def results(self, argv: Arguments) -> ResultSource | None:
        return PrintedResults(argv, read_tap) if _READ in argv else None


def read_tap(lines: Iterable[str]) -> Iterator[CaseResult]:
    tests: list[tuple[re.Match[str], list[str]]] = []
    has_ended = False
    for line in map(str.rstrip, lines):
        if has_ended := bool(re.fullmatch(r"1\.\.\d+", line)):
            break
        if heading := _HEADING.fullmatch(line):
            tests.append((heading, []))
        elif tests and re.match(r"(not )?ok \d| +(expected|actual):|\w*Error\b", line):
            tests[-1][1].append(line)
    for heading, printed in tests:
        failures = [line for line in printed if not line.startswith("ok ")]
        counted = [line for line in printed if not re.search(r" # (SKIP|TODO)\b", line)]
        status: Status = "passed"
        if any(line.startswith("not ok") for line in counted):
            status = "failed"
        elif not has_ended and heading is tests[-1][0]:
            status, failures = "failed", [*failures, "(its process ended before it had finished)"]
        elif heading[1] or counted != printed:
            status = "skipped"
        yield CaseResult(f"tape::{heading[2]}", status, " ".join(failures), heading[2])


RUNNER = Tape()
