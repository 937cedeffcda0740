"""Keeps a program's output within limits, and writes its log."""

from pathlib import Path
from typing import IO

from verifier.errors import CannotJudge
from verifier.execution.live_output import LiveOutput
from verifier.redaction.patterns import redact
from verifier.redaction.values import SecretValues
from verifier.runners.model import MAX_RESULT_BYTES, plain

MAX_TAIL_CHARACTERS = 4000
MAX_LOG_BYTES = 256 * 1024


class Output:
    """Keeps the end of the output in memory, and all of it in `spool` for a runner whose results are its output."""

    def __init__(self, spool: IO[bytes] | None, log: Path | None, secrets: SecretValues) -> None:
        self._spool, self._log, self._secrets = spool, log, secrets
        self._live = LiveOutput(log, secrets) if log else None
        self._end = bytearray()
        self._size = 0

    def add(self, chunk: bytes) -> None:
        self._size += len(chunk)
        self._end += chunk
        del self._end[:-MAX_LOG_BYTES]
        if self._live:
            self._live.update(self._end)
        if self._spool:
            if self._size > MAX_RESULT_BYTES:
                raise CannotJudge(f"the program printed more than the limit of {MAX_RESULT_BYTES >> 20} MB")
            self._spool.write(chunk)

    def finish(self) -> str:
        """Write the log, and return its text."""
        if self._live:
            self._live.end()
        text = plain(self._end.decode(errors="replace"))
        if self._size > MAX_LOG_BYTES:
            # Drop the cut first line: redaction would not recognise part of a secret.
            kept = text.partition("\n")[2] or text[-MAX_TAIL_CHARACTERS:]
            text = f"(the end of {self._size} bytes)\n{kept}"
        text = redact(self._secrets.hide(text))
        if log := self._log:
            log.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            log.touch(mode=0o600)
            log.write_text(text, encoding="utf-8")
        return text
