"""Regular expressions from contracts, under a time limit."""

from verifier.errors import CannotJudge

PATTERN_SECONDS = 2


def matches(pattern: str, text: str, advice: str = "") -> bool:
    """`advice` ends the message of the CannotJudge that it raises when time runs out."""
    import regex  # Most tool hooks need no pattern.

    try:
        return bool(regex.search(pattern, text, timeout=PATTERN_SECONDS))
    except TimeoutError:
        raise CannotJudge(f"the pattern {pattern!r} took more than {PATTERN_SECONDS} s{advice}") from None
