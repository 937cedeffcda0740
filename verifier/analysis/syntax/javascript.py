"""Reads tests in JavaScript and TypeScript: jest, vitest, mocha and node:test."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import PurePosixPath

from tree_sitter import Node

from verifier.analysis.syntax import predicates
from verifier.analysis.syntax.body import read_body, read_test
from verifier.analysis.syntax.constants import LAMBDAS, binding
from verifier.analysis.syntax.flow import FlowVisitor, Guards, iterated
from verifier.analysis.syntax.model import Skip, Test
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
)

_DECLARES = re.compile(r"(?P<prefix>[xf]?)(?:(?P<group>describe|suite|context)|it|test|specify)")
_SKIPS = {"skip", "todo", "failing", "fails", "fixme"}
_MODIFIERS = _SKIPS | {"only", "each", "for", "skipIf", "runIf", "concurrent", "sequential", "serial", "describe"}
_HOOKS = {"before", "beforeEach", "beforeAll"}
_NODE_ASSERTIONS = re.compile(r"((not)?(deep)?(strict)?equal|ok|throws|rejects|match)", re.IGNORECASE)


class JavaScriptFile(TestFile):
    def tests(self) -> Iterator[Test]:
        declarations = _Declarations(self, _Group((), self._naming_skips(), []))
        declarations.visit(self.root)
        focused = any(group.focused for group, _ in declarations.found)
        for group, function in declarations.found:
            skips = list(group.skips)
            if focused and not group.focused:
                skips.append(Skip("`.only` on another test"))
            yield read_test(self, group.names, function, skips, group.tables)

    def predicate(self, node: Node) -> Predicate | None:
        if node.type == "throw_statement":
            return Predicate(FAIL, [])
        if node.type not in ("call_expression", "member_expression") or not (names := self.resolve(node)):
            return None
        if names[0] in ("t", "ctx", "chai") and len(names) > 1:
            names = names[1:]
        called = node.type == "call_expression"
        if {"expect", "should", "expectTypeOf"} & set(names[:-1]) or (called and names[1:] and "expect" in names):
            # `expect.any(...)` states nothing, and neither does a jest matcher that is never called.
            static = names[0] == "expect" and not any(link.type == "call_expression" for link in links(node)[1:])
            if static or (not called and re.match("to[A-Z]|not$|resolves$|rejects$", names[-1])):
                return None
            operands = [argument for link in reversed(links(node)) for argument in arguments(link)]
            if "expect" not in names:  # With `should`, the chain starts at its subject.
                operands.insert(0, links(node)[-1])
            predicate = predicates.from_matcher(names[-1], operands)
            if "not" in names:
                return replace(predicate, relation=f"not {predicate.relation}")
            return predicate
        if called and (names[0] == "assert" or re.match(r"(assert|expect)[A-Z]|fail$", names[-1])):
            return predicates.from_matcher(names[-1], arguments(node))
        by_context = dotted(node)[0] == "t" and (
            names[0] in ("is", "true", "false") or _NODE_ASSERTIONS.fullmatch(names[0])
        )
        if called and by_context:
            return predicates.from_matcher(names[-1], arguments(node))
        return None

    def skip(self, node: Node) -> Skip | None:
        if node.type != "call_expression":
            return None
        names = dotted(node)
        own = names[:-1] in ([], ["this"], ["t"], ["ctx"], ["context"], ["test"])
        if not own or names[-1:] not in (["skip"], ["todo"]) or self.is_subtest(node):
            return None
        cause, given = f"`{'.'.join(names)}()`", arguments(node)
        if given and given[0].type not in STRINGS:
            return skip_when(cause, given[0])
        return Skip(cause)

    def swallowed(self, node: Node) -> Node | None:
        if node.type == "try_statement" and (handler := field(node, "handler")):
            return None if self.handles_failure(handler) else field(node, "body")
        if node.type == "call_expression" and dotted(node)[-1:] == ["catch"]:
            handlers = (argument for argument in arguments(node) if argument.type in LAMBDAS)
            if not all(map(self.handles_failure, handlers)):
                return field(node, "function")
        return None

    def is_subtest(self, node: Node) -> bool:
        if node.type != "call_expression":
            return False
        given = arguments(node)
        return bool(given) and given[-1].type in LAMBDAS and dotted(node)[:2] == ["t", "test"]

    def resolve(self, node: Node) -> list[str]:
        """Return the parts of a dotted name, with the alias at its start spelt out."""
        names = dotted(node)
        if not names:
            return []
        return [*self._aliases.get(names[0], names[:1]), *names[1:]]

    def _naming_skips(self) -> list[Skip]:
        path = PurePosixPath(self.path)
        if re.search(r"[./](test|spec)\.\w+$|/__tests__/", f"/{path}"):
            return []
        manifests = self.sources.load(str(folder / "package.json") for folder in path.parents)
        strict = any(re.search(r"\b(jest|vitest)\b", source) for source in [self.source, *manifests.values()])
        # Mocha takes a file of any name, and a project that has it may keep vitest for benchmarks.
        if not strict or any('"mocha"' in manifest for manifest in manifests.values()):
            return []
        return [Skip(f"the name {path.name}, which the runner does not collect", "file name")]

    @cached_property
    def _aliases(self) -> dict[str, list[str]]:
        found = {}
        for statement in find(self.root, "import_statement"):
            prefix = ["assert"] if "assert" in text(field(statement, "source")) else []
            for item in find(statement, "import_specifier"):
                found[text(field(item, "alias", "name"))] = [*prefix, text(field(item, "name"))]
        for name, values in self.bindings.items():
            value = values[-1]
            choices = parts(value)[1:] if value.type == "ternary_expression" else [value]
            for names in sorted(map(dotted, choices), key=len):
                if names and _DECLARES.fullmatch(names[0]) and set(names[1:]) <= _MODIFIERS | {"extend"}:
                    found[name] = [part for part in names if part != "extend"]
        return found


@dataclass
class _Group:
    """Holds the names, skips and tables that a `describe` or a test applies to the tests inside it."""

    names: tuple[str, ...]
    skips: list[Skip]
    tables: list[list[Node] | None]
    focused: bool = False


class _Declarations(FlowVisitor):
    def __init__(self, file: JavaScriptFile, group: _Group) -> None:
        self.found: list[tuple[_Group, Node]] = []
        self._file = file
        self._group = group

    def enter(self, node: Node, guards: Guards) -> Iterable[Node]:
        if self._is_never_called(node):
            return ()
        names = self._file.resolve(node) if node.type == "call_expression" else []
        if names[:2] == ["t", "test"]:
            names = names[1:]
        given = arguments(node)
        if table := iterated(node):
            tables = [*self._group.tables, self._file.rows(table)]
            self._inside(replace(self._group, tables=tables), parts(node), guards)
        elif names and names[0] in _HOOKS and given:
            self._group.skips += read_body(self._file, given[-1]).skips
        elif names and given and _DECLARES.fullmatch(names[0]) and set(names[1:]) <= _MODIFIERS:
            self._declare(node, names, guards)
        else:
            return parts(node)
        return ()

    def _declare(self, call: Node, names: list[str], guards: Guards) -> None:
        outer, (title, *rest) = self._group, arguments(call)
        options: dict[str, Node] = {}
        for argument in rest:
            if argument.type == "object":
                options |= entries(argument)
        skips: list[Skip | None] = [*outer.skips, *(Skip(f"`if {guard}`", guard) for guard in guards)]
        skips += [skip_when(f"`{key}`", options[key]) for key in sorted(_SKIPS & options.keys())]
        if names[0].startswith("x") or _SKIPS.intersection(names):
            skips.append(Skip(f"`{'.'.join(names)}`"))
        tables = list(outer.tables)
        for link in links(call)[1:]:
            modifier, given = dotted(link)[-1:], field(link, "arguments")
            if given and modifier in (["each"], ["for"]):
                tables.append(self._rows(given))
            elif given and modifier in (["skipIf"], ["runIf"]) and parts(given):
                skips.append(skip_when(f"`{modifier[0]}`", parts(given)[0], modifier == ["skipIf"]))
        function = next(filter(None, map(self._function, rest)), None)
        if not rest:
            skips.append(Skip("having no body"))
        focused = outer.focused or "only" in names or names[0].startswith("f") or text(options.get("only")) == "true"
        name = unquote(title) if title.type in STRINGS else canonical(title)
        group = _Group((*outer.names, name), list(filter(None, skips)), tables, focused)
        if not re.search("describe|suite|context", " ".join(names)):
            self.found.append((group, function or arguments(call)[-1]))
        if function:
            self._inside(group, [field(function, "body") or function], ())

    def _inside(self, group: _Group, nodes: list[Node], guards: Guards) -> None:
        outer, self._group = self._group, group
        for node in nodes:
            self.visit(node, guards)
        self._group = outer

    def _rows(self, given: Node) -> list[Node] | None:
        if given.type == "template_string":
            return list(find(given, "template_substitution"))
        if tables := parts(given):
            return self._file.rows(tables[0])
        return None

    def _function(self, argument: Node) -> Node | None:
        if argument.type == "identifier" and (helper := self._file.helpers.get(text(argument))):
            return helper[-1]
        return argument if argument.type in LAMBDAS else None

    def _is_never_called(self, node: Node) -> bool:
        bound = binding(node)
        if node.type != "function_declaration" and not (bound and bound[1].type in LAMBDAS):
            return False
        is_exported = any(outer.type == "export_statement" for outer in islice(ancestors(node), 2))
        return not is_exported and self._file.words[text(field(node, "name"))] < 2
