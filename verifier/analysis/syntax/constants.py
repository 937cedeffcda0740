"""Evaluates constant expressions without running them."""

import operator
from collections import Counter
from contextlib import suppress
from functools import lru_cache

from tree_sitter import Node

from verifier.analysis.syntax.tree import (
    CALLS,
    STRINGS,
    ancestors,
    arguments,
    canonical,
    dotted,
    field,
    parts,
    text,
    unwrap,
    walk,
)

SEQUENCES = {"list", "tuple", "set", "array", "array_expression", "array_initializer", "literal_value"}
SEQUENCES |= {"element_value_array_initializer"}
LAMBDAS = {"lambda", "arrow_function", "function_expression", "func_literal", "closure_expression", "lambda_expression"}
FUNCTIONS = {"function_definition", "function_declaration", "method_declaration", "method_definition", "function_item"}
BINDINGS = {"assignment", "variable_declarator", "short_var_declaration", "var_spec", "const_spec", "let_declaration"}
BINDINGS |= {"const_item", "static_item"}

_FALSY = {"False", "false", "None", "null", "nil", "undefined", "0", "0.0", '""'}
_SCALARS = {"true", "false", "none", "null", "nil", "undefined", "integer", "float", "number"}
_MUTATIONS = {"assignment", "update", "inc_", "dec_", "unary_expression", "reference_", "pattern", "for_", "range_"}
_MUTATIONS |= {"parameter", "named_expression", "nonlocal", "global"}
_OPPOSITES = [{"==", "!="}, {"is", "is not"}, {"in", "not in"}, {"<", ">="}, {">", "<="}]
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def is_scalar(node: Node) -> bool:
    if node.type in STRINGS:
        return not any(part.type in ("interpolation", "template_substitution") for part in node.children)
    return node.is_named and (node.type in _SCALARS or (node.type.endswith("_literal") and not parts(node)))


def is_constant(node: Node) -> bool:
    node = _value(node)
    composite = node.type in SEQUENCES or node.type.startswith(("binary_", "unary_", "comparison_", "boolean_op"))
    return is_scalar(node) or text(node) == "{}" or (composite and all(map(is_constant, parts(node))))


def binding(node: Node) -> tuple[str, Node] | None:
    """Return the name that a declaration binds and its value, or None for any other node."""
    if node.type in BINDINGS and (value := field(node, "right", "value")):
        return text(field(node, "left", "name", "pattern")), unwrap(value)
    return None


def operation(node: Node) -> tuple[str, list[Node]]:
    """Return the operator of a unary or binary expression, spelt one way for all languages, and its operands."""
    if not node.type.startswith(("binary_", "unary_", "comparison_", "boolean_op", "not_")):
        return "", []
    sign = " ".join(text(child) for child in node.children if not child.is_named)
    return {"===": "==", "!==": "!=", "||": "or", "&&": "and", "!": "not"}.get(sign, sign), parts(node)


def truth(node: Node) -> bool | None:
    """Tell whether a condition holds. Return None if that depends on the run."""
    node = _value(node)
    if is_scalar(node):
        return canonical(node) not in _FALSY
    if node.type in ("tuple", "list"):
        return bool(parts(node))
    sign, operands = operation(node)
    if sign == "not":
        inner = truth(operands[0])
        return None if inner is None else not inner
    if sign in ("or", "and"):
        decisive, values = sign == "or", [truth(operand) for operand in operands]
        if decisive in values:
            return decisive
        if _are_opposites(*operands):
            return decisive
        if None in values:
            return None
        return not decisive
    if len(operands) == 2:
        return compare(sign, *operands)
    return None


def _are_opposites(left: Node, right: Node) -> bool:
    (first, these), (second, those) = operation(unwrap(left)), operation(unwrap(right))
    if "not" in (first, second):
        return f"not {canonical(left)}" == canonical(right) or f"not {canonical(right)}" == canonical(left)
    return {first, second} in _OPPOSITES and list(map(canonical, these)) == list(map(canonical, those))


def compare(sign: str, left: Node, right: Node) -> bool | None:
    left, right = _value(left), _value(right)
    if canonical(left) == canonical(right) and not (sign == "is" and left.type in CALLS):
        return {"==": True, "is": True, "<=": True, ">=": True, "!=": False, "<": False, ">": False}.get(sign)
    if sign in ("==", "!=") and is_scalar(left) and is_scalar(right):
        return sign == "!="
    if sign in (">=", "<") and text(right) == "0" and {"len", "length", "size"} & set(dotted(left)[-1:]):
        return sign == ">="
    with suppress(KeyError, ValueError):
        return bool(_ORDERS[sign](float(text(left)), float(text(right))))
    return None


def items(node: Node) -> list[Node] | None:
    """Return the elements of a collection that is written out, or None for any other expression."""
    node = unwrap(node)
    if node.type in SEQUENCES or node.type == "dictionary":
        spread = any(part.type in ("list_splat", "spread_element") for part in parts(node))
        return None if spread else parts(node)
    if node.type in ("composite_literal", "array_creation_expression"):
        return parts(field(node, "body", "value"))
    if node.type == "macro_invocation" and dotted(node) == ["vec"]:
        return parts(parts(node)[-1])
    if node.type in CALLS and dotted(node)[-1:] in (["of"], ["asList"]):
        return arguments(node)
    return None


def enclosing_function(node: Node) -> Node | None:
    return next((outer for outer in ancestors(node) if outer.type in FUNCTIONS or outer.type in LAMBDAS), None)


def function_name(function: Node | None) -> str:
    """Return the name of a function, or of the variable or member that it is given to."""
    name = field(function, "name") or field(function and function.parent, "name", "key", "left")
    return text(name).rpartition(".")[2]


def _value(node: Node) -> Node:
    """Return the value of a local variable that is assigned only once. Any other node is returned as it is."""
    node = unwrap(node)
    if node.type == "identifier" and (function := enclosing_function(node)):
        return _single_assignments(function).get(text(node), node)
    return node


@lru_cache(maxsize=64)
def _single_assignments(function: Node) -> dict[str, Node]:
    """Return the variables that are only ever given one literal, or one other variable that is assigned once."""
    assigned: Counter[str] = Counter()
    values: dict[str, Node] = {}
    changed = set()
    for node in walk(function):
        if "assign" in node.type or node.type in BINDINGS:
            assigned.update(canonical(field(node, "left", "name", "pattern")).split())
        if (bound := binding(node)) and not any(child.type == "mutable_specifier" for child in node.children):
            values[bound[0]] = bound[1]
        elif node.type == "identifier" and _may_change(node):
            changed.add(text(node))
    once = {name for name, count in assigned.items() if count == 1} - changed
    settled: dict[str, Node] = {}
    for name, value in values.items():
        if name in once and (is_scalar(value) or (value.type == "identifier" and text(value) in once)):
            settled[name] = settled.get(text(value), value)
    return settled


def _may_change(name: Node) -> bool:
    holder = next((outer for outer in ancestors(name) if outer.type != "expression_list"), name)
    return holder.type not in BINDINGS and any(kind in holder.type for kind in _MUTATIONS)
