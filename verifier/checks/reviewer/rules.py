"""Finds the project's instruction files that apply to some paths."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from verifier import hosts
from verifier.analysis.syntax.sources import Sources
from verifier.redaction.redactor import Redactor

MAX_RULES = 60_000
MAX_FILE = 30_000

# A file takes in another with `@path`, and a link reads as the path that it holds.
_REFERENCE = re.compile(r"(?:(?<!\S)@|\A(?=\S+\Z))(\S+\.(?:md|txt|rst))\b")


@dataclass(frozen=True)
class InstructionFile:
    path: str
    folder: PurePosixPath
    """Its rules hold in this folder."""
    text: str


def instruction_files(start: Sources, changed: Iterable[str], redactor: Redactor) -> list[InstructionFile]:
    """Return the outermost first, cut to fit. They are read at the start, since the agent could have edited them."""
    folders = {folder for path in changed for folder in PurePosixPath(path).parents}
    found, room = [], MAX_RULES
    for folder, path in dict.fromkeys(_paths(start, folders)):
        if text := redactor.text(start.text(path))[: min(room, MAX_FILE)]:
            found.append(InstructionFile(path, folder, text))
            room -= len(text)
    return found


def _paths(start: Sources, folders: set[PurePosixPath]) -> Iterator[tuple[PurePosixPath, str]]:
    documents = sorted(path for path in start.paths if path.endswith(".md"))
    for folder in sorted(folders):
        prefix = "".join(f"{part}/" for part in folder.parts)
        for path in (path for path in documents if path.startswith(prefix)):
            if any(fnmatchcase(path.removeprefix(prefix), glob) for glob in hosts.INSTRUCTION_FILES):
                yield folder, path
                for name in _REFERENCE.findall(start.text(path)):
                    yield folder, posixpath.normpath(posixpath.join(posixpath.dirname(path), name))
