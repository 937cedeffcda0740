"""Runs a process, and kills it and its children when the run ends or this process dies."""

import os
import select
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from verifier.errors import CannotJudge

# `read` returns when this process dies, even by SIGKILL. The trap is for programs that signal their own group.
_WATCHDOG = ["/bin/sh", "-c", "trap '' HUP INT TERM QUIT; read _; kill -9 0"]
_POLL_SECONDS = 0.05
_PIPE_CAPACITY = 1 << 20


def run_process(
    argv: Sequence[str], cwd: Path, env: Mapping[str, str], stdin: str, timeout: float, sink: Callable[[bytes], None]
) -> int | None:
    """The exit status, or None if it ran out of time. Both of its outputs go to `sink`."""
    with _watched_process_group() as group, tempfile.TemporaryFile() as source:
        source.write(stdin.encode(errors="backslashreplace"))
        source.seek(0)
        try:
            process = subprocess.Popen(
                argv,
                cwd=cwd,
                env=env,
                stdin=source,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                process_group=group,
            )
        except (OSError, ValueError) as error:
            raise CannotJudge(f"cannot start {argv[0]}: {getattr(error, 'strerror', error)}") from None
        with process:
            try:
                return _follow(process, time.monotonic() + timeout, sink)
            finally:
                # The process may have left the process group.
                process.kill()


@contextmanager
def _watched_process_group() -> Iterator[int]:
    null = subprocess.DEVNULL
    with subprocess.Popen(_WATCHDOG, stdin=subprocess.PIPE, stdout=null, stderr=null, process_group=0) as watchdog:
        try:
            yield watchdog.pid
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(watchdog.pid, signal.SIGKILL)


def _follow(process: subprocess.Popen[bytes], deadline: float, sink: Callable[[bytes], None]) -> int | None:
    assert process.stdout
    pipe = process.stdout.fileno()
    poller = select.poll()
    poller.register(pipe, select.POLLIN)
    # A child that it left behind may hold the pipe open, so the end of the output is not waited for.
    while process.poll() is None and time.monotonic() < deadline:
        if not poller.poll(_POLL_SECONDS * 1000):
            continue
        if chunk := os.read(pipe, _PIPE_CAPACITY):
            sink(chunk)
        else:
            with suppress(subprocess.TimeoutExpired):
                process.wait(deadline - time.monotonic())
    if poller.poll(0):
        sink(os.read(pipe, _PIPE_CAPACITY))
    return process.poll()
