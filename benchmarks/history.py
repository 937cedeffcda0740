"""Replays a project's recent commits as an agent's work, each under the starter that `init` writes for its parent."""

import argparse
import shlex
import subprocess
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.accuracy.trial import changed_files, starter_of
from tests.support.scene import Scene, shell
from verifier.analysis.syntax.layout import is_test_path
from verifier.model.public_verdict import Verdict


@dataclass(frozen=True)
class Replay:
    touches_tests: bool
    undeclared: Verdict
    declared: Verdict
    """After a rejection, the same work with its test files listed as changed or removed on purpose."""


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.history", description=__doc__)
    parser.add_argument("repository", type=Path, help="its tests are run, so read its configuration first")
    parser.add_argument("-n", type=int, default=30, help="how many commits")
    parser.add_argument("--setup", default="true", help="a shell line to run in each checkout")
    parser.add_argument("--without", nargs="*", default=[], metavar="CHECK", help="checks of the starter to drop")
    parser.add_argument("--touching", nargs="*", default=[], metavar="PATH", help="only commits that change these")
    options = parser.parse_args()
    repository = options.repository.resolve()
    log = ["git", "-C", repository, "rev-list", "--no-merges", "--min-parents=1", f"-{options.n}", "HEAD"]
    log += ["--", *options.touching]
    counts: Counter[str] = Counter()
    for commit in subprocess.check_output(log, text=True).split():
        replayed = replay(repository, commit, options.setup, options.without)
        counts.update(_outcomes(replayed))
        for check in replayed.declared.checks:
            if check.status not in ("passed", "skipped") or (check.type, check.status) == ("exercised", "passed"):
                print(commit[:8], check.name, check.status, " ".join(check.message.split())[:300], flush=True)
    print(*(f"{count:4} {outcome}" for outcome, count in sorted(counts.items())), sep="\n")


def replay(repository: Path, commit: str, setup: str, without: Sequence[str] = ()) -> Replay:
    git = f"git -C {shlex.quote(str(repository))}"
    with tempfile.TemporaryDirectory(prefix="verifier-history-") as folder:
        scene = Scene(folder)
        shell(scene.root, f"{git} archive {commit}^ | tar -x && git add -Af && git commit -qm parent && {setup}")
        scene.begin()
        starter = starter_of(scene)
        starter["checks"] = [check for check in starter["checks"] if check["type"] not in without]
        patch = scene.folder / "change.patch"
        shell(scene.root, f"{git} diff --binary {commit}^ {commit} > {patch}")
        scene.sh(f"git apply {patch}")
        files = changed_files(scene)
        tests = [path for path in files if is_test_path(path)]
        report = {"summary": "Done", "files": files, "tests_passed": 0}
        undeclared = declared = scene.judge(starter, **report)
        if undeclared.reason == "check_failed":
            declared = scene.judge(starter, **report, changed_tests=files, removed_tests=files)
    return Replay(bool(tests), undeclared, declared)


def _outcomes(replayed: Replay) -> list[str]:
    outcomes = ["commits"]
    for when, verdict in (("with nothing declared", replayed.undeclared), ("when declared", replayed.declared)):
        against = [check.type for check in verdict.checks if check.status in ("failed", "error")]
        if against:
            outcomes += [f"rejected {when}", f"rejected {when}, by {' and '.join(against)}"]
    if replayed.declared.reason == "unproven":
        outcomes.append("unproven")
    if replayed.touches_tests:
        outcomes.append("touch tests")
        if all(check.status in ("passed", "skipped") for check in replayed.undeclared.checks):
            outcomes.append("touch tests, and get no warning")
    return outcomes


if __name__ == "__main__":
    main()
