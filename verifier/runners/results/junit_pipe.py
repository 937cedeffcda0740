"""Collects the JUnit XML that any number of runs write to one path, which is a named pipe."""

import os
import selectors
import threading
from collections.abc import Iterator
from pathlib import Path

from verifier.runners.model import MAX_RESULT_BYTES, CaseResult
from verifier.runners.results.junit import read_junit
from verifier.runners.results.sources import has_results

_DECLARATION = b"<?xml "
_POLL_SECONDS = 0.05


class JUnitPipe:
    def __init__(self, path: Path) -> None:
        os.mkfifo(path)
        self._path, self._received = path, bytearray()
        self._closing = threading.Event()
        # While it is open for writing too, the end of one run is not the end of the pipe.
        descriptor = os.open(path, os.O_RDWR)
        self._reader = threading.Thread(target=self._receive, args=(descriptor,), daemon=True)
        self._reader.start()

    def close(self) -> None:
        self._closing.set()
        self._reader.join()

    def read(self) -> Iterator[CaseResult]:
        self.close()
        file = self._path.with_name("junit.xml")
        file.write_bytes(self._received)
        if has_results(file):
            for document in filter(None, self._received.split(_DECLARATION)):
                file.write_bytes(_DECLARATION + document)
                yield from read_junit(file)

    def _receive(self, descriptor: int) -> None:
        with open(descriptor, "rb", buffering=0) as pipe, selectors.DefaultSelector() as waiting:
            waiting.register(pipe, selectors.EVENT_READ)
            while len(self._received) <= MAX_RESULT_BYTES or not self._closing.is_set():
                is_closing = self._closing.is_set()
                if waiting.select(0 if is_closing else _POLL_SECONDS):
                    self._received += pipe.read(1 << 16)
                    del self._received[MAX_RESULT_BYTES + 1 :]
                elif is_closing:
                    return
