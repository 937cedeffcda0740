"""Keeps a bounded part of tool inputs and outputs, so that memory does not follow the transcript."""

from sys import intern
from typing import Any

MAX_NESTING = 128
MAX_TEXT = 2_000
# Checks parse commands and compare paths, so these get far more room than other text.
MAX_EXACT = 200_000
_EXACT_KEYS = frozenset({"command", "file_path", "notebook_path", "path", "url"})
# Edits are replayed, so long ones are kept whole until they come to this many characters.
EDITS_TOTAL = 1_000_000
_EDIT_KEYS = frozenset({"content", "old_string", "new_string", "file_text", "old_str", "new_str"})
# Once this many characters are kept, both limits shrink.
ROOMY_TOTAL = 16_000_000
TIGHT_TEXT, TIGHT_EXACT = 100, 4_096
MARK = "\n[... clipped ...]\n"
# What a list item or a field costs besides its text, in characters.
_ITEM_COST = 64


class Clipper:
    def __init__(self) -> None:
        self._kept = 0
        self._edits_room = EDITS_TOTAL

    def arguments(self, arguments: dict[str, Any], depth: int = 1) -> dict[str, Any]:
        return {intern(key): self._argument(key, value, depth) for key, value in arguments.items()}

    def text(self, text: str, exact: bool = False) -> str:
        """Return the text, or its start and its end if it is too long."""
        limit = MAX_EXACT if exact else MAX_TEXT
        if self._kept >= ROOMY_TOTAL:
            limit = TIGHT_EXACT if exact else TIGHT_TEXT
        if len(text) > limit:
            half = limit // 2
            text = f"{text[:half]}{MARK}{text[-half:]}"
        self._kept += len(text)
        return text

    def _argument(self, key: str, value: Any, depth: int) -> Any:
        if key in _EDIT_KEYS and isinstance(value, str) and MAX_TEXT < len(value) <= self._edits_room:
            self._edits_room -= len(value)
            return self._value(value, depth, exact=True)
        return self._value(value, depth, key in _EXACT_KEYS)

    def _value(self, value: Any, depth: int, exact: bool) -> Any:
        self._kept += _ITEM_COST
        if isinstance(value, str):
            return self.text(value, exact)
        if not isinstance(value, dict | list):
            return value
        if depth >= MAX_NESTING:
            raise RecursionError
        if self._kept >= ROOMY_TOTAL:
            return type(value)()
        if isinstance(value, dict):
            return self.arguments(value, depth + 1)
        return [self._value(item, depth + 1, exact) for item in value[:MAX_TEXT]]
