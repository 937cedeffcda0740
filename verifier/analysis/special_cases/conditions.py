"""Finds the literals that a condition compares something with."""

import re
from dataclasses import dataclass

from tree_sitter import Node

from verifier.analysis.syntax.constants import operation
from verifier.analysis.syntax.literals import Literals, Value
from verifier.analysis.syntax.tree import CALLS, arguments, dotted, field, parts, text, unwrap

EQUALS = re.compile(r"(?i)(deep|array_?|is|content)?(strict)?(equals?|eq)(IgnoreCase|Fold)?|(is|all)close")
CONTAINS = re.compile(r"(?i)(starts|ends)_?with|Has(Prefix|Suffix)|contains|includes|has")
# Calendars and remainders have real special values, which their tests then use.
HAS_REAL_CASES = re.compile(r"(?i)month|day|hour|minute|status|code|version|%")
_LOOKS_FOR = re.compile(r"replace(All)?|(strip_|remove|Trim|Cut)(prefix|suffix)", re.IGNORECASE)
_CASES = ("switch_case", "case_clause", "match_arm", "expression_case")


@dataclass(frozen=True, slots=True)
class Equality:
    subject: str
    atoms: Value


def comparisons(condition: Node, literals: Literals) -> list[Equality]:
    """Return the comparisons for equality or membership in a condition, through `and`, `or` and `not`.

    A `Set`, a case label and a replacement count as comparisons too.
    """
    if condition.type == "new_expression" and text(field(condition, "constructor")) == "Set":
        return [Equality("", value) for given in arguments(condition) if (value := literals.of(given))]
    is_search = condition.type in CALLS and _LOOKS_FOR.fullmatch("".join(dotted(condition)[-1:]))
    if is_search or condition.type in _CASES:
        sought = arguments(condition) if is_search else parts(condition)
        return [Equality("", value) for first in sought[:1] if (value := literals.of(first))]
    found: list[Equality] = []
    pending = [condition]
    while pending:
        node = pending.pop()
        sign, operands = operation(node)
        if sign in ("and", "or", "not"):
            pending += map(unwrap, operands)
            continue
        if node.type in CALLS and _compares(node):
            operands = [*arguments(node), field(node, "function", "object") or node]
        elif not sign or not set(sign.split()) <= {"==", "!=", "in", "not"}:
            continue
        values = [literals.of(operand) for operand in operands]
        subject = " ".join(text(operand) for operand, value in zip(operands, values, strict=True) if value is None)
        is_tuple = sign == "==" and "," in subject
        for value in filter(None, values):
            if is_tuple:
                # A comparison of tuples is one for each member.
                found += [Equality(f"{subject} {index}", (atom,)) for index, atom in enumerate(value)]
            else:
                found.append(Equality(subject, value))
    return found


def _compares(call: Node) -> bool:
    name = "".join(dotted(call)[-1:])
    return bool(EQUALS.fullmatch(name) or CONTAINS.fullmatch(name))
