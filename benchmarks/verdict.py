"""The time from an agent's stop to its verdict under the starter, against one run of a project's own suite."""

import argparse
import os
import shlex
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.rig import timed
from verifier.contract.projects import open_project
from verifier.contract.starter import starter_contract
from verifier.store import workers
from verifier.testing import PARENT, Blocks, Host, Request, call, report, spawn

OLD_FAILURE = "def test_that_failed_before():\n    assert 1 + 1 == 3\n"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.verdict", description=__doc__)
    parser.add_argument("repository", type=Path, help="a pytest project; read its configuration first, as it is run")
    parser.add_argument("file", help="a source file, to which the agent adds a comment")
    parser.add_argument("--setup", default="true", help="a shell line to run in the checkout")
    parser.add_argument("--tests", default="tests", help="the folder that gets the old failure")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with TemporaryDirectory(prefix="verifier-") as folder:
        root = Path(folder).resolve() / "project"
        subprocess.run(["git", "clone", "-q", options.repository, root], check=True)
        host = Host(root, root.with_name("home"))
        _shell(host, root, f"{options.setup} && {shlex.quote(sys.executable)} -m verifier init")
        try:
            _measure(host, root, options.file, options.rounds, "a green suite")
            (root / options.tests / "test_old_failure.py").write_text(OLD_FAILURE)
            _measure(host, root, options.file, options.rounds, "an old failure")
        finally:
            workers.stop(open_project(str(root), host.environment))


def _measure(host: Host, root: Path, file: str, rounds: int, name: str) -> None:
    checks = starter_contract(root)[0]["checks"]
    command = next(check["run"] for check in checks if check["type"] == "tests")
    line = shlex.join(command).replace("{junit}", os.devnull)
    samples = [
        (
            timed(lambda: _shell(host, root, f"PATH=.venv/bin:$PATH {line} || true")),
            _stop_to_verdict(host, file, tries=False),
            _stop_to_verdict(host, file, tries=True),
        )
        for _ in range(rounds)
    ]
    suite, plain, tried = map(statistics.median, zip(*samples, strict=True))
    print(f"{name} ({suite:.1f} s): {plain / suite:.2f} without `try`, {tried / suite:.2f} after it", flush=True)


def _stop_to_verdict(host: Host, file: str, *, tries: bool) -> float:
    """From the agent's last message to the parent's next request, on the real binary."""
    times = []

    def hand_in(_: Request) -> Blocks:
        times.append(time.perf_counter())
        return report("Done.", summary="Added a comment", files=[file], tests_passed=0)

    def read_verdict(request: Request) -> Blocks:
        times.append(time.perf_counter())
        assert "VERIFIED general-purpose" in request.text, request.text[-3000:]
        return report("Done.")

    edit = call("Bash", command=f"echo '# {time.time_ns()}' >> {shlex.quote(file)}")
    child = [edit, *([call("Bash", command="verifier try")] if tries else []), hand_in]
    host.headless({PARENT: [spawn("child", "general-purpose"), read_verdict], "child": child})
    return times[1] - times[0]


def _shell(host: Host, root: Path, line: str) -> None:
    subprocess.run(line, shell=True, cwd=root, env=host.environment, check=True, stdout=subprocess.DEVNULL)


if __name__ == "__main__":
    main()
