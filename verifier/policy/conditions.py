"""Judges a rule's conditions on a tool's name and input, without the imports that would double a hook's time."""

from __future__ import annotations

from verifier import hosts
from verifier.analysis.globs import name_matches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from verifier.model.aliases import Json
    from verifier.model.tool_call import ToolCall


def names_tool(globs: list[str], call: ToolCall, *, or_its_shell: bool = False) -> bool:
    """Tell whether a glob names the call's tool. With `or_its_shell`, one that names the main shell tool counts too."""
    names = [call.contract_name]
    if or_its_shell:
        names.append(hosts.DEFAULT.shell_tools[0])
    return any(name_matches(glob, name) for glob in globs for name in names)


def input_matches(schema: Json | None, value: Json) -> bool:
    """Tell whether the value satisfies the schema. Raise CannotJudge if a pattern takes too long."""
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
    "pattern": lambda pattern, value: not isinstance(value, str) or _searches(pattern, value),
    "required": lambda keys, value: not isinstance(value, dict) or all(key in value for key in keys),
    "properties": lambda schemas, value: (
        not isinstance(value, dict)
        or all(_simply_satisfies(schemas[key], value[key]) for key in schemas if key in value)
    ),
}


def _searches(pattern: str, text: str) -> bool:
    from verifier.analysis.patterns import matches

    return matches(pattern, text)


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
