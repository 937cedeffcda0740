"""Samples in which a comment `ran`, `missed` or `unknown` puts a probe on a line, at its start or at `»`."""

import re
import textwrap

from verifier.execution.execute import execute
from verifier.execution.model import Program
from verifier.runners.coverage.model import Probe


def write(root, files):
    """Write the samples, and return what is expected of each probe."""
    expected = {}
    for path, text in files.items():
        text = textwrap.dedent(text).lstrip("\n")
        for number, line in enumerate(text.replace("\r", "").split("\n"), 1):
            if found := re.search(r"(?:#|//) (ran|missed|unknown)$", line):
                before = line.partition("»")[0] if "»" in line else re.match(r"\ufeff?\s*", line)[0]
                expected[Probe(path, number, len(before.lstrip("\ufeff").encode()))] = found[1]
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(text.replace("»", "").encode())
    return expected


def check_coverage(root, files, argv, environment, *, succeeds=True, **options):
    expected = write(root, files)
    execution = execute(Program(argv, 120, runs_tests=True, probes=tuple(expected), **options), root, environment)
    assert execution.succeeded == succeeds, execution.output
    found = dict.fromkeys(expected, "unknown")
    found |= dict.fromkeys(execution.coverage.missed, "missed") | dict.fromkeys(execution.coverage.ran, "ran")
    assert found == expected
    return execution
