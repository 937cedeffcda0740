"""Starts a host with nothing of the caller's account or settings."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from verifier.errors import VerifierError
from verifier.testing.script import Run

PROMPT = "Begin."


class HostError(VerifierError):
    """The host could not be run, or did not finish in time."""


def clean_environment(home: Path, *programs: str) -> dict[str, str]:
    """Return an environment whose PATH has this interpreter's folder, those of the programs, and the system's."""
    folders = [os.path.dirname(found) for found in (sys.executable, *map(shutil.which, programs)) if found]
    environment = {
        "HOME": str(home),
        "TMPDIR": str(home),
        "PATH": os.pathsep.join([*folders, "/usr/local/bin", os.defpath]),
        "LANG": "C.UTF-8",
    }
    for role in ("AUTHOR", "COMMITTER"):
        environment[f"GIT_{role}_NAME"] = "Scripted Agent"
        environment[f"GIT_{role}_EMAIL"] = "agent@example.com"
    return environment


def find_binary(given: Path | None, name: str) -> str:
    variable = f"{name.upper()}_BIN"
    if found := given or os.environ.get(variable) or shutil.which(name):
        return str(found)
    raise HostError(f"{name} is not on PATH; install it from npm, or name it in {variable}")


@contextmanager
def started(
    command: Sequence[str], folder: Path, environment: Mapping[str, str], source: int, sink: int
) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(
        command, cwd=folder, env=environment, stdin=source, stdout=sink, stderr=sink, start_new_session=True
    ) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def run_to_the_end(
    command: Sequence[str], folder: Path, environment: Mapping[str, str], run: Run, limit: float
) -> None:
    with tempfile.TemporaryFile() as output:
        with started(command, folder, environment, subprocess.DEVNULL, output.fileno()) as process:
            with suppress(subprocess.TimeoutExpired):
                process.wait(limit)
            status = process.poll()
        output.seek(0)
        run.output = output.read().decode(errors="replace")
    if status is None:
        raise failure(f"did not finish in {limit:g} s", run)
    if not run.requests:
        raise failure(f"exited with status {status} before it asked the model anything", run)


def failure(what: str, run: Run) -> HostError:
    turns = [request.script for request in run.requests]
    return HostError(f"The host {what}. Turns so far: {turns}. Its output ends: {run.output[-1000:]!r}")
