"""Takes a terminal's colour codes out of text."""

import re

# pytest writes an escape into XML as `#x1B`.
_COLOUR = re.compile(r"(\x1b|#x1B)\[[0-9;:]*[mK]")


def without_colour(text: str) -> str:
    return _COLOUR.sub("", text)
