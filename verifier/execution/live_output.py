"""Keeps the last line that a running program has printed beside its log, for whoever waits."""

import time
from contextlib import suppress
from pathlib import Path

from verifier.redaction.patterns import redact
from verifier.redaction.values import SecretValues
from verifier.runners.model import plain
from verifier.store.files import remove, write_bytes

SUFFIX = ".live"
EVERY_SECONDS = 1
MAX_SHOWN = 80


class LiveOutput:
    def __init__(self, log: Path, secrets: SecretValues) -> None:
        self._path = log.with_suffix(SUFFIX)
        self._secrets = secrets
        self._due = time.monotonic() + EVERY_SECONDS

    def update(self, output: bytearray) -> None:
        if time.monotonic() < self._due:
            return
        self._due = time.monotonic() + EVERY_SECONDS
        # Redact before cutting: part of a secret would not be recognised.
        text = redact(self._secrets.hide(plain(output.decode(errors="replace"))))
        last = text.strip().replace("\r", "\n").rpartition("\n")[2]
        with suppress(OSError):
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_bytes(str(self._path), last[-MAX_SHOWN:].encode())

    def end(self) -> None:
        with suppress(OSError):
            remove(str(self._path))


def last_line(logs: Path) -> str:
    """Return the last line of the program that is writing its log in this folder, or an empty string if none is."""
    for path in logs.glob(f"*{SUFFIX}"):
        with suppress(OSError):
            return path.read_text(encoding="utf-8", errors="replace")
    return ""
