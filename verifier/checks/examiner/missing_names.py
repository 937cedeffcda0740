"""Tells a test that lacks the task's feature from one that lacks something which its writer made up."""

import re

_NAME = r"['\"`]?([\w$./:@\\-]+)"
_MISSING = re.compile(
    "|".join(
        [
            rf"(?:cannot import name|No module named|has no attribute|unexpected keyword argument) {_NAME}",
            rf"(?:Cannot find (?:module|package)|export named|Failed to (?:load url|resolve import)) {_NAME}",
            rf"(?:undefined:|unknown field|unresolved import|cannot find \w+|no \w+ named|symbol: +\w+) {_NAME}",
            rf"(?:uninitialized constant|undefined (?:method|function)|cannot load such file --|Class) {_NAME}",
            rf"(?<!\S){_NAME}['\"`)]? (?:is not (?:defined|a function|a constructor)|undefined \(type|not found)",
        ]
    )
)
_SUFFIX = re.compile(r"\.([cm]?[jt]sx?|rb|php)$")


def missing_names(message: str, source: str) -> set[str]:
    """Return the names that a test's source uses, and that its failure says do not exist."""
    names: set[str] = set()
    for found in _MISSING.finditer(message):
        words = re.findall(r"\w+", _SUFFIX.sub("", found[found.lastindex or 0]))
        names.update(word for word in words[-1:] if _has_word(source, word))
    return names


def made_up(names: set[str], task: str) -> set[str]:
    """Return the names that the task does not give. Prose may spell one in another case."""
    return {name for name in names if not _has_word(task.lower(), name.lower())}


def _has_word(text: str, word: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text))
