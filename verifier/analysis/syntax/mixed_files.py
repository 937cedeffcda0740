"""Files that hold both the project's code or settings and its tests or their settings."""

import json
import re
import tomllib
from collections.abc import Iterator

from tree_sitter import Node

from verifier.analysis.syntax.tree import field, parse, parts, text

_FOR_TESTS = re.compile(r"#\[\s*(cfg\((all\()?\s*test\b|(\w+::)*(test|rstest|test_case)\b)")
_HEADER = re.compile(r"^(?=[ \t]*\[+[\w.:\"' -]+\]+[ \t]*(?:[#;].*)?$)", re.MULTILINE)
_PYTEST_HEADER = re.compile(r"\s*\[+\s*(tool[.:])?pytest[\].\s]")
_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini", "package.json")


def is_mixed(path: str) -> bool:
    return path.endswith(".rs") or path.rpartition("/")[2] in _SETTINGS


def with_tests_of(path: str, code: str, tests: str) -> str:
    """The version `code` of a file, with the parts for tests from the version `tests`. Unchanged if those agree."""
    if path.endswith(".rs"):
        return _rust(path, code, tests)
    try:
        if path.endswith(".json"):
            return _package(code, tests)
        return _pyproject(code, tests) if path.endswith(".toml") else _sections(code, tests)
    except (ValueError, AttributeError, TypeError):
        # One version is malformed, so its parts cannot be told apart.
        return tests


def _package(code: str, tests: str) -> str:
    merged, other = json.loads(code), json.loads(tests or "{}")
    for target, source, key in ((merged, other, "jest"), (merged.get("scripts", {}), other.get("scripts", {}), "test")):
        if key in source:
            target[key] = source[key]
        elif key == "jest":
            target.pop(key, None)
    return code if merged == json.loads(code) else json.dumps(merged, indent=2)


def _pyproject(code: str, tests: str) -> str:
    def settings(source: str) -> object:
        return tomllib.loads(source).get("tool", {}).get("pytest")

    if settings(code) == settings(tests):
        return code
    merged = _sections(code, tests)
    # Dotted keys can put the settings under another header.
    return merged if settings(merged) == settings(tests) else tests


def _sections(code: str, tests: str) -> str:
    def for_pytest(source: str) -> list[str]:
        return [section.strip() for section in _HEADER.split(source) if _PYTEST_HEADER.match(section)]

    if for_pytest(code) == for_pytest(tests):
        return code
    rest = "".join(section for section in _HEADER.split(code) if not _PYTEST_HEADER.match(section))
    return "\n".join([rest, *for_pytest(tests), ""])


def _rust(path: str, code: str, tests: str) -> str:
    ours, theirs = parse(path, code), parse(path, tests)
    if _merged_module(ours, ours) == (merged := _merged_module(ours, theirs)):
        return code
    return merged


def _merged_module(code: Node, tests: Node | None) -> str:
    others = list(_items(tests))
    modules = {text(field(item, "name")): field(item, "body") for _, item, _ in others if item.type == "mod_item"}
    lines = []
    for attributes, item, is_test in _items(code):
        if is_test:
            continue
        body = field(item, "body") if item.type == "mod_item" else None
        if body:
            inner = _merged_module(body, modules.get(text(field(item, "name"))))
            lines += [*attributes, text(item).removesuffix(text(body)) + "{", inner, "}"]
        else:
            lines += [*attributes, text(item)]
    lines += [line for attributes, item, is_test in others if is_test for line in (*attributes, text(item))]
    return "\n".join([*lines, ""])


def _items(module: Node | None) -> Iterator[tuple[list[str], Node, bool]]:
    """Each item, with the attributes and comments before it, and whether it is only for tests."""
    before: list[str] = []
    kept = set(parts(module))
    for item in module.named_children if module else ():
        if item.type == "attribute_item" or item not in kept:
            before.append(text(item).rstrip())
        else:
            yield before, item, any(map(_FOR_TESTS.match, before))
            before = []
