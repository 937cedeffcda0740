"""Applies JSON Schemas from contracts, with formats checked, no remote `$ref`, and a time limit on patterns."""

import json
import re
from collections.abc import Iterator
from functools import cache, lru_cache
from string import printable
from typing import Annotated, Any
from urllib.parse import quote

import regex
from jsonschema import Draft202012Validator, FormatChecker, SchemaError, ValidationError, validators
from jsonschema.protocols import Validator
from pydantic import AfterValidator
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from verifier.analysis.patterns import matches, translated
from verifier.errors import CannotJudge

MAX_MESSAGE = 300


def validator(schema: dict[str, Any]) -> Validator:
    timed = _with_time_limits(validators.validator_for(schema, Draft202012Validator))
    # An empty registry fetches nothing.
    return timed(schema, format_checker=_formats(), registry=Registry())


@cache
def _with_time_limits(dialect: type[Validator]) -> type[Validator]:
    keywords = {name: check for name, check in _TIMED.items() if name in dialect.VALIDATORS}
    timed: type[Validator] = validators.extend(dialect, keywords)  # type: ignore[no-untyped-call]
    return timed


def violations(schema: dict[str, Any], value: Any) -> Iterator[str]:
    for error in validator(schema).iter_errors(value):
        half = MAX_MESSAGE // 2
        message = error.message
        if len(message) > MAX_MESSAGE:
            message = f"{message[:half]}…{message[-half:]}"
        yield f"{error.json_path}: {message}"


@cache
def _formats() -> FormatChecker:
    formats = FormatChecker()
    # The default mixes all drafts, and has the `time` of draft 3, which takes no offset.
    formats.checkers.update(Draft202012Validator.FORMAT_CHECKER.checkers)

    @formats.checks("regex", raises=regex.error)
    def is_pattern(value: object) -> bool:
        return not isinstance(value, str) or bool(regex.compile(translated(value)))

    def as_uri(name: str) -> None:
        """Check an IRI format by this URI format. An IRI is a URI once what is not ASCII in it has been escaped."""
        formats.checks(name.replace("uri", "iri"))(
            lambda value: not isinstance(value, str) or formats.conforms(quote(value, printable), name)
        )

    as_uri("uri")
    as_uri("uri-reference")
    return formats


def _matches(pattern: str, text: str) -> bool:
    return matches(pattern, text, "; simplify it")


def _pattern(_: Validator, pattern: str, instance: Any, __: Any) -> Iterator[ValidationError]:
    if isinstance(instance, str) and not _matches(pattern, instance):
        yield ValidationError(f"{instance!r} does not match {pattern!r}")


def _pattern_properties(checker: Any, patterns: dict[str, Any], instance: Any, _: Any) -> Iterator[ValidationError]:
    if not isinstance(instance, dict):
        return
    for key, value in instance.items():
        for pattern in patterns:
            if _matches(pattern, key):
                yield from checker.descend(value, patterns[pattern], path=key)


def _additional_properties(checker: Any, allowed: Any, instance: Any, schema: Any) -> Iterator[ValidationError]:
    if isinstance(instance, dict):
        patterns = schema.get("patternProperties", ())
        rest = {
            key: value for key, value in instance.items() if not any(_matches(pattern, key) for pattern in patterns)
        }
        untimed = Draft202012Validator.VALIDATORS["additionalProperties"]
        yield from untimed(checker, allowed, rest, {"properties": schema.get("properties", {})})


def _unevaluated_properties(checker: Any, allowed: Any, instance: Any, schema: Any) -> Iterator[ValidationError]:
    if isinstance(instance, dict):
        patterns = schema.get("patternProperties", ())
        matched = {key: True for key in instance if any(_matches(pattern, key) for pattern in patterns)}
        named = schema | {"patternProperties": {}, "properties": matched | schema.get("properties", {})}
        try:
            yield from Draft202012Validator.VALIDATORS["unevaluatedProperties"](checker, allowed, instance, named)
        except re.error as error:
            raise CannotJudge(
                f"the pattern {error.pattern!r} works only in the same object as unevaluatedProperties; move it there"
            ) from None


# jsonschema's own versions of these match with `re`, which has no time limit and lacks much of ECMAScript's syntax.
_TIMED = {
    "pattern": _pattern,
    "patternProperties": _pattern_properties,
    "additionalProperties": _additional_properties,
    "unevaluatedProperties": _unevaluated_properties,
}


def _usable(schema: dict[str, Any]) -> dict[str, Any]:
    _require_usable(json.dumps(schema))
    return schema


@lru_cache
def _require_usable(text: str) -> None:
    """Raise ValueError for a schema that cannot be applied. A worker meets the same one in each verdict."""
    schema = json.loads(text)
    if not isinstance(schema.get("$schema", ""), str):
        raise ValueError("$schema must be a string")
    try:
        dialect: Any = validators.validator_for(schema, Draft202012Validator)  # its stub lacks format_checker
        dialect.check_schema(schema, format_checker=_formats())
    except SchemaError as error:
        raise ValueError(f"this is not a JSON Schema: at {error.json_path}, {error.message}") from None
    root = Resource.from_contents(schema, DRAFT202012)
    pending = [(root, Registry().resolver_with_root(root))]
    while pending:
        resource, resolver = pending.pop()
        for key in ("$ref", "$dynamicRef"):
            if isinstance(resource.contents, dict) and key in resource.contents:
                try:
                    resolver.lookup(resource.contents[key])
                except Unresolvable:
                    target = resource.contents[key]
                    raise ValueError(
                        f"{key} {target!r} is not in this schema, and remote ones are never fetched; put it in $defs"
                    ) from None
        pending += [(part, resolver.in_subresource(part)) for part in resource.subresources()]


JsonSchema = Annotated[dict[str, Any], AfterValidator(_usable)]
