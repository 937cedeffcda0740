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
    """The values of each dotted key, in lower case and with `_` for `-`. Raises ValueError for a broken file."""
    found: dict[str, list[str]] = {}
    try:
        for key, value in islice(_pairs(path, source), MAX_VALUES):
            values = found.setdefault(key.lower().replace("-", "_").lstrip("."), [])
            values += [value.lower() if value in ("True", "False") else value] if value else []
    except (yaml.YAMLError, configparser.Error, RecursionError) as error:
        raise ValueError(str(error)) from error
    return found


def read_flags(source: str) -> dict[str, list[str]]:
    """The thresholds that are given on command lines."""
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
        names = [unquote(field(each, "key")) for each in (pair, *ancestors(pair)) if each.type == "pair"]
        value = field(pair, "value")
        for item in parts(value) if value and value.type == "array" else filter(None, [value]):
            if is_scalar(item) or item.type == "unary_expression":
                yield ".".join(reversed(names)), unquote(item) or text(item)
