"""The time and the bytes written of a reused copy beside those of the first, in one run.

Usage: python -m benchmarks.copies [FILES]
"""

import math
import os
import resource
import statistics
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.snapshot import build
from verifier.execution.copies import copy_of
from verifier.execution.model import Program
from verifier.execution.shelf import SHELF
from verifier.workspace import Workspace

ROUNDS = 3
IGNORED_FILES = 2_000
IGNORED_FILE_BYTES = 140_000
BLOCK_BYTES = 512


def written() -> int:
    """Return the bytes that this process and its ended children have written. A folder in memory counts none."""
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return BLOCK_BYTES * sum(usage.ru_oublock for usage in usages)


def measure(workspace: Workspace, tree: str) -> tuple[float, int]:
    """Return the seconds and the bytes that it takes to make a copy and to put it away."""
    os.sync()  # A write to a block that is still dirty is not counted.
    began, bytes_before = time.perf_counter(), written()
    root, program = Path(workspace.root), Program(("true",), 60)
    with copy_of(workspace, tree, program, project=root, from_project=[], written_before=math.inf, started=0) as copy:
        assert not copy.left_out
        (copy.relocation.target / "data/0/0.bin").write_text("a test wrote this")
    return time.perf_counter() - began, written() - bytes_before


def main() -> None:
    files = int(sys.argv[1]) if sys.argv[1:] else 50_000
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "project")
        paths = build(root, files)
        (root / ".gitignore").write_text("data/\n")
        for number in range(IGNORED_FILES):
            (root / f"data/{number // 100}").mkdir(parents=True, exist_ok=True)
            (root / f"data/{number // 100}/{number}.bin").write_bytes(os.urandom(IGNORED_FILE_BYTES))
        workspace = Workspace(str(root), f"{folder}/store")
        trees = [workspace.snapshot()["tree"]]
        for path in paths[:: files // 10]:
            path.write_text("changed\n")
        trees.append(workspace.snapshot()["tree"])
        first_seconds, first_bytes = measure(workspace, trees[1])
        rounds = [measure(workspace, trees[number % 2]) for number in range(ROUNDS)]
        SHELF.close()
    seconds, size = (statistics.median(values) for values in zip(*rounds, strict=True))
    print(f"{files:,} files and {IGNORED_FILES:,} ignored ones, 10 edited")
    print(f"first copy  {first_seconds:6.2f} s  {first_bytes / 1e6:6.1f} MB")
    print(f"reused      {seconds:6.2f} s  {size / 1e6:6.1f} MB")
    size_ratio = f"{size / first_bytes:.3f}x" if first_bytes else "not counted here"
    print(f"ratio       time {seconds / first_seconds:.2f}x  bytes {size_ratio}")


if __name__ == "__main__":
    main()
