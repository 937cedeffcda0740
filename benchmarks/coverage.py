"""The CPU time of a test run that measures coverage, beside that of a plain one. The two take turns.

Usage: python -m benchmarks.coverage [--python PROGRAM] [--rounds N] [ROW ...]
       python -m benchmarks.coverage --project FOLDER --probe FILE [--probe FILE ...] -- COMMAND ...

Each statement in a function of a probed file has a probe. A project's command runs in its folder, so give it a copy.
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
from pathlib import Path

from verifier.analysis.syntax.outline import outline
from verifier.execution.execute import execute
from verifier.execution.model import Program
from verifier.runners.coverage.model import Probe

NPM_TOOLS = Path(__file__).parents[1] / ".tools/node_modules/.bin"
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
HOT_NODE = """
function step(n) {
  if (n < 0) throw new RangeError(n);
  if (n % 2) return 3 * n + 1;
  return n / 2;
}

exports.length = (n) => {
  let count = 0;
  for (; n !== 1; count++) n = step(n);
  return count;
};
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
NODE_CALLS = "require('node:test')('it', () => { for (let n = 1; n < 1e6; n++) require('./hot').length(n); });"
NODE_STARTS = (
    "require('node:test')('it', () => { for (let n = 0; n < 30; n++)\n"
    "  require('child_process').execFileSync(process.execPath, ['-e', 'require(`./hot`).length(27)']); });"
)
JEST_FILES = {f"{n}.test.js": "test('it', () => expect(1).toBe(1));" for n in range(12)}
JEST_FILES |= {f"{n}.test.js": "test('it', () => expect(require('./hot').length(27)).toBe(111));" for n in (3, 8)}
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
    "node-calls": Row(("node", "--test"), {"hot.js": HOT_NODE}, {"hot.test.js": NODE_CALLS}),
    "node-subprocesses": Row(("node", "--test"), {"hot.js": HOT_NODE}, {"hot.test.js": NODE_STARTS}),
    "jest-reloads": Row(
        (str(NPM_TOOLS / "jest"), "--json", "--runInBand"), {"hot.js": HOT_NODE}, JEST_FILES | {"package.json": "{}"}
    ),
}


def statements(root: Path, path: str) -> Iterator[Probe]:
    for scope in outline(path, (root / path).read_text(encoding="utf-8-sig")) or ():
        if scope.is_function:
            yield from (Probe(path, statement.line, statement.column) for statement in scope.statements)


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
