"""Reads tests in Java: JUnit 3 to 5 and TestNG."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from verifier.analysis.syntax import predicates
from verifier.analysis.syntax.body import read_body, read_test
from verifier.analysis.syntax.constants import enclosing_function, items, truth
from verifier.analysis.syntax.flow import is_in_branch
from verifier.analysis.syntax.model import Assertion, Skip, Test
from verifier.analysis.syntax.predicates import FAIL, Predicate
from verifier.analysis.syntax.testfile import TestFile, skip_when
from verifier.analysis.syntax.tree import (
    STRINGS,
    ancestors,
    arguments,
    canonical,
    dotted,
    entries,
    field,
    find,
    links,
    parts,
    text,
    unquote,
    walk,
)

_MARKS_TEST = {"Test", "ParameterizedTest", "RepeatedTest", "TestFactory", "TestTemplate", "Theory"}
_DESCRIBES = {"as", "describedAs", "withFailMessage", "overridingErrorMessage"}


class JavaFile(TestFile):
    def tests(self) -> Iterator[Test]:
        skips = []
        if re.search(r"(^|/)src/(main|test/resources)/", self.path):
            skips.append(Skip("the place of its file, which the runner does not collect", "file name"))
        for declaration in parts(self.root):
            if declaration.type == "class_declaration":
                yield from self._tests_in(declaration, (), skips)

    def predicate(self, node: Node) -> Predicate | None:
        if node.type == "assert_statement":
            return predicates.from_condition(parts(node)[0])
        if node.type == "throw_statement" and ("Assertion" in text(node) or self._is_manual_assertion(node)):
            return Predicate(FAIL, [])
        if node.type != "method_invocation":
            return None
        names, given = dotted(node), arguments(node)
        if any(re.match(r"assertThat|verify$|then$", name) for name in names[:-1]) or names[-1].startswith("andExpect"):
            return predicates.from_matcher(names[-1], _fluent_operands(node))
        if not re.match(r"assert|verify|fail$|expect", names[-1]) or (names[-1] == "assertThat" and len(given) == 1):
            return None
        needed = 1 if re.search("True|False|Null", names[-1]) else 2
        message_first = len(given) > needed and given[0].type in STRINGS and "org.junit.jupiter" not in self.source
        if message_first and "testng" not in self.source:
            given = given[1:]
        return predicates.from_matcher(names[-1], given)

    def skip(self, node: Node) -> Skip | None:
        if node.type == "throw_statement" and re.search(r"(Skip|TestAborted|AssumptionViolated)Exception", text(node)):
            return Skip("throwing an exception that aborts it")
        if node.type != "method_invocation":
            return None
        names = dotted(node)
        if names[-1] in ("assumeTrue", "assumeFalse", "assumingThat"):
            conditions = (argument for argument in arguments(node) if argument.type not in STRINGS)
            return skip_when(f"`{names[-1]}`", next(conditions, node), names[-1] == "assumeFalse")
        if re.match("assume[A-Z]", names[-1]):
            return Skip(f"`{names[-1]}`", canonical(node))
        if names in (["abort"], ["Assumptions", "abort"]):
            return Skip("`abort`")
        return None

    def swallowed(self, node: Node) -> Node | None:
        if not node.type.startswith("try_"):
            return None
        for clause in parts(node):
            if clause.type != "catch_clause":
                continue
            if re.search(r"\b(Assertion\w+|Throwable|Error)\b", text(parts(clause)[0])):
                return None if self.handles_failure(clause) else field(node, "body")
        return None

    def can_be_helper(self, definition: Node) -> bool:
        return not _MARKS_TEST & _annotations(definition).keys()

    def _is_manual_assertion(self, throw: Node) -> bool:
        method = enclosing_function(throw)
        return method is not None and not self.can_be_helper(method) and is_in_branch(throw)

    def _tests_in(self, declaration: Node, outer: tuple[str, ...], skips: list[Skip]) -> Iterator[Test]:
        names, members = (*outer, text(field(declaration, "name"))), parts(field(declaration, "body"))
        skips = skips + _skips(declaration)
        if "abstract" in _modifiers(declaration) and not self._is_extended(names[-1]):
            skips.append(Skip("its class being abstract", "abstract"))
        if outer and "Nested" not in _annotations(declaration) and "static" not in _modifiers(declaration):
            skips.append(Skip("the lack of `@Nested`", "not nested"))
        for member in members:
            if any(name.startswith("Before") for name in _annotations(member)):
                skips += read_body(self, member).skips
        for member in members:
            if member.type == "class_declaration":
                yield from self._tests_in(member, names, skips)
            elif member.type == "method_declaration" and _is_test(member, declaration):
                yield self._test((*names, text(field(member, "name"))), member, skips + _skips(member))

    def _test(self, names: tuple[str, ...], method: Node, skips: list[Skip]) -> Test:
        annotations = _annotations(method)
        options = entries(field(annotations.get("Test"), "arguments"))
        tables = [self._cases(source, names[-1]) for name, source in annotations.items() if name.endswith("Source")]
        if "dataProvider" in options:
            tables.append(self._provided(unquote(options["dataProvider"])))
        test = read_test(self, names, method, skips, tables)
        holders = (node for node in (method, *ancestors(method)) if node.type.endswith("_declaration"))
        test.marks = frozenset(tag for holder in holders for tag in _tags(holder))
        if expected := options.get("expected") or options.get("expectedExceptions"):
            test.body.skips.append(Skip("expecting an exception", "it throws"))
            test.body.assertions.append(Assertion(canonical(expected), text(expected), frozenset()))
        return test

    def _cases(self, source: Node, test: str) -> list[Node] | None:
        if text(field(source, "name")) == "MethodSource":
            return self._provided(unquote(next(find(source, *STRINGS), None)) or test)
        return next((parts(table) for table in find(source, "element_value_array_initializer")), None)

    def _provided(self, name: str) -> list[Node] | None:
        methods = (method for found in self.helpers.values() for method in found)
        named = (method for method in methods if f'"{name}"' in text(parts(method)[0]))
        for provider in self.helpers.get(name) or named:
            for node in walk(provider):
                if rows := items(node):
                    return rows
        return None

    def _is_extended(self, name: str) -> bool:
        extends = re.compile(rf"extends\s+{re.escape(name)}\b")
        return any(map(extends.search, self.sources.load(self.sources.test_paths).values()))


def _fluent_operands(call: Node) -> list[Node]:
    """Return the operands of a chain such as `assertThat(x).as("why").contains(1).hasSize(2)`."""
    stating = (link for link in reversed(links(call)) if text(field(link, "name")) not in _DESCRIBES)
    return [operand for link in stating for operand in arguments(link)]


def _is_test(method: Node, declaration: Node) -> bool:
    annotations, modifiers = _annotations(method), _modifiers(method)
    if {"private", "static"} & modifiers:
        return False
    by_name = text(field(method, "name")).startswith("test") and "TestCase" in text(field(declaration, "superclass"))
    by_class = "Test" in _annotations(declaration) and "public" in modifiers and not annotations
    return by_name or by_class or bool(_MARKS_TEST & annotations.keys())


def _modifiers(declaration: Node) -> set[str]:
    return {modifier.type for part in parts(declaration) if part.type == "modifiers" for modifier in part.children}


def _annotations(declaration: Node) -> dict[str, Node]:
    found = {}
    for part in parts(declaration):
        if part.type == "modifiers":
            for annotation in parts(part):
                found[text(field(annotation, "name")).rpartition(".")[2]] = annotation
    return found


def _tags(declaration: Node) -> list[str]:
    modifiers = "".join(text(part) for part in parts(declaration) if part.type == "modifiers")
    return re.findall(r'@(?:Tag|Category)\(\s*"?([\w-]+)', modifiers)


def _skips(declaration: Node) -> list[Skip]:
    found = []
    for name, annotation in _annotations(declaration).items():
        enabled = entries(field(annotation, "arguments")).get("enabled")
        if name in ("Disabled", "Ignore") or (name == "Test" and enabled and truth(enabled) is False):
            found.append(Skip(f"`{text(annotation)}`"))
        elif name.startswith(("Disabled", "Enabled")):
            found.append(Skip(f"`@{name}`", canonical(annotation)))
    return found
