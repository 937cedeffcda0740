"""Lays out JSON as Prettier and Biome do. What an edit leaves unchanged keeps its text."""

import json
import re
from dataclasses import dataclass, replace
from typing import Any, Self

_BETWEEN_VALUES = re.compile(r"[\s,:]*")


@dataclass(frozen=True)
class JsonLayout:
    indent: str = "  "
    newline: str = "\n"
    width: int = 80
    tab_width: int = 2

    def as_in(self, text: str) -> Self:
        """Return this layout with the indentation and line ends that the text shows."""
        layout = self
        if indented := re.search(r'\n([ \t]+)"', text):
            layout = replace(layout, indent=indented[1])
        if "\n" in text:
            newline = "\r\n" if "\r\n" in text else "\n"
            layout = replace(layout, newline=newline)
        return layout


def render(value: Any, layout: JsonLayout, old_text: str = "") -> str:
    old = old_text.replace("\r\n", "\n").strip()
    return f"{_render(value, layout, old, margin='', taken=0)}\n".replace("\n", layout.newline)


def _render(value: Any, layout: JsonLayout, old: str, *, margin: str, taken: int) -> str:
    """Return the value's text. `taken` counts the characters of its key and comma, which share its line."""
    if old and json.loads(old) == value:
        return old
    one_line = json.dumps(value, ensure_ascii=False)
    if not value or not isinstance(value, dict | list):
        return one_line
    room = layout.width - len(margin.expandtabs(layout.tab_width)) - taken
    if isinstance(value, list) and len(one_line) <= room and not any(isinstance(item, dict) for item in value):
        return one_line

    old_parts, inner = _parts(old), margin + layout.indent
    if isinstance(value, dict):
        brackets, old_members = "{}", {}
        if old.startswith("{"):
            old_members = dict(zip(map(json.loads, old_parts[::2]), old_parts[1::2], strict=True))
        members = [(f"{_quoted(key)}: ", item, old_members.get(key, "")) for key, item in value.items()]
    else:
        brackets = "[]"
        members = [("", item, _text_of(item, old_parts)) for item in value]
    lines = []
    for number, (label, item, old_item) in enumerate(members, 1):
        comma = "," if number < len(members) else ""
        lines.append(inner + label + _render(item, layout, old_item, margin=inner, taken=len(label + comma)) + comma)
    return "\n".join([brackets[0], *lines, margin + brackets[1]])


def _quoted(key: str) -> str:
    return json.dumps(key, ensure_ascii=False)


def _text_of(item: Any, texts: list[str]) -> str:
    return next((text for text in texts if json.loads(text) == item), "")


def _parts(text: str) -> list[str]:
    """Return the texts of a list's items, or of an object's keys and values in turn."""
    if not text.startswith(("{", "[")):
        return []
    parts, decoder, end = [], json.JSONDecoder(), 1
    while (gap := _BETWEEN_VALUES.match(text, end)) and gap.end() < len(text) - 1:
        end = decoder.raw_decode(text, gap.end())[1]
        parts.append(text[gap.end() : end])
    return parts
