"""Finds the names that a Python module or class is left with once its body has run."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from tree_sitter import Node

from verifier.analysis.syntax.constants import binding, items
from verifier.analysis.syntax.flow import FlowVisitor, Guards
from verifier.analysis.syntax.model import Skip
from verifier.analysis.syntax.testfile import TestFile
from verifier.analysis.syntax.tree import arguments, dotted, field, parts, text


@dataclass(eq=False)
class ScopeMember:
    """A member is a function or a class."""

    node: Node
    decorators: list[Node]
    skips: list[Skip]

    @property
    def bases(self) -> set[str]:
        return {name for base in parts(field(self.node, "superclasses")) for name in dotted(base)[-1:]}


class Scope(FlowVisitor):
    def __init__(self, file: TestFile, *blocks: Node | None) -> None:
        self.members: dict[str, ScopeMember] = {}
        self.values: dict[str, list[Node]] = {}
        self.skips: list[Skip] = []
        self._file = file
        for block in filter(None, blocks):
            self.visit(block)

    def enter(self, node: Node, guards: Guards) -> Iterable[Node]:
        definition = field(node, "definition") or node
        if definition.type in ("function_definition", "class_definition"):
            decorators = [parts(part)[0] for part in parts(node) if part.type == "decorator"]
            skips = [Skip(f"`if {guard}`", guard) for guard in guards]
            self.members[text(field(definition, "name"))] = ScopeMember(definition, decorators, skips)
            return ()
        if node.type == "delete_statement":
            for target in parts(node):
                for name in parts(target) or [target]:
                    self.members.pop(text(name), None)
        elif bound := binding(node):
            self._bind(*bound)
        elif skip := self._file.skip(node):
            handler = "an exception" if _in_handler(node) else None
            self.skips.append(replace(skip, condition=skip.condition or " and ".join(guards) or handler))
        return parts(node)

    def _bind(self, name: str, value: Node) -> None:
        self.values[name] = [value]
        owner, _, attribute = name.partition(".")
        if owner not in self.members:
            return
        if not attribute and name in map(text, arguments(value)):
            self.members[name].decorators.append(field(value, "function") or value)
        elif not attribute or (attribute == "__test__" and text(value) == "False"):
            del self.members[owner]
        elif attribute == "pytestmark":
            self.members[owner].decorators += items(value) or [value]


def _in_handler(node: Node) -> bool:
    return node.parent is not None and (node.type == "except_clause" or _in_handler(node.parent))
