"""Evaluates JSONPath selectors, by which a check names the claims in a report."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Annotated, Any, TypeGuard

import jsonpath
from jsonpath.segments import JSONPathChildSegment, JSONPathSegment
from jsonpath.selectors import IndexSelector, NameSelector
from pydantic import AfterValidator

# The keys that lead to a field, with "*" for every list index.
FieldPath = tuple[str, ...]


class BadClaim(Exception):
    """The report lacks a claim that a check must compare, or has it in a form that cannot be compared."""


def is_selector(value: object) -> TypeGuard[str]:
    return isinstance(value, str) and value.startswith(("$.", "$["))


@lru_cache(maxsize=1024)
def parse(selector: str) -> jsonpath.JSONPath:
    try:
        path = jsonpath.compile(selector)
    except jsonpath.JSONPathError as error:
        raise ValueError(f"{selector!r} is not a JSONPath ({error.message}); write it like $.files[*]") from None
    if not isinstance(path, jsonpath.JSONPath):
        raise ValueError(f"{selector!r} joins several paths; give them as a list")
    return path


def _well_formed(value: str) -> str:
    if is_selector(value):
        parse(value)
    return value


def _must_select(value: str) -> str:
    if not is_selector(value):
        raise ValueError(f"{value!r} is not a JSONPath into the report; write it like $.tests_passed")
    return _well_formed(value)


Selector = Annotated[str, AfterValidator(_must_select)]
Value = Annotated[str, AfterValidator(_well_formed)]
"""A value is a selector or a literal."""
Values = Value | list[Value]


def selectors_in(value: object) -> Iterator[str]:
    items = value if isinstance(value, list) else [value]
    yield from filter(is_selector, items)


def select(selector: str, report: dict[str, Any]) -> tuple[list[Any], set[FieldPath]]:
    """Return the values that the selector names, and the fields that it read. An empty list is not an absent one."""
    path = parse(selector)
    nodes = list(jsonpath.finditer("$", report))
    fields: set[FieldPath] = set()
    for segment in path.segments:
        children = []
        for node in nodes:
            found = list(segment.resolve([node]))
            if not isinstance(node.obj, dict | list) or (not found and _names_one(segment)):
                raise BadClaim(f"the report has no {selector}")
            if not node.obj:
                fields.add(_field(node))
            children += found
        nodes = children
    return [node.obj for node in nodes], fields | {_field(node) for node in nodes}


def _names_one(segment: JSONPathSegment) -> bool:
    return isinstance(segment, JSONPathChildSegment) and all(
        isinstance(selector, NameSelector | IndexSelector) for selector in segment.selectors
    )


def _field(node: jsonpath.JSONPathMatch) -> FieldPath:
    return tuple("*" if isinstance(part, int) else part for part in node.parts)


def unchecked_fields(report: dict[str, Any], looked_at: set[FieldPath]) -> list[str]:
    """Return selectors for the largest parts of the report that hold no field that was looked at."""
    above = {field[:depth] for field in looked_at for depth in range(len(field))} | {()}

    def walk(value: Any, field: FieldPath) -> Iterator[FieldPath]:
        if field in looked_at:
            return
        if field not in above:
            yield field
        elif isinstance(value, dict):
            for key, item in value.items():
                yield from walk(item, (*field, key))
        elif isinstance(value, list):
            for item in value:
                yield from walk(item, (*field, "*"))

    return ["$" + "".join(map(_step, field)) for field in dict.fromkeys(walk(report, ()))]


def _step(key: str) -> str:
    if key == "*":
        return "[*]"
    if key.isidentifier():
        return f".{key}"
    return f"[{key!r}]"
