"""Reads the findings that are about a whole file, as those of a format check are."""

import re
from collections.abc import Callable
from itertools import combinations

from verifier.runners.linting.model import WHOLE_FILE, Diagnostic

NOT_FORMATTED = "not formatted"
ABOUT_FORMAT = re.compile(r"(?i)\b(re|un)?format|fmt\b|^diff\b|organize-?imports|can be fixed")
_MAX_WORDS = 20
# A level or a number may come before a name, and a time or a hunk's line after it.
_DECORATION = re.compile(r"^(\[warn\]|ERROR:|\s*\d+\)) | \(\d+m?s\)$|(:| at line )\d+:$| ━+$")
# These are lines of a diff or of quoted code, and commands that a script echoes.
_NO_STATEMENT = re.compile(r"^[\s+>$#-]| --?[a-z]")


def read_named_file(line: str, locate: Callable[[str, bool], str | None]) -> Diagnostic | None:
    """Return the file that a line calls unformatted. If the line is only a file's name, the finding has no message."""
    text = _DECORATION.sub("", line)
    words = text.split(" ")
    if not text or len(words) > _MAX_WORDS or _NO_STATEMENT.search(text):
        return None
    if path := locate(text, False):
        return Diagnostic(path, WHOLE_FILE, "")
    if not ABOUT_FORMAT.search(text):
        return None
    # A name may have spaces, so the longest is tried first.
    for first, end in sorted(combinations(range(len(words) + 1), 2), key=lambda span: span[0] - span[1]):
        if path := locate(" ".join(words[first:end]), False):
            said = " ".join(words[:first] + words[end:])
            if ABOUT_FORMAT.search(said):
                return Diagnostic(path, WHOLE_FILE, said if "Imports" in said else NOT_FORMATTED)
    return None
