"""Reads a configuration file, in whichever format, as a flat list of settings."""

import configparser
import re
import tomllib
from collections.abc import Iterator
from itertools import islice

import yaml
from tree_sitter import Node

from verifier.analysis.syntax.constants import is_scalar
from verifier.analysis.syntax.tree import ancestors, field, find, language_of, parse, parts, text, unquote

MAX_VALUES = 20_000
"""YAML aliases can make a small file stand for a huge tree."""

_FLAG = re.compile(r"--((?:cov-)?fail-under(?:-lines)?|max-warnings)[= ](\d+(?:\.\d+)?)")


def read_settings(path: str, source: str) -> dict[str, list[str]]:
    """Return the values of each dotted key, or raise ValueError for a broken file.

    The keys are in lower case, with `_` for `-`.
    """
    found: dict[str, list[str]] = {}
    try:
        for key, value in islice(_pairs(path, source), MAX_VALUES):
            values = found.setdefault(key.lower().replace("-", "_").lstrip("."), [])
            if value in ("True", "False"):
                values.append(value.lower())
            elif value:
                values.append(value)
    except (yaml.YAMLError, configparser.Error, RecursionError) as error:
        raise ValueError(str(error)) from error
    return found


def read_flags(source: str) -> dict[str, list[str]]:
    """Return the thresholds that are given on command lines."""
    found: dict[str, list[str]] = {}
    for name, value in _FLAG.findall(source):
        found.setdefault(f"--{name}", []).append(value)
    return found


def _pairs(path: str, source: str) -> Iterator[tuple[str, str]]:
    if path.endswith(".toml"):
        yield from _flattened("", tomllib.loads(source))
    elif path.endswith((".yml", ".yaml")):
        yield from _flattened("", yaml.load(source, yaml.BaseLoader))
    elif path.endswith("ignore"):
        yield from (("ignore", line.strip()) for line in source.split("\n") if not line.startswith(("#", "!")))
    elif language_of(path):
        yield from _in_script(parse(path, source))
    elif source.lstrip().startswith(("{", "/")):
        # These files may hold comments and trailing commas, as JavaScript does.
        yield from _in_script(parse("settings.js", f"({source}\n)"))
    else:
        parser = configparser.ConfigParser(
            interpolation=None, strict=False, allow_no_value=True, inline_comment_prefixes="#"
        )
        parser.read_string(source)
        for section in parser.sections():
            for key, value in parser.items(section):
                yield from ((f"{section}.{key}", item.strip()) for item in re.split(r"[,\n]", value or ""))


def _flattened(key: str, value: object) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _flattened(f"{key}.{name}", inner)
    elif isinstance(value, list):
        yield key, ""
        for inner in value:
            yield from _flattened(key, inner)
    else:
        yield key, str(value)


def _in_script(root: Node) -> Iterator[tuple[str, str]]:
    for pair in find(root, "pair"):
        names = [unquote(field(node, "key")) for node in (pair, *ancestors(pair)) if node.type == "pair"]
        value = field(pair, "value")
        if not value:
            continue
        items = parts(value) if value.type == "array" else [value]
        for item in items:
            if is_scalar(item) or item.type == "unary_expression":
                yield ".".join(reversed(names)), unquote(item) or text(item)
