"""The pool's throughput with 1, 2 and 4 members, and what a job costs on a warm member, in one run.

Usage: python -m benchmarks.remote [FILES]. It needs redis-server or valkey-server on PATH.
"""

import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.rig import timed
from tests.execution.remote.cluster import SERVER, Cluster, Server
from tests.execution.remote.judged import remote_runner
from tests.support.scene import Scene
from verifier.execution.model import Executor, Program

JOBS = 16
WAIT_SECONDS = 2
ROUNDS = 15
LEASE_SECONDS = 15
INSTALLED_FILES = 10_000
INSTALL = f"""import pathlib
for n in range({INSTALLED_FILES}):
    path = pathlib.Path(f"node_modules/p{{n // 25}}/f{{n}}.js")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("x" * 1000)"""


def project(folder: Path, files: int) -> Scene:
    return Scene(folder, {f"p{n // 250}/m{n // 25}/f{n}.py": f"value = {n}  # {folder}\n" * 20 for n in range(files)})


def run(runner: Executor, *argv: str, tree: str | None = None) -> None:
    # No two are alike, so none shares another's run.
    execution = runner.run(Program(argv, 60, env={"NONCE": os.urandom(8).hex()}), tree)
    assert execution.succeeded and not execution.reused


def run_together(runners: list[Executor], *argv: str) -> None:
    with ThreadPoolExecutor(len(runners)) as threads:
        list(threads.map(lambda runner: run(runner, *argv), runners))


def throughput(server: Server, folder: Path) -> None:
    print(f"{JOBS} jobs that each wait {WAIT_SECONDS} s, sent at once")
    scene, times = project(folder / "small", 100), {}
    for size in (1, 2, 4):
        with Cluster(server, folder / f"pool-{size}", LEASE_SECONDS) as cluster:
            cluster.join(*(f"m{number}" for number in range(size)))
            runners = [remote_runner(scene, cluster.variables) for _ in range(JOBS)]
            run_together(runners[:size], "sleep", "1")
            times[size] = timed(partial(run_together, runners, "sleep", str(WAIT_SECONDS)))
        print(f"  members: {size}  {times[size]:5.1f} s  {times[1] / times[size] / size:.2f} of linear")


def overhead(server: Server, folder: Path, files: int) -> None:
    print(f"One job that runs `true`, on {files} files with one of them edited each time (median of {ROUNDS})")
    scene = project(folder / "large", files)
    setup = {"run": ["python", "-c", INSTALL]}

    def one_job(make: Callable[[], Executor], *, on_copy: bool = False) -> float:
        scene.write("p0/m0/f0.py", f"value = {time.time()}\n")
        runner, tree = make(), scene.workspace.snapshot()["tree"]
        return timed(lambda: run(runner, "true", tree=tree if on_copy else None))

    with (
        Cluster(server, folder / "plain", LEASE_SECONDS) as plain,
        Cluster(server, folder / "prepared", LEASE_SECONDS) as prepared,
    ):
        plain.join("m")
        prepared.join("m")
        ways: dict[str, Callable[[], float]] = {
            "here, in the workspace": lambda: one_job(lambda: scene.context().executor),
            "here, on a copy": lambda: one_job(lambda: scene.context().executor, on_copy=True),
            "warm member": lambda: one_job(lambda: remote_runner(scene, plain.variables)),
            f"warm member, {INSTALLED_FILES} files from setup": lambda: one_job(
                lambda: remote_runner(scene, prepared.variables, setup=setup)
            ),
        }
        first = {name: way() for name, way in ways.items()}
        rounds = [{name: way() for name, way in ways.items()} for _ in range(ROUNDS)]
    medians = {name: statistics.median(each[name] for each in rounds) for name in ways}
    for name, median in (medians | {"cold member (once)": first["warm member"]}).items():
        print(f"  {name:38}{median * 1000:6.0f} ms  {median / medians['here, on a copy']:5.2f} of a local copy")


def main() -> None:
    if not SERVER:
        sys.exit("This benchmark needs redis-server or valkey-server on PATH.")
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    with tempfile.TemporaryDirectory() as scratch, Server(scratch) as server:
        throughput(server, Path(scratch))
        overhead(server, Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 1000)


if __name__ == "__main__":
    main()
