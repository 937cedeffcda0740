"""Replays the recent commits of real projects through `loose_ends` and `well_formed`, and prints what they find.

Each commit is judged as a branch, with its message as the summary. Nothing is installed, and no suite is run.
"""

import argparse
import json
import re
import shlex
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from tests.support.scene import GENERATED, environment, shell
from verifier.analysis.syntax.layout import is_code
from verifier.engine import HandIn, Work, judge
from verifier.model.contract import CompiledContract
from verifier.model.project import Project
from verifier.model.verdict import StoredCheck
from verifier.workspace import Workspace

CHECKS = ("loose_ends", "well_formed")
BOTS = re.compile(r"\[bot\]|dependabot|renovate|github-actions", re.IGNORECASE)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.loose_ends", description=__doc__)
    parser.add_argument("repositories", type=Path, nargs="+")
    parser.add_argument("-n", type=int, default=30, help="how many commits of each repository")
    parser.add_argument("--skip", type=int, default=0, help="how many of the newest to leave out")
    parser.add_argument("--removing", action="store_true", help="only commits that delete or move a source file")
    parser.add_argument("--check", choices=CHECKS, action="append", help="by default, both")
    options = parser.parse_args()
    totals = {check: Counter() for check in options.check or CHECKS}
    for repository in options.repositories:
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder, "project").resolve()
            shell(folder, f"git clone -q --shared --no-checkout {shlex.quote(str(repository.resolve()))} project")
            chosen = commits_to_code(root, "--diff-filter=D" if options.removing else "")
            commits = list(islice(chosen, options.skip, options.skip + options.n))
            print(f"{repository} at {shell(root, 'git rev-parse --short=10 HEAD')}: {len(commits)} commits", flush=True)
            for commit in commits:
                for result in replay(root, commit, list(totals)):
                    totals[result["type"]][result["status"]] += 1
                    if result["status"] not in ("passed", "skipped"):
                        print(f"  {commit[:10]} {result['type']} {result['status']}: {result['message']}", flush=True)
    for check, counts in totals.items():
        rates = (f"{count} {status} ({count / counts.total():.1%})" for status, count in counts.most_common())
        print(f"{check}: {counts.total()} commits: {', '.join(rates)}")
    print(f"{time.process_time():.1f} s of CPU in this process")


def commits_to_code(root: Path, diff_filter: str) -> Iterator[str]:
    """Yield, newest first, the commits that have one parent, are by no bot, and change a source file."""
    options = f"--min-parents=1 --max-parents=1 -n 5000 --no-renames --name-only {diff_filter}"
    for entry in shell(root, f"git log {options} --format='%x00%H %an %ae'").split("\0")[1:]:
        header, *paths = entry.splitlines()
        if not BOTS.search(header) and any(map(is_code, paths)):
            yield header.partition(" ")[0]


def replay(root: Path, commit: str, checks: list[str]) -> list[StoredCheck]:
    shell(root, f"git checkout -qf --detach {commit} && git clean -qfdx")
    workspace = Workspace(str(root), str(root.parent / "store"), GENERATED)
    work = Work(
        project=Project(str(root)),
        workspace=workspace,
        start=workspace.snapshot_at(f"{commit}^"),
        end=workspace.snapshot(),
        environment=environment(),
        owns_every_change=True,
        is_branch=True,
        may_change_rules=True,
    )
    source = {"agents": ["worker"], "report": {"type": "object"}, "checks": [{"type": check} for check in checks]}
    contract = CompiledContract(name="replay", file="replay.json", digest="sha256:0", agents=[], source=source)
    report = json.dumps({"summary": shell(root, "git log -1 --format=%B")})
    return [result for result in judge(contract, work, HandIn(report))["checks"] if result["type"] in checks]


if __name__ == "__main__":
    main()
