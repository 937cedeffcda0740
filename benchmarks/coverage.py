"""The CPU time of a test run that measures coverage, beside that of a plain one. The two take turns.

Usage: python -m benchmarks.coverage [--python PROGRAM] [--rounds N] [ROW ...]
       python -m benchmarks.coverage --project FOLDER --probe FILE [--probe FILE ...] -- COMMAND ...

Every statement of a probed file has a probe. A project's command runs in its folder, so give it a copy.
"""

import argparse
import os
import resource
import shutil
import statistics
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path

from tree_sitter import Language, Parser

from verifier.execution.execute import execute
from verifier.execution.model import Program
from verifier.runners.coverage.model import Probe

GRAMMARS = {".py": "python", ".go": "go", ".js": "javascript"}
PYTEST = ("{python}", "-m", "pytest", "-q", "-p", "no:cacheprovider", "--junitxml={junit}")


@dataclass(frozen=True)
class Row:
    argv: tuple[str, ...]
    probed: dict[str, str]
    others: dict[str, str]


HOT_PYTHON = """
def step(n):
    if n < 0:
        raise ValueError(n)
    if n % 2:
        return 3 * n + 1
    return n // 2

def length(n):
    count = 0
    while n != 1:
        n = step(n)
        count += 1
    return count
"""
HOT_GO = """package hot

func step(n int) int {
	if n < 0 {
		panic(n)
	}
	if n%2 == 1 {
		return 3*n + 1
	}
	return n / 2
}

func length(n int) (count int) {
	for n != 1 {
		n = step(n)
		count++
	}
	return count
}
"""
CALLS = "import hot\ndef test_it():\n    assert sum(map(hot.length, range(1, 150_000)))\n"
STARTS = (
    "import subprocess, sys\ndef test_it():\n    for _ in range(60):\n"
    "        subprocess.check_call([sys.executable, '-c', 'import argparse, hot; hot.length(27)'])\n"
)
COPIES = (
    "import copy, hot\ndef test_it():\n    for n in range(1, 30_000):\n"
    "        copy.deepcopy({'a': [[n], {'b': (n, [])}], 'c': hot.step(n)})\n"
)
GO_CALLS = 'package hot\nimport "testing"\nfunc TestIt(*testing.T) { for n := 1; n < 4e6; n++ { length(n) } }\n'
ROWS = {
    "python-calls": Row(PYTEST, {"hot.py": HOT_PYTHON}, {"test_hot.py": CALLS}),
    "python-subprocesses": Row(PYTEST, {"hot.py": HOT_PYTHON}, {"test_hot.py": STARTS}),
    # Each `id()` calls the audit hook.
    "python-deepcopy": Row(PYTEST, {"hot.py": HOT_PYTHON}, {"test_hot.py": COPIES}),
    "go-calls": Row(
        ("go", "test", "-json", "-count=1", "./..."),
        {"hot.go": HOT_GO},
        {"go.mod": "module hot\n\ngo 1.19\n", "hot_test.go": GO_CALLS},
    ),
}


def statements(root: Path, path: str) -> Iterator[Probe]:
    grammar = import_module(f"tree_sitter_{GRAMMARS[Path(path).suffix]}")
    nodes = [Parser(Language(grammar.language())).parse((root / path).read_bytes()).root_node]
    for node in nodes:
        nodes += node.named_children
        if node.type.endswith("_statement") and node.children[0].type != "string":
            line, column = node.start_point
            yield Probe(path, line + 1, column)


def cpu_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def compare(label: str, root: Path, argv: list[str], probed: list[str], rounds: int) -> None:
    plain = Program(tuple(argv), 600, runs_tests=True)
    measured = replace(plain, probes=tuple(probe for path in probed for probe in statements(root, path)))
    # The first runs fill the caches.
    first, second = (execute(program, root, os.environ) for program in (plain, measured))
    outcomes = [sorted((case.id, case.status) for case in run.cases or ()) for run in (first, second)]
    if outcomes[0] != outcomes[1] or not second.coverage.ran:
        sys.exit(f"{label}: measuring changed the results, or saw nothing:\n{second.output}")

    def timed(program: Program) -> float:
        before = cpu_seconds()
        execute(program, root, os.environ)
        return cpu_seconds() - before

    pairs = [(timed(plain), timed(measured)) for _ in range(rounds)]
    ratios = sorted(with_probes / without for without, with_probes in pairs)
    print(
        f"{label:<22} plain {statistics.median(pair[0] for pair in pairs):5.2f} s"
        f"  measured {statistics.median(ratios):.2f}x ({ratios[0]:.2f} to {ratios[-1]:.2f})"
        f"  of {len(measured.probes)} probes, {len(second.coverage.ran)} ran, {len(second.coverage.missed)} missed"
    )


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--project", type=Path)
    parser.add_argument("--probe", action="append", default=[])
    parser.add_argument("words", nargs="*")
    options = parser.parse_args()
    if options.project:
        compare(options.project.name, options.project, options.words, options.probe, options.rounds)
        return
    for name in options.words or ROWS:
        row = ROWS[name]
        argv = [word.replace("{python}", options.python) for word in row.argv]
        if not shutil.which(argv[0]):
            print(f"{name:<22} {argv[0]} is not installed")
            continue
        with tempfile.TemporaryDirectory() as folder:
            for path, text in (row.probed | row.others).items():
                Path(folder, path).write_text(text, encoding="utf-8")
            compare(name, Path(folder), argv, list(row.probed), options.rounds)


if __name__ == "__main__":
    main()
