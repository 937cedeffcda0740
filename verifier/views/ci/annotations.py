"""Places each of a verdict's findings at a line of a file, where it has one."""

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
    """The path is relative to the top of the repository."""
    line: int = 1


def annotations_of(verdict: StoredVerdict, folder: str) -> list[Annotation]:
    """Return errors before warnings, and each check's first place before any second, since GitHub keeps only ten."""
    ranked = []
    for check in verdict["checks"]:
        for place, annotation in enumerate(_of_check(check, verdict, folder)):
            ranked.append(((annotation.level != "error", place, check["status"] != "failed"), annotation))
    return [annotation for _, annotation in sorted(ranked, key=lambda pair: pair[0])]


def _of_check(check: StoredCheck, verdict: StoredVerdict, folder: str) -> Iterator[Annotation]:
    if check["status"] in ("passed", "skipped"):
        return
    level: Literal["error", "warning"] = "warning" if check["status"] == "warned" else "error"
    locations = check.get("locations", [])
    # A line of an example, or of a model's error, is no line of the branch.
    if not (locations or check.get("test_files") or check.get("usage")):
        locations = _changed_files_named(check["message"], verdict)
    for location in locations:
        path = posixpath.normpath(posixpath.join(folder, location["path"]))
        yield Annotation(check, level, location["message"], path, max(location["line"], 1))
    if not locations:
        yield Annotation(check, level, check["message"])


def _changed_files_named(message: str, verdict: StoredVerdict) -> list[StoredLocation]:
    found: list[StoredLocation] = []
    for path in verdict["evidence"].get("changed") or ():
        if path in message and (named := re.search(rf"(?<![\w./-]){re.escape(path)}(?::(\d+))?(?![\w/-])", message)):
            found.append({"path": path, "line": int(named[1] or 1), "message": message})
    return found
