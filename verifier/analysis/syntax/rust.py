"""Reads tests in Rust, in files of their own and in inline modules."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import PurePosixPath

from tree_sitter import Node

from verifier.analysis.syntax import predicates
from verifier.analysis.syntax.body import read_test
from verifier.analysis.syntax.layout import is_test_path
from verifier.analysis.syntax.model import Assertion, Skip, Test
from verifier.analysis.syntax.predicates import FAIL, MAY_FAIL, Predicate
from verifier.analysis.syntax.testfile import TestFile
from verifier.analysis.syntax.tree import COMMENTS, ancestors, arguments, dotted, field, find, parse, parts, text

_MARKS_TEST = re.compile(r"(\w+::)*(test|rstest|test_case|wasm_bindgen_test|quickcheck)\b")
_CRATE_ROOT = re.compile(r"(^|/)((lib|main|build)\.rs|(tests|examples|benches|bin)/[^/]+\.rs)$")


class RustFile(TestFile):
    @staticmethod
    def holds_tests(path: str) -> bool:
        return True

    @cached_property
    def root(self) -> Node:
        # The grammar leaves the arguments of a macro unparsed, so the assertions are made to look like calls.
        return parse(self.path, re.sub(r"\b(assert(?:_eq|_ne)?)!(?=\s*\()", r"\1 ", self.source))

    def tests(self) -> Iterator[Test]:
        if "test" in self.source:
            yield from self._tests_in(self.root, (), self._declaration_skips())

    def predicate(self, node: Node) -> Predicate | None:
        if node.type == "try_expression":
            return Predicate(MAY_FAIL, parts(node))
        if node.type not in ("call_expression", "macro_invocation"):
            return None
        name = "".join(dotted(node)[-1:])
        if node.type == "macro_invocation" and name in ("panic", "unreachable"):
            return Predicate(FAIL, [])
        if "assert" in name or name in ("unwrap_err", "expect_err"):
            if name in ("assert", "assert_eq", "assert_ne") and (given := arguments(node)):
                return predicates.from_matcher(name, given)
            return Predicate(name, parts(node))
        if name in ("unwrap", "expect") or re.match("check|verify|expect|ensure", name):
            return Predicate(MAY_FAIL, parts(node))
        return None

    def swallowed(self, node: Node) -> Node | None:
        discarded = node.type == "let_declaration" and text(field(node, "pattern")).startswith("_")
        if discarded or node.type == "expression_statement":
            value = parts(node)[-1]
            if dotted(value)[-1:] == ["catch_unwind"] or dotted(value)[-2:] == ["catch_unwind", "ok"]:
                return value
        return None

    def can_be_helper(self, definition: Node) -> bool:
        if any(_MARKS_TEST.match(text(attribute)) for attribute in _attributes(definition)):
            return False
        attributes = (attribute for item in (definition, *ancestors(definition)) for attribute in _attributes(item))
        return is_test_path(self.path) or any("test" in text(attribute) for attribute in attributes)

    def test_switches(self) -> dict[str, list[Skip]]:
        """Return the skips on each `mod name;` declaration in this file."""
        modules = (item for item in find(self.root, "mod_item") if not field(item, "body"))
        return {text(field(item, "name")): _skips(_attributes(item)) for item in modules}

    def _tests_in(self, module: Node, names: tuple[str, ...], skips: list[Skip]) -> Iterator[Test]:
        skips = skips + _skips([parts(part)[0] for part in parts(module) if part.type == "inner_attribute_item"])
        for item in parts(module):
            attributes, name = _attributes(item), text(field(item, "name"))
            if item.type == "mod_item" and (body := field(item, "body")):
                yield from self._tests_in(body, (*names, name), skips + _skips(attributes))
            elif item.type == "function_item" and any(_MARKS_TEST.match(text(attribute)) for attribute in attributes):
                yield self._test((*names, name), item, skips + _skips(attributes))

    def _test(self, names: tuple[str, ...], function: Node, skips: list[Skip]) -> Test:
        attributes = _attributes(function)
        cases = [attribute for attribute in attributes if re.match(r"(test_)?case\b", text(attribute))]
        tables = [cases] if cases else []
        test = read_test(self, names, function, skips, tables)
        test.body.assertions = [
            replace(assertion, source=_as_macro(assertion.source)) for assertion in test.body.assertions
        ]
        for attribute in map(text, attributes):
            if attribute.startswith("should_panic"):
                test.body.skips.append(Skip("`#[should_panic]`", "it panics"))
                test.body.assertions.append(Assertion("".join(attribute.split()), attribute, frozenset()))
        return test

    def _declaration_skips(self) -> list[Skip]:
        """Return the skips that this file inherits from its parent modules."""
        if _CRATE_ROOT.search(self.path):
            return []
        path = PurePosixPath(self.path)
        module = path.parent if path.stem == "mod" else path.with_suffix("")
        folder = module.parent
        candidates = [f"{folder}.rs", *(other for other in self.sources.paths if PurePosixPath(other).parent == folder)]
        for parent, source in self.sources.load(other for other in candidates if other.endswith(".rs")).items():
            if f'{path.name}"' in source:
                return []
            file = self.open(parent)
            if (
                isinstance(file, RustFile)
                and re.search(rf"\bmod {re.escape(module.name)}\b", source)
                and file is not self
            ):
                skips = file.test_switches().get(module.name)
                if skips is not None:
                    is_above = parent == f"{folder}.rs" or parent.endswith("/mod.rs")
                    if is_above:
                        return skips + file._declaration_skips()
                    return skips
        return [Skip(f"the lack of `mod {module.name};`", "undeclared")]


def _attributes(item: Node) -> list[Node]:
    found = []
    sibling = item.prev_named_sibling
    while sibling and sibling.type in ("attribute_item", *COMMENTS):
        if sibling.type == "attribute_item":
            found += parts(sibling)
        sibling = sibling.prev_named_sibling
    return found


def _skips(attributes: list[Node]) -> list[Skip]:
    found = []
    for attribute in attributes:
        spelt = "".join(text(attribute).split())
        if re.match(r"ignore\b|cfg\((any\(\)|false|not\(test\))\)|cfg_attr\((test|all\(\)),ignore", spelt):
            found.append(Skip(f"`#[{text(attribute)}]`"))
        elif re.match(r"cfg\((?!test\))|cfg_attr\(.*,(ignore|should_panic)", spelt):
            found.append(Skip(f"`#[{text(attribute)}]`", spelt))
    return found


def _as_macro(assertion: str) -> str:
    return re.sub(r"^(assert\w*) ", r"\1!", assertion)
