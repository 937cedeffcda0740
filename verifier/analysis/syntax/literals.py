"""Reads the values of expressions that are written out, in one form for every language."""

import operator
import re
from bisect import bisect_right
from functools import cached_property

from tree_sitter import Node

from verifier.analysis.syntax.constants import SEQUENCES, binding, enclosing_function, is_scalar, operation
from verifier.analysis.syntax.tree import (
    CALLS,
    STRINGS,
    arguments,
    canonical,
    dotted,
    field,
    parts,
    text,
    unquote,
    unwrap,
    walk,
)

Atom = str | float
Value = tuple[Atom, ...]
"""A value is held as its scalars, in order and without its nesting."""

TRUE, FALSE, NULL = "\0true", "\0false", "\0null"
MAX_DEPTH = 12

_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_WORDS = {"true": TRUE, "false": FALSE, "none": NULL, "null": NULL, "nil": NULL, "undefined": NULL}
_GROUPS = SEQUENCES | {"dictionary", "object", "pair", "keyed_element", "expression_list", "tuple_expression"}
_GROUPS |= {"token_tree", "list_pattern", "tuple_pattern", "slice_pattern", "case_pattern", "match_pattern"}
_GROUPS |= {"string_literal_pattern", "negative_literal", "field_initializer_list"}
_CONVERSIONS = {"of", "asList", "from", "to_string", "to_owned", "to_vec", "into", "Some", "Ok", "vec", "array"}
_CONVERSIONS |= {"tuple", "list", "set", "frozenset", "Decimal", "approx", "stringify", "resolve", "as_str"}


class Literals:
    """Reads values under one node, in which a name stands for the literal that it was given."""

    def __init__(self, root: Node) -> None:
        self._root = root

    def of(self, node: Node, depth: int = 0) -> Value | None:
        """Return the value of an expression, or None if it is computed."""
        node = unwrap(node)
        if is_scalar(node) or node.type == "property_identifier":
            return (_atom(node),)
        if depth > MAX_DEPTH:
            return None
        if re.fullmatch(r"-\s*[\d.]+", text(node)):
            return (_number(text(node).replace(" ", "")),)
        if text(node) == "None":
            return (NULL,)
        if arithmetic := _ARITHMETIC.get(operation(node)[0]):
            left, right = (self.of(operand, depth + 1) or () for operand in (parts(node)[0], parts(node)[-1]))
            if len(parts(node)) == len(left + right) == 2 and left and right:
                if not all(isinstance(atom, float) for atom in left + right):
                    return None
                return (arithmetic(left[0], right[0]),)
        members = self._members(node)
        if members is None:
            return None
        atoms: list[Atom] = []
        for member in members:
            if (value := self.of(member, depth + 1)) is None:
                return None
            atoms += value
        return tuple(atoms)

    def _members(self, node: Node) -> list[Node] | None:
        if node.type == "keyed_element" and unwrap(parts(node)[0]).type == "identifier":
            return parts(node)[1:]
        if node.type in _GROUPS:
            return parts(node)
        if node.type in ("composite_literal", "array_creation_expression", "keyword_argument"):
            inner = field(node, "body", "value")
            return [inner] if inner else None
        if node.type == "identifier":
            return self._given(node)
        if node.type in CALLS and _CONVERSIONS.intersection(dotted(node)[-1:]):
            if node.type == "macro_invocation":
                return parts(node)[-1:]
            if given := arguments(node):
                return given
            receiver = field(field(node, "function"), "value")
            return [receiver] if receiver else []
        return None

    def _given(self, name: Node) -> list[Node] | None:
        function = enclosing_function(name)
        scopes = self._assignments.get(text(name), {})
        local = scopes.get(function, [])
        if earlier := bisect_right(local, name.start_byte, key=lambda assigned: assigned.end_byte):
            value = local[earlier - 1]
        elif function and text(name) not in canonical(field(function, "parameters")).split() and None in scopes:
            value = scopes[None][-1]
        else:
            return None
        if (text(name), function) in self._mutated:
            return None
        return [value]

    @cached_property
    def _assignments(self) -> dict[str, dict[Node | None, list[Node]]]:
        found: dict[str, dict[Node | None, list[Node]]] = {}
        for node in walk(self._root):
            if bound := binding(node):
                found.setdefault(bound[0], {}).setdefault(enclosing_function(node), []).append(bound[1])
        return found

    @cached_property
    def _mutated(self) -> set[tuple[str, Node | None]]:
        found = set()
        for node in walk(self._root):
            is_update = re.search("assign|update_|inc_|dec_", node.type) and node.type != "assignment"
            is_item = node.type == "assignment" and not text(field(node, "left")).isidentifier()
            grows = node.type in CALLS and {"append", "push", "add", "extend", "update"} & set(dotted(node)[-1:])
            if (is_update or is_item or grows) and (name := re.search(r"\w+", text(node))):
                found.add((name[0], enclosing_function(node)))
        return found


def returned(statement: Node) -> Node | None:
    """Return the expression that a statement returns. In Rust that includes a block's last expression."""
    node = unwrap(statement)
    if node.type in ("return_statement", "return_expression", "yield_statement"):
        value = next(iter(parts(node)), None)
        with_error = value and value.type == "expression_list" and text(value).endswith(", nil")
        return parts(value)[0] if with_error else value
    if statement.type.endswith(("_statement", "_declaration", "_definition")):
        return None
    return node


def _atom(node: Node) -> Atom:
    if node.type == "concatenated_string":
        return "".join(map(unquote, parts(node)))
    if node.type in STRINGS or node.type == "property_identifier" or text(node).startswith("'"):
        return unquote(node)
    return _WORDS.get(text(node).lower()) or _number(text(node))


def _number(literal: str) -> Atom:
    try:
        return float(re.sub(r"([iuf](\d+|size)|[lLn])$|_", "", literal))
    except ValueError:
        return literal
