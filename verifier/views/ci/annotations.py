"""A verdict's findings, each at a line of a file where it has one."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from verifier.model.verdict import StoredCheck, StoredLocation, StoredVerdict


@dataclass(frozen=True)
class Annotation:
    check: StoredCheck
    level: Literal["error", "warning"]
    message: str
    path: str | None = None
    """From the top of the repository."""
    line: int = 1


def annotations_of(verdict: StoredVerdict, folder: str) -> list[Annotation]:
    return [each for check in verdict["checks"] for each in _of_check(check, verdict, folder)]


def _of_check(check: StoredCheck, verdict: StoredVerdict, folder: str) -> Iterator[Annotation]:
    if check["status"] in ("passed", "skipped"):
        return
    level: Literal["error", "warning"] = "warning" if check["status"] == "warned" else "error"
    locations = check.get("locations") or _changed_files_named(check["message"], verdict)
    for each in locations:
        path = posixpath.normpath(posixpath.join(folder, each["path"]))
        yield Annotation(check, level, each["message"], path, max(each["line"], 1))
    if not locations:
        yield Annotation(check, level, check["message"])


def _changed_files_named(message: str, verdict: StoredVerdict) -> list[StoredLocation]:
    found: list[StoredLocation] = []
    for path in verdict["evidence"].get("changed") or ():
        if path in message and (named := re.search(rf"(?<![\w./-]){re.escape(path)}(?::(\d+))?(?![\w/-])", message)):
            found.append({"path": path, "line": int(named[1] or 1), "message": message})
    return found
