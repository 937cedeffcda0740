"""Reads a file that a report names."""

import hashlib
import os
import stat
from dataclasses import dataclass

from verifier.analysis.selectors import BadClaim
from verifier.checks.context import Context
from verifier.errors import CannotJudge

MAX_TEXT_BYTES = 32 * 1024 * 1024


@dataclass(frozen=True)
class File:
    path: str
    content: bytes | None
    """The content is None for a file that is too large to keep."""

    @property
    def text(self) -> str:
        if self.content is None:
            raise CannotJudge(f"{self.path} is over {MAX_TEXT_BYTES >> 20} MB, the most that a check searches")
        return self.content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")

    @property
    def encoding_hint(self) -> str:
        """Return a remark for a message if the file is not UTF-8, which may be why text was not found."""
        try:
            (self.content or b"").decode()
        except UnicodeDecodeError:
            return " (the file is not UTF-8 text)"
        return ""


def read_claimed(context: Context, claimed: str) -> File:
    """Read a file, and log its digest as evidence. Raise BadClaim unless it is a regular file in the workspace."""
    path = context.inside(claimed)
    place = context.root / path
    try:
        mode = os.stat(place).st_mode
    except PermissionError:
        raise CannotJudge(f"cannot read {path}: permission denied") from None
    except OSError:
        raise BadClaim(f"{path} does not exist in the workspace") from None
    if stat.S_ISDIR(mode):
        raise BadClaim(f"{path} is a folder; name its files")
    if not stat.S_ISREG(mode):
        raise BadClaim(f"{path} is not a regular file")
    try:
        with place.open("rb") as file:
            content = file.read(MAX_TEXT_BYTES + 1)
            digest = hashlib.sha256(content)
            context.log_file(path, hashlib.file_digest(file, lambda: digest).hexdigest())
    except OSError as error:
        raise CannotJudge(f"cannot read {path}: {error.strerror}") from None
    if len(content) > MAX_TEXT_BYTES:
        return File(path, None)
    return File(path, content)
