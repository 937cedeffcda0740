"""What the main gate adds to a prompt and to a first tool call, against twice `git status` plus the floor."""

import sys
from functools import partial

from benchmarks.rig import Rig, medians, rig, timed
from benchmarks.snapshot import build, git

ROUNDS = 20


def measure(bench: Rig, label: str) -> None:
    event = bench.event("UserPromptSubmit", prompt="Go on")
    call = bench.event("PreToolUse", tool_name="Read", tool_input={}, tool_use_id="toolu_1")
    samples = {
        "prompt": partial(bench.send, event),
        "first call": partial(bench.send, call),
        "next call": partial(bench.send, call),
        "git status": partial(git, bench.root, "status"),
        "floor": partial(bench.floor, event),
    }
    found = medians({name: partial(timed, work) for name, work in samples.items()}, ROUNDS)
    allowance = 2 * found["git status"] + found["floor"]
    prompt, snapshot = found["prompt"] / allowance, (found["first call"] - found["next call"]) / allowance
    times = ", ".join(f"{name} {seconds * 1000:.0f} ms" for name, seconds in found.items())
    print(f"{label:26} prompt {prompt:.2f}, snapshot {snapshot:.2f} of the allowance ({times})", flush=True)


def main() -> None:
    for files in (100, 5000, int(sys.argv[1]) if sys.argv[1:] else 50_000):
        with rig(agents=["main"], report=None, checks=[{"type": "changes"}]) as bench:
            paths = build(bench.root, files)
            measure(bench, f"{files:,} files, clean")
            for path in paths[:: files // 10]:
                path.write_text("changed\n")
            measure(bench, f"{files:,} files, 10 edited")


if __name__ == "__main__":
    main()
