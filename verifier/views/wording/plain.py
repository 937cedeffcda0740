"""Formats small pieces of text that people and models read."""

_CONTROLS = [*range(0x20), *range(0x7F, 0xA0), 0x2028, 0x2029, *range(0x202A, 0x202F), *range(0x2066, 0x206A)]
_VISIBLE = {code: f"\\u{code:04x}" for code in _CONTROLS if chr(code) not in "\n\t"}


def printable(text: object) -> str:
    """Return the text with its control characters spelled out, so that it cannot drive a terminal."""
    return str(text).translate(_VISIBLE).encode(errors="backslashreplace").decode()


def indented(text: str) -> str:
    """Indent all lines but the first, so that text from an agent cannot start a line and pass for a verdict."""
    return text.replace("\n", "\n    ")


def count(number: int, noun: str) -> str:
    if number == 1:
        return f"{number} {noun}"
    return f"{number} {noun}s"


def shortened(text: str, limit: int) -> str:
    """Return the text on one line, cut after `limit` characters."""
    line = " ".join(text.split())
    if len(line) <= limit:
        return line
    return f"{line[:limit]}…"


def duration(seconds: float) -> str:
    for size, unit in ((86_400, "d"), (3600, "h"), (60, "min")):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    if seconds >= 10:
        return f"{seconds:.0f} s"
    return f"{max(seconds, 0):.1f} s"


def ago(seconds: float) -> str:
    return f"{duration(seconds)} ago"
