"""Globs and schemas, matched without the imports that would double a hook's time."""

from __future__ import annotations

from verifier.analysis.patterns import matches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from verifier.store.codec import Json


def fits(glob: str, text: str) -> bool:
    if "[" in glob or "?" in glob:
        from fnmatch import fnmatchcase

        return fnmatchcase(text, glob)
    first, *others = glob.split("*")
    if not others or not text.startswith(first):
        return text == glob
    at = len(first)
    for part in others[:-1]:
        if (at := text.find(part, at)) < 0:
            return False
        at += len(part)
    return text[at:].endswith(others[-1])


def names_tool(globs: list[str], tool: str) -> bool:
    return any(fits(glob, "Agent" if tool == "Task" else tool) for glob in globs)


def covers(globs: Sequence[str], path: str) -> bool:
    """Gitignore-style: the last glob that matches the relative path, or a folder above it, decides."""
    names = path.split("/")
    for glob in reversed(globs):
        if _reaches(glob.removeprefix("!"), names):
            return not glob.startswith("!")
    return False


def _reaches(glob: str, names: list[str]) -> bool:
    parts = [part for part in glob.split("/") if part not in ("", ".")]
    if "/" not in glob.rstrip("/"):
        parts.insert(0, "**")
    if parts[-1:] == ["**"]:
        parts.append("*")
    if glob.endswith("/"):
        parts.append("*")
    reached = {0}
    for part in parts:
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(names) and fits(part, names[at])}
        if not reached:
            return False
    return True


def satisfies(schema: Json | None, value: Json) -> bool:
    """Raises CannotJudge if a pattern takes too long."""
    if schema is None or _is_simple(schema):
        return _simply_satisfies(schema or {}, value)
    from verifier.analysis.schemas import validator

    return validator(schema).is_valid(value)


_TYPES = {"object": dict, "string": str, "boolean": bool, "array": list}
# The keywords that most rules need. jsonschema, which does the others, takes six times as long as a hook to import.
_KEYWORDS: dict[str, Callable[[Any, Any], bool]] = {
    "type": lambda name, value: isinstance(value, _TYPES[name]),
    "const": lambda constant, value: type(value) is type(constant) and value == constant,
    "enum": lambda constants, value: any(_KEYWORDS["const"](constant, value) for constant in constants),
    "pattern": lambda pattern, value: not isinstance(value, str) or matches(pattern, value),
    "required": lambda keys, value: not isinstance(value, dict) or all(key in value for key in keys),
    "properties": lambda schemas, value: (
        not isinstance(value, dict)
        or all(_simply_satisfies(schemas[key], value[key]) for key in schemas if key in value)
    ),
}


def _is_simple(schema: object) -> bool:
    return (
        isinstance(schema, dict)
        and schema.keys() <= _KEYWORDS.keys()
        and schema.get("type", "object") in tuple(_TYPES)
        and all(isinstance(constant, str | bool) for constant in (schema.get("const", ""), *schema.get("enum", ())))
        and all(map(_is_simple, schema.get("properties", {}).values()))
    )


def _simply_satisfies(schema: Json, value: object) -> bool:
    return all(_KEYWORDS[keyword](setting, value) for keyword, setting in schema.items())
