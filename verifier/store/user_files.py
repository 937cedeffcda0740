"""Reads files that users write, with errors that name the file, the place and the fix."""

import json
import re
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

from verifier.errors import ConfigError

MAX_FILE_BYTES = 1 << 20
# The first group keeps strings whole.
_COMMENT_OR_LAST_COMMA = rb"""("(?:\\.|[^"\\])*")|//.*|/\*(?s:.*?)\*/|,(?=\s*[}\]])"""


def as_text(data: bytes, file: str) -> str:
    if len(data) > MAX_FILE_BYTES:
        raise ConfigError(f"{file}: it is larger than the limit of {MAX_FILE_BYTES} bytes")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise ConfigError(f"{file}: it is not UTF-8 (byte {error.start}); save it as UTF-8") from None


def as_object(data: bytes, file: str) -> dict[str, Any]:
    try:
        value = json.loads(as_text(data, file), object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise ConfigError(f"{file}: {_syntax_problem(error)}") from None
    except RecursionError:
        raise ConfigError(f"{file}: it is nested too deeply") from None
    except ValueError as error:
        raise ConfigError(f"{file}: {error}") from None
    if not isinstance(value, dict):
        raise ConfigError(f"{file}: it must hold one JSON object, in braces")
    return value


def as_commented_object(data: bytes, file: str) -> dict[str, Any]:
    """Read another tool's JSON, which may have comments and trailing commas, or be empty."""
    as_text(data, file)
    for _ in range(2):  # A comment may stand between a last comma and its bracket.
        data = re.sub(_COMMENT_OR_LAST_COMMA, rb"\1", data)
    return as_object(data.strip() or b"{}", file)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        if key in members:
            raise ValueError(f"the key {key!r} stands twice in one object, so the first would be lost; merge them")
        members[key] = value
    return members


def _syntax_problem(error: json.JSONDecodeError) -> str:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if before.endswith(",") and after.startswith(("]", "}")):
        error = json.JSONDecodeError("JSON allows no trailing comma; remove it", error.doc, len(before) - 1)
    elif after.startswith(("//", "/*", "#")):
        error = json.JSONDecodeError("JSON allows no comments; remove this one", error.doc, error.pos)
    return f"line {error.lineno}, column {error.colno}: {error.msg}"


def suggest(word: object, known: Iterable[str]) -> str:
    choices = sorted(known)
    close = get_close_matches(str(word), choices, 1)
    if close:
        return f"did you mean {close[0]!r}?"
    return f"the choices are {', '.join(choices)}"
