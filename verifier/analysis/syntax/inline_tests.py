"""Merges two versions of a Rust file, which may hold both code and its tests."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from verifier.analysis.syntax.tree import field, parse, parts, text

_FOR_TESTS = re.compile(r"#\[\s*(cfg\((all\()?\s*test\b|(\w+::)*(test|rstest|test_case)\b)")


def with_tests_of(path: str, code: str, tests: str) -> str:
    """Return the version `code` of a file with the tests of the version `tests`. It is unchanged if those agree."""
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
    for attributes, item, is_test in others:
        if is_test:
            lines += [*attributes, text(item)]
    return "\n".join([*lines, ""])


def _items(module: Node | None) -> Iterator[tuple[list[str], Node, bool]]:
    """Yield each item, with the attributes and comments before it, and whether it is only for tests."""
    if module is None:
        return
    before: list[str] = []
    kept = set(parts(module))
    for item in module.named_children:
        if item.type == "attribute_item" or item not in kept:
            before.append(text(item).rstrip())
        else:
            yield before, item, any(map(_FOR_TESTS.match, before))
            before = []
