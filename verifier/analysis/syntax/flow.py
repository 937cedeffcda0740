"""Visits reachable code, and tracks the conditions that guard it."""

from collections.abc import Iterable

from tree_sitter import Node

from verifier.analysis.syntax.constants import LAMBDAS, items, operation, truth
from verifier.analysis.syntax.tree import (
    CALLS,
    ancestors,
    canonical,
    dotted,
    field,
    inner_link,
    parts,
    statements,
    unwrap,
)

Guards = tuple[str, ...]

BLOCKS = {"block", "statement_block", "module", "program"}
IFS = {"if_statement", "if_expression"}
_EXITS = {"return_statement", "return_expression", "continue_statement", "continue_expression", "break_statement"}
_LOOPS = {"for_statement", "for_in_statement", "for_expression", "enhanced_for_statement"}


class FlowVisitor:
    def enter(self, node: Node, guards: Guards) -> Iterable[Node]:
        """Take in a reachable node, and return the children to visit."""
        return parts(node)

    def guards_following_code(self, branch: Node) -> bool:
        """Tell whether the code after an `if` with an early exit is treated as guarded by its condition."""
        return True

    def visit(self, node: Node, guards: Guards = ()) -> None:
        if node.type in BLOCKS:
            for statement in statements(node):
                step = unwrap(statement)
                if step.type not in LAMBDAS:
                    self.visit(statement, guards)
                if _always_exits(statement):
                    break
                if (condition := early_exit_condition(step)) and self.guards_following_code(step):
                    guards = (*guards, f"not {canonical(condition)}")
        elif not _never_loops(node):
            children = self.enter(node, guards)
            if node.type in IFS:
                self._branch(node, guards)
            else:
                for child in _evaluated(node, children):
                    self.visit(child, guards)

    def _branch(self, node: Node, guards: Guards) -> None:
        if initializer := field(node, "initializer"):
            self.visit(initializer, guards)
        for clause in [node, *node.children_by_field_name("alternative")]:
            condition, consequence = field(clause, "condition"), field(clause, "consequence")
            if not condition or not consequence or (clause != node and clause.type in IFS):
                self.visit(clause, guards)
                return
            self.visit(condition, guards)
            holds = truth(condition)
            if holds:
                self.visit(consequence, guards)
                return
            if holds is None:
                self.visit(consequence, (*guards, canonical(condition)))
                guards = (*guards, f"not {canonical(condition)}")


def iterated(node: Node) -> Node | None:
    """Return what a loop runs over, or None for any other node."""
    if node.type in CALLS and dotted(node)[-1:] == ["forEach"]:
        return field(node, "object") or inner_link(field(node, "function") or node)
    if node.type not in _LOOPS:
        return None
    clause = next((part for part in parts(node) if part.type == "range_clause"), node)
    return field(clause, "right", "value")


def early_exit_condition(node: Node) -> Node | None:
    """Return the condition of an `if` that ends in return, break or continue, unless it is constant."""
    condition, consequence = field(node, "condition"), field(node, "consequence")
    if node.type not in IFS or not condition or not consequence or truth(condition) is not None:
        return None
    steps = statements(consequence) if consequence.type in BLOCKS else [consequence]
    if steps and unwrap(steps[-1]).type in _EXITS:
        return condition
    return None


def is_in_branch(statement: Node) -> bool:
    """Tell whether an `if` holds this statement directly."""
    return next((outer.type in IFS for outer in ancestors(statement) if outer.type not in BLOCKS), False)


def _evaluated(node: Node, children: Iterable[Node]) -> Iterable[Node]:
    """Return the children that may run. In `false && x`, x does not."""
    sign, operands = operation(node)
    short_circuits = sign in ("and", "or") and truth(operands[0]) is (sign == "or")
    return operands[:1] if short_circuits else children


def _never_loops(node: Node) -> bool:
    if node.type in ("while_statement", "while_expression") and (condition := field(node, "condition")):
        return truth(condition) is False
    source = iterated(node)
    return source is not None and (items(source) == [] or canonical(source) in ("range 0", "0 .. 0"))


def _always_exits(statement: Node) -> bool:
    node = unwrap(statement)
    if node.type in BLOCKS:
        return any(map(_always_exits, statements(node)))
    if node.type in IFS and (condition := field(node, "condition")) and (consequence := field(node, "consequence")):
        return truth(condition) is True and _always_exits(consequence)
    return node.type in _EXITS or dotted(node)[-2:] in (["os", "Exit"], ["process", "exit"], ["sys", "exit"])
