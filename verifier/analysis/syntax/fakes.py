"""Distinguishes imported project code from a fake of the same name defined in the test file."""

import re
from collections.abc import Iterator
from functools import cached_property

from tree_sitter import Node

from verifier.analysis.syntax.constants import FUNCTIONS, LAMBDAS, binding
from verifier.analysis.syntax.sources import Sources
from verifier.analysis.syntax.tree import ancestors, field, find, text, walk

_NAMES = ("identifier", "shorthand_property_identifier_pattern")
_MOCK = re.compile(r"(\w+\.)*(\w*Mock|fn|stub)\((?!.*wraps=)", re.DOTALL)


class NameOrigins:
    def __init__(self, root: Node, sources: Sources) -> None:
        self._root = root
        self._sources = sources

    @cached_property
    def from_project(self) -> set[str]:
        """Return the names that are imported from the project's own code."""
        own = (names for module, names in self._imports if self._sources.module_names & set(re.split("[./]", module)))
        return set().union(*own)

    def fakes(self, names: set[str], test: Node) -> set[str]:
        """Return the names that, in this test's scope, are mocks or local functions that use nothing imported."""
        scopes = {None, test, *ancestors(test)}
        return {name for name in names if not self._local_fakes.isdisjoint((name, scope) for scope in scopes)}

    @cached_property
    def _local_fakes(self) -> set[tuple[str, Node | None]]:
        imported: set[str] = set().union(*(names for _, names in self._imports))
        definitions = list(_definitions(self._root))
        known = imported | {name for name, _ in definitions}
        return {
            (name, _scope(value))
            for name, value in definitions
            if _MOCK.match(text(value)) or known.intersection(map(text, find(value, *_NAMES))) <= {name}
        }

    @cached_property
    def _imports(self) -> list[tuple[str, set[str]]]:
        found = []
        for node in find(self._root, "import_statement", "import_from_statement", "variable_declarator"):
            required = re.match(r"require\(.(.*?).\)", text(field(node, "value")))
            if required:
                module = required[1]
            elif node.type != "variable_declarator":
                module = text(field(node, "module_name", "source")).strip("'\"")
            else:
                continue
            found.append((module, set(map(text, find(node, *_NAMES)))))
        return found


def _definitions(root: Node) -> Iterator[tuple[str, Node]]:
    for node in walk(root):
        if node.type in ("function_definition", "function_declaration"):
            yield text(field(node, "name")), node
        elif (bound := binding(node)) and (bound[1].type in LAMBDAS or _MOCK.match(text(bound[1]))):
            yield bound


def _scope(node: Node) -> Node | None:
    return next((outer for outer in ancestors(node) if outer.type in {*FUNCTIONS, *LAMBDAS, "class_definition"}), None)
