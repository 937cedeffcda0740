"""Finds the places where code picks a result by comparing with literals: branches, match arms and table entries."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, product
from typing import Literal

from tree_sitter import Node

from verifier.analysis.special_cases.conditions import CONTAINS, EQUALS
from verifier.analysis.syntax.constants import binding, enclosing_function, items, operation
from verifier.analysis.syntax.flow import BLOCKS, IFS
from verifier.analysis.syntax.literals import TRUE, Literals, Value, returned
from verifier.analysis.syntax.tree import (
    CALLS,
    arguments,
    dotted,
    field,
    inner_link,
    parts,
    statements,
    text,
    unwrap,
    walk,
)

MAX_ALTERNATIVES = 64
MAX_CONDITION_DEPTH = 40

_LENGTH = re.compile(r"^len\(|\.(length|len|size)(\(\))?$")
_ELEMENT = re.compile(r"\[[-\d:]+\]$|\.(get|charAt|slice|substring)\([\d, ]+\)$|^(sum|max|min)\(")
_CASES = {"case_clause", "switch_case", "expression_case", "match_arm", "switch_rule", "switch_block_statement_group"}


@dataclass(frozen=True, slots=True)
class Pin:
    """A pin is a literal that a condition requires."""

    kind: Literal["whole", "length", "part"]
    value: Value


@dataclass(frozen=True, slots=True)
class Arm:
    node: Node
    pins: tuple[Pin, ...]
    result: Value | None
    """This is None if the result is computed."""
    group: Node | None
    """This is the table or function whose other arms show whether they cover a whole domain."""
    in_table: bool = False

    @property
    def identity(self) -> tuple[frozenset[Pin], Value | None]:
        return frozenset(self.pins), self.result


def is_inline_test(node: Node) -> bool:
    if node.type == "mod_item":
        return "test" in text(field(node, "name"))
    if node.type == "function_item":
        return "test]" in text(node.prev_named_sibling)[-8:]
    return node.type == "if_statement" and "__name__" in text(field(node, "condition"))


def arms_in(root: Node) -> Iterator[Arm]:
    reader = _ArmReader(root)
    for node in walk(root, is_inline_test):
        yield from reader.arms(node)


class _ArmReader:
    def __init__(self, root: Node) -> None:
        self._literals = Literals(root)

    def arms(self, node: Node) -> Iterator[Arm]:
        alternatives, outcome = self._choice(node)
        if any(alternatives) and outcome:
            result = (TRUE,) if outcome == node else self._result(outcome)
            yield from (Arm(node, pins, result, enclosing_function(node)) for pins in alternatives if pins)
        for key, value in _entries(node):
            pinned, result = self._literals.of(key), self._literals.of(value)
            if pinned is not None and result is not None:
                group = enclosing_function(node) if node.type in CALLS else node.parent
                yield Arm(node, (Pin("whole", pinned),), result, group, in_table=True)

    def _choice(self, node: Node) -> tuple[list[tuple[Pin, ...]], Node | None]:
        """Return the ways to take a branch, and what the branch leads to."""
        if node.type == "conditional_expression" and len(parts(node)) == 3:
            return self._alternatives(parts(node)[1]), parts(node)[0]
        if node.type in (*IFS, "elif_clause", "ternary_expression") and (condition := field(node, "condition")):
            return self._with_outer(node, self._alternatives(condition)), field(node, "consequence")
        if node.type == "return_statement" and (value := returned(node)):
            return self._alternatives(value), node
        if node.type in _CASES and len(parts(node)) > 1:
            label, *rest = parts(node)
            ways = [way for option in _options(label) for way in self._label(option)]
            outcome = rest[-1] if node.type == "case_clause" else rest[0]
            return ways, outcome
        return [], None

    def _label(self, option: Node) -> list[tuple[Pin, ...]]:
        value = self._literals.of(option)
        if value is None:
            return self._alternatives(option)
        return [(Pin("whole", value),)]

    def _with_outer(self, node: Node, inner: list[tuple[Pin, ...]]) -> list[tuple[Pin, ...]]:
        """Join the condition of an `if` to that of the `if` around it, as `and` would."""
        outer = node.parent and node.parent.parent
        condition = field(outer, "condition")
        if not any(inner) or not condition or field(outer, "consequence") != node.parent:
            return inner
        return _both(self._alternatives(condition), inner)

    def _alternatives(self, condition: Node, depth: int = 0) -> list[tuple[Pin, ...]]:
        """Return, for each way in which the condition can hold, the literals that it requires."""
        condition = unwrap(condition)
        sign, operands = operation(condition)
        if sign in ("and", "or") and len(operands) == 2 and depth < MAX_CONDITION_DEPTH:
            left, right = (self._alternatives(operand, depth + 1) for operand in operands)
            if sign == "or":
                return left + right
            return _both(left, right)
        is_part = sign == "in"
        if condition.type in CALLS:
            name = "".join(dotted(condition)[-1:])
            operands = arguments(condition)
            receiver = field(condition, "object") or inner_link(field(condition, "function") or condition)
            if len(operands) == 1 and receiver:
                operands = [*operands, receiver]
            is_part = bool(CONTAINS.fullmatch(name))
            sign = "==" if EQUALS.fullmatch(name) else ""
        if len(operands) != 2 or not (is_part or sign in ("==", "is")):
            return [()]
        if is_part and (options := items(operands[1])):
            values = map(self._literals.of, options)
            return [(Pin(_kind(operands[0]), value),) for value in values if value is not None] or [()]
        for subject, other in (operands, operands[::-1]):
            if (value := self._literals.of(other)) is None:
                continue
            if is_part:
                return [(Pin("part", value),)]
            return [(Pin(_kind(subject), value),)]
        return [()]

    def _result(self, outcome: Node) -> Value | None:
        is_block = outcome.type in BLOCKS or outcome.type == "statement_list"
        steps = statements(outcome) if is_block else [outcome]
        for step in reversed(steps):
            node = unwrap(step)
            if binding(node) or node.type in ("assignment_expression", "assignment_statement"):
                value = field(node, "right", "value")
            elif node.type in CALLS and re.search(r"(?i)^(print\w*|log)$", "".join(dotted(node)[-1:])):
                value = next(iter(arguments(node)), None)
            else:
                value = returned(step) or node
            if value and (result := self._literals.of(value)) is not None:
                return result
        return None


def _both(left: list[tuple[Pin, ...]], right: list[tuple[Pin, ...]]) -> list[tuple[Pin, ...]]:
    return [first + second for first, second in islice(product(left, right), MAX_ALTERNATIVES)]


def _kind(subject: Node) -> Literal["whole", "length", "part"]:
    if _LENGTH.search(text(subject)):
        return "length"
    if _ELEMENT.search(text(subject)):
        return "part"
    return "whole"


def _options(label: Node) -> list[Node]:
    if label.type in ("case_pattern", "match_pattern") and len(parts(label)) == 1:
        inner = parts(label)[0]
        if inner.type in ("or_pattern", "union_pattern"):
            return parts(inner)
    elif label.type in ("expression_list", "switch_label"):
        return parts(label)
    return [label]


def _entries(node: Node) -> list[tuple[Node, Node]]:
    """Return the keys and values that this node adds to a table."""
    if node.type in CALLS:
        given = arguments(node)
        names = dotted(node)
        is_entry = names[-2:] == ["Map", "of"] or (
            len(given) == 2 and names[-1:] in (["put"], ["set"], ["insert"], ["entry"])
        )
        if not is_entry:
            return []
        return list(zip(given[::2], given[1::2], strict=False))
    is_row = node.type in ("tuple", "array", "tuple_expression") and node.parent and items(node.parent)
    if (is_row or node.type in ("pair", "keyed_element")) and len(cells := parts(node)) == 2:
        return [(cells[0], cells[1])]
    return []
