"""Finds out whether a report that matches a schema holds what a selector names."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

from jsonpath.segments import JSONPathChildSegment, JSONPathSegment
from jsonpath.selectors import NameSelector
from referencing import Registry, Resource
from referencing.jsonschema import DRAFT202012

from verifier.analysis.selectors import parse
from verifier.model.strict import as_list

Presence = Literal["never", "optional", "always"]
_WORST_FIRST: tuple[Presence, ...] = ("never", "optional", "always")
MOST_REFERENCES = 20


def presence(selector: str, schema: dict[str, Any]) -> Presence:
    """Tell whether reports that match the schema hold the selected value never, optionally or always.

    Where the schema leaves it open, the answer is `always`, so that nothing is flagged on a guess.
    """
    return _follow(parse(selector).segments, schema, schema)


def _follow(segments: Sequence[JSONPathSegment], schema: object, root: dict[str, Any]) -> Presence:
    if not segments or not isinstance(segments[0], JSONPathChildSegment):
        return "always"
    forms, step = list(_forms(schema, root, MOST_REFERENCES)), segments[0].selectors[0]
    types = {kind for form in forms if "type" in form for kind in as_list(form["type"])}
    if isinstance(step, NameSelector):
        inner = [form["properties"][step.name] for form in forms if step.name in form.get("properties", {})]
        required = any(step.name in form.get("required", ()) for form in forms)
        is_open = any(form.get("patternProperties") or form.get("additionalProperties") for form in forms)
        # An agent is shown the schema, and has no reason to add a field that it does not name.
        is_described = schema is root or any("properties" in form for form in forms)
        if (types and "object" not in types) or (is_described and not (inner or required or is_open)):
            return "never"
        here: Presence = "optional" if inner and not required else "always"
    else:
        if types and not types & {"array", "object"}:
            return "never"
        inner, here = [form["items"] for form in forms if "items" in form], "always"
    deeper: list[Presence] = [_follow(segments[1:], child, root) for child in inner] or ["always"]
    return min(here, max(deeper, key=_WORST_FIRST.index), key=_WORST_FIRST.index)


def _forms(schema: object, root: dict[str, Any], references: int) -> Iterator[dict[str, Any]]:
    """Yield the schema, and each schema that it refers to or combines."""
    if not isinstance(schema, dict):
        return
    yield schema
    if "$ref" in schema and references:
        resolver = Registry().resolver_with_root(Resource.from_contents(root, DRAFT202012))
        yield from _forms(resolver.lookup(schema["$ref"]).contents, root, references - 1)
    for part in (*schema.get("allOf", ()), *schema.get("anyOf", ()), *schema.get("oneOf", ()), schema.get("then")):
        yield from _forms(part, root, references // 2)
