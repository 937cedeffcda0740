"""Runs regular expressions from contracts under a time limit."""

import re

from verifier.errors import CannotJudge

PATTERN_SECONDS = 2


def matches(pattern: str, text: str, advice: str = "") -> bool:
    """Tell whether the pattern is found in the text.

    If time runs out, raise CannotJudge with a message that ends in `advice`.
    """
    import regex  # Most tool hooks need no pattern.

    try:
        return bool(regex.search(translated(pattern), text, timeout=PATTERN_SECONDS))
    except TimeoutError:
        raise CannotJudge(f"the pattern {pattern!r} took more than {PATTERN_SECONDS} s{advice}") from None


def translated(pattern: str) -> str:
    """Respell a pattern for the `regex` package.

    JSON Schema's patterns are ECMAScript's, and the package spells three of their escapes in another way.
    """
    if not any(escape in pattern for escape in (r"\k<", r"\u{", r"\c")):
        return pattern
    return re.sub(r"\\(?:k<(\w+)>|u\{([0-9a-fA-F]+)\}|c([A-Za-z])|.)", _escape, pattern)


def _escape(found: re.Match[str]) -> str:
    group, code_point, control = found.groups()
    if group:
        return f"(?P={group})"
    if code_point:
        return rf"\U{int(code_point, 16):08x}"
    if control:
        return rf"\x{ord(control) % 32:02x}"
    return found[0]
