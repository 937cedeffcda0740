"""Finds the conditions under which a test file skips its tests."""

import re

from verifier.analysis.syntax.sources import Sources

_GUARD = re.compile(
    r"(?:importorskip|skipif|skipIf|skipUnless|runIf)\(\s*[^\n,]*"
    r"|\btry:?(?: \{)?\n(?:.*\b(?:import|require)\b.*\n){1,4}|^[ \t]*+if .*+\n.*\b(?:skip|skipTest|SkipTest)\(",
    re.MULTILINE,
)
_IMPORT = re.compile(r"^[ \t]*+(?:from \S+ import (?:\([^)]*\)|.*)|import .*|.*\brequire\(.*)", re.MULTILINE)
_WORD = re.compile(r"\w+")
_NAME = re.compile(r"(?<![\w.])\w+")
_KEYWORDS = {"from", "import", "as", "const", "require"}


def has_guard_on_project(sources: Sources, path: str) -> bool:
    """Tell whether a skip in the file depends on a module of the project, or on something imported from one."""
    source = sources.text(path)
    own_names = set(sources.module_names)
    for line in _IMPORT.findall(source):
        words = set(_WORD.findall(line))
        if not words.isdisjoint(sources.module_names):
            own_names |= words - _KEYWORDS
    return any(not own_names.isdisjoint(_NAME.findall(guard)) for guard in _GUARD.findall(source))
