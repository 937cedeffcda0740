"""Time and memory as transcripts and verdicts grow. It reads the worker's peak memory from /proc, so needs Linux."""

import json
import re
import sys
from functools import partial
from pathlib import Path

from benchmarks.rig import Rig, medians, rig, timed
from benchmarks.speed import stop_to_verdict
from verifier.store import verdicts, workers
from verifier.store.folders import user_folder

VERDICTS = 10_000


def transcripts(bench: Rig) -> None:
    stop_to_verdict(bench, 0)
    found = medians({str(size): partial(stop_to_verdict, bench, size) for size in (20, 200)}, 3)
    print(f"A 200 MB transcript takes {found['200'] / found['20']:.1f}x as long as one of 20 MB ({found['200']:.2f} s)")
    peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{workers.pid(bench.project)}/status").read_text())
    assert peak
    print(f"The worker's peak memory is {int(peak[1]) / 1000:.0f} MB")


def listing(bench: Rig) -> None:
    def ls(*flags: str) -> float:
        return timed(lambda: bench.send({}, [sys.executable, "-m", "verifier", "-C", str(bench.root), "ls", *flags]))

    few = medians({"ls": ls}, 5)["ls"]
    sealer = verdicts.Sealer(user_folder(bench.environment))
    model = json.loads(next((bench.root / "verified").glob("*.json")).read_bytes())
    for number in range(VERDICTS):
        sealed = sealer.seal(model | {"agent_id": f"v{number}"})
        (bench.root / f"verified/v{number}.json").write_text(json.dumps(sealed, indent=2))
    for name, seconds in medians({"the latest 50": partial(ls, "-n", "50"), "all": partial(ls, "--all")}, 5).items():
        print(f"ls of {name} of {VERDICTS:,} verdicts takes {seconds / few:.1f}x as long as of a few ({seconds:.2f} s)")


if __name__ == "__main__":
    with rig() as made:
        transcripts(made)
        listing(made)
