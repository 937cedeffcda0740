"""Runs a shell line and redacts its output as it comes, for a host that shows output to the agent before any hook."""

import json
import os
import select
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from typing import NoReturn

from verifier.policy.output import redaction

QUIET_SECONDS = 0.1
LONGEST_HOLD_SECONDS = 1
CHUNK_BYTES = 1 << 16
MAX_HELD_BYTES = 1 << 20
NO_LINE = "The contract hides parts of this command's output, which needs bash or zsh. Run it with one as the shell."


def main() -> NoReturn:
    """Run a script, less its first line, which started this program. The arguments are rules, shell and script."""
    rules, shell, script = sys.argv[1:]
    if not script:
        sys.exit(NO_LINE)
    hiding = json.loads(rules)
    command = [shell, "-c", script.partition("\n")[2]]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        # An interrupt reaches the whole group, and what the command prints as it ends must still be passed on.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, lambda *_: process.terminate())
        _relay(process, lambda data: _show(redaction(hiding), data))
    if process.returncode < 0:  # A signal ended it.
        sys.exit(128 - process.returncode)
    sys.exit(process.returncode)


def _relay(process: subprocess.Popen[bytes], show: Callable[[bytes], None]) -> None:
    """Pass on whole lines, and those that were printed together in one piece, so that no secret is cut in two."""
    assert process.stdout
    source, held, shown_at = process.stdout.fileno(), b"", time.monotonic()
    # A process that the command left behind may hold the pipe for ever.
    while process.poll() is None:
        is_quiet = not select.select([source], [], [], QUIET_SECONDS)[0]
        if not is_quiet:
            chunk = os.read(source, CHUNK_BYTES)
            if not chunk:
                break
            held += chunk
        if is_quiet or len(held) > MAX_HELD_BYTES or time.monotonic() - shown_at > LONGEST_HOLD_SECONDS:
            end = _safe_end(held)
            if not end and len(held) > MAX_HELD_BYTES:
                end = len(held)
            show(held[:end])
            held, shown_at = held[end:], time.monotonic()
    if select.select([source], [], [], 0)[0]:
        held += os.read(source, MAX_HELD_BYTES)
    show(held)


def _safe_end(held: bytes) -> int:
    """Return where the last whole line ends, outside any key that has begun and not ended."""
    key = held.rfind(b"-----BEGIN ")
    is_in_key = key > held.rfind(b"-----END ") and len(held) - key < CHUNK_BYTES
    end = key if is_in_key else len(held)
    return held.rfind(b"\n", 0, end) + 1


def _show(clean: Callable[[str], str], data: bytes) -> None:
    if data:
        sys.stdout.buffer.write(clean(data.decode(errors="surrogateescape")).encode(errors="surrogateescape"))
        sys.stdout.flush()
