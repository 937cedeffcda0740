"""Finds the conflict markers that a change added."""

import re
from collections import Counter

# `=======` alone is an underline. SEARCH and REPLACE mark the edits that some models are asked to write.
_MARKER = re.compile(r"(<{7}|>{7})( (?!SEARCH|REPLACE)\S.*)")
_PROSE = (".md", ".mdx", ".markdown", ".adoc", ".org", ".txt", ".rst")
_FENCE = re.compile(r" {0,3}(```|~~~|#\+(?i:begin|end)_)")


def new_marker(path: str, before: str, after: str, *, is_quoted: bool) -> int | None:
    """Return the line of the first new marker. With `is_quoted`, all stand in strings or comments."""
    if "<<<<<<< " not in after and ">>>>>>> " not in after:
        return None
    lines = after.split("\n")
    then, now = Counter(before.split("\n")), Counter(lines)
    opened = None
    for number, line in enumerate(lines, 1):
        if path.endswith(_PROSE) and (_FENCE.match(line) or (path.endswith(".adoc") and line in ("----", "...."))):
            is_quoted = not is_quoted
        elif _MARKER.fullmatch(line):
            is_new = now[line] > then[line]
            if is_new and not is_quoted:
                return number
            opened = number if is_new and line.startswith("<") else None
        elif opened and re.search(r"\w", line) and now[line] <= then[line] and not any(map(_MARKER.fullmatch, then)):
            # A real conflict can fall inside a docstring or a code block. It surrounds lines that were there before.
            return opened
    return None
