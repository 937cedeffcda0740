"""Reads what a test does: the assertions that it reaches, the skips, and its tables of cases."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from tree_sitter import Node

from verifier.analysis.syntax.constants import FUNCTIONS, LAMBDAS, binding, enclosing_function, is_scalar
from verifier.analysis.syntax.flow import BLOCKS, IFS, FlowVisitor, Guards, early_exit_condition, iterated
from verifier.analysis.syntax.model import Assertion, Body, Facts, Skip, Test
from verifier.analysis.syntax.predicates import FAIL, MAY_FAIL, Predicate, from_condition
from verifier.analysis.syntax.testfile import TestFile
from verifier.analysis.syntax.tree import (
    CALLS,
    STRINGS,
    ancestors,
    arguments,
    canonical,
    dotted,
    field,
    find,
    inner_link,
    parts,
    statements,
    text,
    unquote,
    unwrap,
    walk,
)

MAX_HELPER_DEPTH = 4
ASSERTING_NAME = re.compile(r"assert|expect|verify|check|ensure|should|validate|compare|^_*test", re.IGNORECASE)
_PATCHES = re.compile(r"\b(patch(\.object)?|setattr|spyOn|stub)$")
_ENVIRONMENT = re.compile(r"\b(environ|[gG]etenv|LookupEnv|process env|env :: var)\b")


def read_test(
    file: TestFile,
    names: Iterable[str],
    function: Node,
    skips: Iterable[Skip] = (),
    tables: Iterable[list[Node] | None] = (),
) -> Test:
    """Read a test, given the skips and tables that are declared outside its function."""
    body = read_body(file, function)
    body.skips += skips
    called = {text(field(call, "function")) for call in find(function, *CALLS)}
    body.fakes = file.origins.fakes(called, function)
    imported = called & file.origins.from_project
    body.subjects = {name for name in imported if not file.helper(name, function)} - body.fakes
    body.patched = {name.rpartition(".")[2] for name in called}.intersection(_patched(function))
    body.tables += map(_table_facts, tables)
    return Test(file.path, tuple(names), canonical(field(function, "body")), body)


def _table_facts(rows: list[Node] | None) -> list[Facts] | None:
    if rows is None:
        return None
    return [facts(row) for row in rows]


def _patched(function: Node) -> Iterator[str]:
    whole = function
    if function.parent and function.parent.type == "decorated_definition":
        whole = function.parent
    for call in find(whole, *CALLS):
        if _PATCHES.search(text(field(call, "function"))):
            yield from (unquote(target).rpartition(".")[2] for target in arguments(call)[:2] if target.type in STRINGS)


def read_body(file: TestFile, function: Node, callers: tuple[Node, ...] = ()) -> Body:
    reader = _BodyReader(file, (*callers, function))
    reader.visit(field(function, "body") or function)
    return reader.body


def facts(node: Node) -> Facts:
    """Return the literals and called names under a node or, if there are none, its normalised text."""
    return frozenset(filter(None, map(_fact, walk(node, is_scalar)))) or frozenset([canonical(node)])


def _fact(node: Node) -> str | None:
    if is_scalar(node):
        is_negative = node.parent and node.parent.type.startswith("unary_") and text(node.parent).startswith("-")
        if is_negative:
            return f"-{canonical(node)}"
        return canonical(node)
    if node.type in CALLS:
        return "".join(f"{name}()" for name in dotted(node)[-1:])
    return None


class _BodyReader(FlowVisitor):
    def __init__(self, file: TestFile, callers: tuple[Node, ...]) -> None:
        self.body = Body()
        self._file = file
        self._callers = callers
        self._early_exits: list[Skip] = []

    def enter(self, node: Node, guards: Guards) -> Iterable[Node]:
        file = self._file
        if _only_defines(node) or (node.type == "expression_statement" and unwrap(node).type in STRINGS):
            return ()
        if file.is_subtest(node):
            inner = read_body(file, arguments(node)[-1], self._callers)
            self.body.assertions += inner.assertions
            self.body.facts |= inner.facts
            return ()
        names = dotted(node) if node.type in CALLS else []
        if names and names[:-1] in ([], ["self"], ["this"]) and self._inline_helper(names[-1], node, guards):
            return arguments(node)
        if skip := file.skip(node):
            self._add_skip(skip, guards)
            return ()
        if predicate := file.predicate(node):
            self._add_assertion(predicate, node, guards)
            return predicate.operands
        if names:
            self._inline_helper(names[-1], node, guards)
        elif node.type == "identifier" and text(node) in file.helpers and _is_passed_as_value(node):
            self._inline_helper(text(node), node, guards)
        if fact := _fact(node):
            self.body.facts.add(fact)
        self._record_early_exit(node)
        self._record_table(node)
        if swallowed := file.swallowed(node):
            self.body.caught.update(
                predicate.signature for step in walk(swallowed) if (predicate := file.predicate(step))
            )
        if is_scalar(node):
            return ()
        return [part for part in parts(node) if part != swallowed]

    def guards_following_code(self, branch: Node) -> bool:
        # Before the first assertion, an early return is recorded as a skip instead.
        return bool(self.body.assertions) and self._exits_silently(branch)

    def _inline_helper(self, name: str, use: Node, guards: Guards) -> bool:
        """If the name is a test helper, add its assertions, skips and tables, and return True."""
        found = self._file.helper(name, use)
        if not found:
            return False
        file, helper = found
        if helper in self._callers or len(self._callers) > MAX_HELPER_DEPTH:
            return False
        # The result does not depend on which test began the call chain, so the cache key omits it.
        key = (helper, *self._callers[1:])
        if key not in file.helper_bodies:
            file.helper_bodies[key] = read_body(file, helper, self._callers)
        inner = file.helper_bodies[key]
        incidental = not ASSERTING_NAME.search(name)
        if inner.assertions:
            self._count_early_exits_as_skips()
        self.body.assertions += [
            replace(assertion, helper=name, incidental=incidental) for assertion in inner.assertions
        ]
        self.body.facts |= inner.facts
        self.body.tables += inner.tables
        for skip in inner.skips:
            self._add_skip(skip, guards)
        return True

    def _add_skip(self, skip: Skip, guards: Guards) -> None:
        self.body.skips.append(replace(skip, condition=" and ".join(filter(None, (*guards, skip.condition))) or None))

    def _add_assertion(self, predicate: Predicate, node: Node, guards: Guards) -> None:
        if not predicate.can_fail or _is_guarded_by_itself(predicate, node):
            return
        if predicate.relation != FAIL or guards:
            self._count_early_exits_as_skips()
        if not self.body.assertions:
            self.body.skips += [Skip(f"`if {guard}`", guard) for guard in guards if _ENVIRONMENT.search(guard)]
        operands = predicate.operands
        if not operands and (condition := _enclosing_condition(node)):
            operands = [condition]
        known = frozenset(fact for operand in operands for fact in map(_fact, walk(operand, is_scalar)) if fact)
        signature = " if ".join((predicate.signature, *guards))
        self.body.assertions.append(Assertion(signature, text(node), known, incidental=predicate.relation == MAY_FAIL))

    def _record_early_exit(self, node: Node) -> None:
        """Record a conditional return before the first assertion, since it acts as a skip."""
        if self.body.assertions or len(self._callers) > 1 or not (condition := early_exit_condition(node)):
            return
        if enclosing_function(node) == self._callers[0] and self._exits_silently(node):
            self._early_exits.append(Skip(f"leaving early on `{text(condition)}`", canonical(condition)))

    def _exits_silently(self, branch: Node) -> bool:
        steps = walk(field(branch, "consequence") or branch)
        return not any(self._file.predicate(step) or self._file.skip(step) for step in steps)

    def _count_early_exits_as_skips(self) -> None:
        self.body.skips += self._early_exits
        self._early_exits = []

    def _record_table(self, node: Node) -> None:
        source = iterated(node)
        if source and any(self._file.predicate(step) or _names_an_assertion(step) for step in walk(node)):
            self.body.tables.append(_table_facts(self._file.rows(source)))


def _only_defines(node: Node) -> bool:
    """Tell whether the node only defines a function. Methods of a local class do run: the tested code calls them."""
    if node.type in ("function_definition", "function_declaration", "function_item"):
        holder = node.parent and node.parent.parent
        decorated = node.parent is not None and node.parent.type == "decorated_definition"
        return not decorated and not (holder and holder.type in ("class_definition", "impl_item"))
    bound = binding(node)
    return bound is not None and bound[0].isidentifier() and bound[1].type in LAMBDAS


def _is_guarded_by_itself(predicate: Predicate, node: Node) -> bool:
    """Tell whether the assertion is made only where it is already known to hold."""
    branch = next((ancestor for ancestor in ancestors(node) if ancestor.type in BLOCKS), None)
    if (
        not branch
        or not branch.parent
        or branch.parent.type not in IFS
        or field(branch.parent, "consequence") != branch
    ):
        return False
    condition = field(branch.parent, "condition")
    is_first = unwrap(statements(branch)[0]) == node
    return is_first and condition is not None and from_condition(condition).signature == predicate.signature


def _is_passed_as_value(name: Node) -> bool:
    return name.parent is not None and name not in (inner_link(name.parent), field(name.parent, "attribute", "name"))


def _names_an_assertion(node: Node) -> bool:
    return node.type in CALLS and any(map(ASSERTING_NAME.search, dotted(node)[-1:]))


def _enclosing_condition(node: Node) -> Node | None:
    while node.parent and node.type not in IFS | FUNCTIONS:
        node = node.parent
    return field(node, "condition")
