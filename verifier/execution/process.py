"""Runs a process, and kills all that it started when the run ends or this process dies."""

import json
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from verifier.errors import CannotJudge
from verifier.execution.cancelling import raise_if_cancelled

ADOPTS_ORPHANS = sys.platform == "linux"

_SUPERVISOR = [sys.executable, "-I", "-S", str(Path(__file__).with_name("supervisor.py"))]
_POLL_SECONDS = 0.05
_GRACE_SECONDS = 5
_STOP_SECONDS = 15
_PIPE_CAPACITY = 1 << 20


def run_process(
    argv: Sequence[str],
    cwd: Path,
    env: Mapping[str, str],
    stdin: str,
    timeout: float,
    sink: Callable[[bytes], None],
    *,
    stop_signal: signal.Signals = signal.SIGINT,
) -> int | None:
    """Run a program, and return its exit status, or None if it ran out of time. Both of its outputs go to `sink`.

    A program that must be stopped first gets `stop_signal`. Test runners take SIGINT for Ctrl-C, and tear down.
    """
    raise_if_cancelled()
    stopping = {"signal": stop_signal, "grace": _GRACE_SECONDS}
    request = {"argv": list(argv), "cwd": str(cwd), "env": dict(env), "adopt": ADOPTS_ORPHANS, **stopping}
    ours, theirs = socket.socketpair()
    with ours, theirs, tempfile.TemporaryFile() as source:
        source.write(stdin.encode(errors="backslashreplace"))
        source.seek(0)
        with subprocess.Popen(
            [*_SUPERVISOR, str(theirs.fileno())],
            stdin=source,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            pass_fds=[theirs.fileno()],
            process_group=0,
        ) as supervisor:
            theirs.close()
            try:
                ours.sendall(json.dumps(request).encode() + b"\n")
                status = _follow(supervisor, time.monotonic() + timeout, sink)
            finally:
                _stop(supervisor, ours)
        if status is None:
            return None
        # There is no reply if the program killed its whole group.
        reply = json.loads(ours.recv(_PIPE_CAPACITY) or "{}")
    if "error" in reply:
        raise CannotJudge(f"cannot start {argv[0]}: {reply['error']}")
    return int(reply.get("status", status))


def _stop(supervisor: subprocess.Popen[bytes], channel: socket.socket) -> None:
    with suppress(OSError):
        channel.shutdown(socket.SHUT_WR)
    with suppress(subprocess.TimeoutExpired):
        supervisor.wait(_STOP_SECONDS)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(supervisor.pid, signal.SIGKILL)


def _follow(process: subprocess.Popen[bytes], deadline: float, sink: Callable[[bytes], None]) -> int | None:
    assert process.stdout
    pipe = process.stdout.fileno()
    poller = select.poll()
    poller.register(pipe, select.POLLIN)
    # A child that it left behind may hold the pipe open, so the end of the output is not waited for.
    while process.poll() is None and time.monotonic() < deadline:
        raise_if_cancelled()
        if not poller.poll(_POLL_SECONDS * 1000):
            continue
        if chunk := os.read(pipe, _PIPE_CAPACITY):
            sink(chunk)
        else:
            with suppress(subprocess.TimeoutExpired):
                process.wait(_POLL_SECONDS)
    if poller.poll(0):
        sink(os.read(pipe, _PIPE_CAPACITY))
    return process.poll()
