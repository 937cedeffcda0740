"""Finds the conflict markers that a change added."""

import re
from collections import Counter

# `=======` alone is an underline. SEARCH and REPLACE mark the edits that some models are asked to write.
_MARKER = re.compile(r"(<{7}|>{7}) (?!SEARCH|REPLACE)\S.*")
_PROSE = (".md", ".mdx", ".markdown", ".adoc", ".txt")
_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})(?!.*`)|(-{4}|\.{4})$")


def new_marker(path: str, before: str, after: str) -> int | None:
    """Return the line of the first new marker that is not merely shown in a string, a comment or a code block."""
    if "<<<<<<< " not in after and ">>>>>>> " not in after:
        return None
    lines = after.split("\n")
    then, now = Counter(before.split("\n")), Counter(lines)
    quoted = _in_code_blocks(path, lines) if path.endswith(_PROSE) else _in_strings(path, after)
    had_markers = any(map(_MARKER.fullmatch, then))
    opened = None
    for number, line in enumerate(lines, 1):
        is_new = now[line] > then[line]
        if _MARKER.fullmatch(line):
            if is_new and number not in quoted:
                return number
            opened = number if line.startswith("<") and not had_markers else None
        elif opened and not is_new and re.search(r"\w", line):
            # A real conflict can fall inside a docstring or a code block. It surrounds lines that were there before.
            return opened
    return None


def _in_code_blocks(path: str, lines: list[str]) -> set[int]:
    inside, fence = set(), None
    for number, line in enumerate(lines, 1):
        found = _FENCE.match(line)
        if fence and line.lstrip().startswith(fence):
            fence = None
        elif fence:
            inside.add(number)
        elif found and (found[1] or path.endswith(".adoc")):
            fence = found[1] or found[2]
    return inside


def _in_strings(path: str, text: str) -> set[int]:
    """Return the lines that begin inside a string or a comment."""
    from pygments import lexers, token, util

    try:
        lexer = lexers.get_lexer_for_filename(path, stripnl=False)
    except util.ClassNotFound:
        return set()
    inside: set[int] = set()
    number, starts_line = 1, True
    for kind, piece in lexer.get_tokens(text):
        last = number + piece.count("\n")
        if token.is_token_subtype(kind, token.String) or token.is_token_subtype(kind, token.Comment):
            inside.update(range(number + (not starts_line), last + (not piece.endswith("\n"))))
        number, starts_line = last, piece.endswith("\n") or (starts_line and not piece)
    return inside
