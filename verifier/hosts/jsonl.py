"""Streams a JSONL transcript, a line at a time."""

import codecs
import json
import os
import stat
from collections.abc import Callable
from typing import BinaryIO, Protocol

from pydantic_core import from_json

from verifier.errors import CannotJudge
from verifier.model.aliases import Json
from verifier.model.transcript import Transcript

MAX_LINE_BYTES = 64 * 1024 * 1024
_BUFFER_BYTES = 256 * 1024


class RowReader(Protocol):
    """A row reader takes a host's rows in file order."""

    def add(self, row: Json) -> None: ...

    def transcript(self) -> Transcript: ...


class TranscriptReader:
    """This follows a transcript that the host may still be writing."""

    def __init__(
        self, path: str | os.PathLike[str], begin: Callable[[], RowReader], may_matter: Callable[[bytes], bool]
    ) -> None:
        self._path, self._begin, self._may_matter = os.fspath(path), begin, may_matter
        self._start_over()

    def catch_up(self) -> Transcript:
        """Read what was appended since the last call. The result is updated in place by later calls."""
        try:
            status = os.stat(self._path)
            if not stat.S_ISREG(status.st_mode):
                raise CannotJudge(f"the transcript {self._path} is not a regular file")
            if status.st_size < self._offset:
                self._start_over()
            with open(self._path, "rb", buffering=_BUFFER_BYTES) as file:
                file.seek(self._offset)
                self._read(file)
        except OSError as error:
            raise CannotJudge(f"cannot read the transcript {self._path}: {error.strerror}") from None
        except RecursionError:
            raise CannotJudge(f"the transcript {self._path} has a row that is nested too deeply") from None
        if self._offset and not self._has_rows:
            raise CannotJudge(f"{self._path} is not a transcript: it should hold one JSON object a line, in UTF-8")
        return self._conversation.transcript()

    def _start_over(self) -> None:
        self._offset = 0
        self._has_rows = False
        self._conversation = self._begin()

    def _read(self, file: BinaryIO) -> None:
        while line := file.readline(MAX_LINE_BYTES + 1):
            if len(line) > MAX_LINE_BYTES:
                raise CannotJudge(f"the transcript {self._path} has a line of more than {MAX_LINE_BYTES >> 20} MB")
            if not self._take(line.removeprefix(codecs.BOM_UTF8)) and not line.endswith(b"\n"):
                return  # half written: the next call reads it again
            self._offset += len(line)

    def _take(self, line: bytes) -> bool:
        """Take a line, and return whether it was parsed.

        A search for bytes rules out most, which are not conversation.
        """
        if self._has_rows and not self._may_matter(line):
            return False
        try:
            row = _parse(line)
        except ValueError:
            return False  # a host that was killed leaves half a line, and a resumed one writes on after it
        if isinstance(row, dict):
            self._has_rows = True
            self._conversation.add(row)
        return True


def _parse(line: bytes) -> object:
    try:
        return from_json(line, cache_strings="keys")
    except ValueError:
        # The quick parser refuses lone surrogates, which the host writes when it cuts a text inside a character.
        return json.loads(line.decode(errors="replace"))
