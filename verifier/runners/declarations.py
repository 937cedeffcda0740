"""Tells whether a report declares a test that was changed or removed."""

import re
from fnmatch import fnmatchcase


def declares(entry: str, subject: tuple[str, ...], files: set[str]) -> bool:
    """Tell whether an entry names this test, or its class, file or folder, in any runner's spelling."""
    path, *names = subject
    entry = entry.strip().removeprefix("./")
    # The path of a real file is no pattern, and a bracket in it starts no remark.
    if entry in files:
        return entry == path
    if (file := entry.partition("::")[0]) in files and file != path:
        return False
    if "*" in entry and re.search(r"\w", entry):
        return any(fnmatchcase(spelling, entry) for spelling in (path, names[-1], "::".join(subject)))
    have = _words(" ".join((path, *names)))
    # A remark may follow the name.
    for spelling in (entry, re.split(r" \(|\[| - | — |: ", entry)[0]):
        words = _words(spelling)
        remaining = iter(have)
        ends = [_words(part) for part in (*names, *path.split("/"), path.rpartition("/")[2].partition(".")[0])]
        if words and all(word in remaining for word in words) and any(end == words[-len(end) :] for end in ends):
            return True
    return False


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name)
