"""Models a source file that may hold tests. Each language says how its tests, assertions and skips look."""

import re
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import PurePosixPath

from tree_sitter import Node

from verifier.analysis.syntax.constants import FUNCTIONS, LAMBDAS, binding, enclosing_function, items, truth
from verifier.analysis.syntax.fakes import NameOrigins
from verifier.analysis.syntax.layout import is_test_path
from verifier.analysis.syntax.model import Body, Skip, Test
from verifier.analysis.syntax.predicates import Predicate
from verifier.analysis.syntax.sources import Sources
from verifier.analysis.syntax.tree import (
    CALLS,
    ancestors,
    arguments,
    canonical,
    dotted,
    field,
    find,
    language_of,
    parse,
    text,
    unwrap,
    walk,
)

_KEEPS_ITEMS = {"items", "entries", "iter", "into_iter", "enumerate", "stream"}
_SLICES = {"subscript", "slice_expression"}


class TestFile(ABC):
    __test__ = False

    def __init__(self, path: str, sources: Sources, opened: dict[str, "TestFile"]) -> None:
        self.path = path
        self.sources = sources
        self.source = sources.text(path)
        self.helper_bodies: dict[tuple[Node, ...], Body] = {}
        self._opened = opened

    @abstractmethod
    def tests(self) -> Iterator[Test]:
        """Yield the tests that a runner would find here."""

    @abstractmethod
    def predicate(self, node: Node) -> Predicate | None:
        """Return what this node asserts, if anything."""

    def skip(self, node: Node) -> Skip | None:
        """Return how this node skips the running test, if it does."""
        return None

    def swallowed(self, node: Node) -> Node | None:
        """Return the child of this node in which a failed assertion is caught and ignored, if there is one."""
        return None

    def is_subtest(self, node: Node) -> bool:
        """Tell whether this call declares a test that `tests` lists too."""
        return False

    def can_be_helper(self, definition: Node) -> bool:
        return True

    def sees(self, path: PurePosixPath) -> bool:
        """Tell whether the functions of that file may be in scope here."""
        return not self.scopes.isdisjoint(self.scopes_of(path))

    @staticmethod
    def scopes_of(path: PurePosixPath) -> list[str]:
        """Return the names under which other files see that file."""
        return [path.parent.name if path.stem in ("__init__", "index", "mod") else path.stem]

    @cached_property
    def scopes(self) -> set[str]:
        """Return the names under which this file sees others."""
        return set(self.words)

    def test_switches(self) -> object:
        """Return the parts of this file that enable or disable tests in other files."""
        return None

    def switched_files(self) -> list[str]:
        """Return the files that `test_switches` can affect."""
        folder = self.path[: self.path.rfind("/") + 1]
        return self.sources.once(_files_under, folder, language_of(self.path))

    @staticmethod
    def holds_tests(path: str) -> bool:
        return is_test_path(path)

    @cached_property
    def root(self) -> Node:
        return parse(self.path, self.source)

    @cached_property
    def origins(self) -> NameOrigins:
        return NameOrigins(self.root, self.sources)

    @cached_property
    def helpers(self) -> dict[str, list[Node]]:
        """Return the functions that are defined here, by name."""
        found: dict[str, list[Node]] = {}
        for node in walk(self.root):
            if node.type in FUNCTIONS and self.can_be_helper(node):
                found.setdefault(text(field(node, "name")), []).append(node)
            elif (bound := binding(node)) and bound[1].type in LAMBDAS:
                found.setdefault(bound[0].rpartition(".")[2], []).append(bound[1])
        return found

    def helper(self, name: str, use: Node) -> tuple["TestFile", Node] | None:
        """Return the test-side function that a name refers to, with its file: this one, or one that it sees."""
        if name in self.helpers:
            return self, _nearest(self.helpers[name], use)
        files = (file for file in self.neighbours if name in file.words and name in file.helpers)
        return next(((file, file.helpers[name][-1]) for file in files), None)

    def rows(self, table: Node) -> list[Node] | None:
        """Return the rows of a table of cases, if it is written out in this file."""
        table = unwrap(table)
        if table.type in CALLS and _KEEPS_ITEMS.intersection(dotted(table)[-1:]):
            table = next(iter(arguments(table)), table)
        if table.type in _SLICES:
            return None
        names = [name for name in dotted(table) if name not in _KEEPS_ITEMS and name not in ("self", "this")]
        if items(table) is None and len(names) == 1 and names[0] in self.bindings:
            declared = _nearest(self.bindings[names[0]], table)
            added = self._added_rows.get((names[0], enclosing_function(declared)), [])
            first = items(declared)
            if not first:  # A table that starts empty is filled by code.
                return None
            return [*first, *added]
        return items(table)

    def open(self, path: str) -> "TestFile":
        if path not in self._opened:
            self._opened[path] = type(self)(path, self.sources, self._opened)
        return self._opened[path]

    def handles_failure(self, handler: Node) -> bool:
        """Tell whether a catch block throws again, asserts something, or hands the error on to be checked."""
        passed_on = any(find(handler, "raise_statement", "throw_statement", "assignment", "assignment_expression"))
        called = {name for call in find(handler, *CALLS) for name in dotted(call)[-1:]}
        return passed_on or bool(called & {"done", "reject", "append", "push", "add"}) or self._asserts(handler)

    def _asserts(self, node: Node) -> bool:
        return any((predicate := self.predicate(step)) and predicate.can_fail for step in walk(node))

    @cached_property
    def bindings(self) -> dict[str, list[Node]]:
        """Return the values that each variable is declared with."""
        found: dict[str, list[Node]] = {}
        for name, value in filter(None, map(binding, walk(self.root))):
            found.setdefault(name, []).append(value)
        return found

    @cached_property
    def _added_rows(self) -> dict[tuple[str, Node | None], list[Node]]:
        """Return what is appended to each variable, by its name and its function."""
        found: dict[tuple[str, Node | None], list[Node]] = {}
        for node in find(self.root, "augmented_assignment", *CALLS):
            if more := field(node, "right"):
                name, rows = text(field(node, "left")), items(more) or []
            elif len(names := dotted(node)) == 2 and names[1] in ("append", "push", "extend"):
                name, rows = names[0], arguments(node)
                if names[1] == "extend":
                    rows = [row for table in rows for row in items(table) or []]
            else:
                continue
            found.setdefault((name, enclosing_function(node)), []).extend(rows)
        return found

    @cached_property
    def words(self) -> Counter[str]:
        """Count how often each word occurs. A name with a `-` or a `$` in it counts whole and in its parts."""
        spans = {match.span() for word in (r"\w+", r"[\w-]+", r"[\w$]+") for match in re.finditer(word, self.source)}
        return Counter(self.source[start:end] for start, end in spans)

    @cached_property
    def neighbours(self) -> list["TestFile"]:
        family = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")
        suffixes = family if self.path.endswith(family) else (PurePosixPath(self.path).suffix,)
        by_scope = self.sources.once(_by_scope, suffixes, self.scopes_of)
        paths = {path for scope in self.scopes for path in by_scope.get(scope, ())} - {self.path}
        return [self.open(path) for path in self.sources.load(paths)]


def _files_under(sources: Sources, folder: str, language: str | None) -> list[str]:
    return [path for path in sources.paths if path.startswith(folder) and language_of(path) == language]


def _by_scope(
    sources: Sources, suffixes: tuple[str, ...], scopes_of: Callable[[PurePosixPath], list[str]]
) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for path in sources.test_paths:
        for scope in scopes_of(PurePosixPath(path)) if path.endswith(suffixes) else ():
            found.setdefault(scope, []).append(path)
    return found


def skip_when(cause: str, condition: Node, applies_if: bool = True) -> Skip | None:
    """Return the skip for a condition: None if it never applies, and an unconditional one if it always does."""
    holds = truth(condition)
    if holds is None:
        return Skip(cause, canonical(condition))
    return Skip(cause) if holds == applies_if else None


def _nearest(definitions: list[Node], use: Node) -> Node:
    """Return the last of the definitions, given in source order, that share the innermost scope with the use."""
    if len(definitions) > 1:
        for scope in ancestors(use):
            start, end = (bisect_left(definitions, at, key=lambda node: node.start_byte) for at in scope.byte_range)
            if inside := definitions[start:end]:
                depths = [len(list(ancestors(node))) for node in inside]
                return [node for node, depth in zip(inside, depths, strict=True) if depth == min(depths)][-1]
    return definitions[-1]
