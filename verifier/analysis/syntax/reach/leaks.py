"""Finds what a piece of a test file may leave behind for the tests that run after it."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from tree_sitter import Node

from verifier.analysis.syntax.constants import FUNCTIONS, LAMBDAS
from verifier.analysis.syntax.pieces import Piece
from verifier.analysis.syntax.tree import CALLS, dotted, field, find, parts, text, unwrap, walk

_GLOBAL_STATE = re.compile(
    r"(?<!monkeypatch\.)\b(setattr|delattr)\(|(?<!\.)\b(exec|globals|vars)\(|\breload\(|__enter__|__dict__|__code__"
    r"|\bsys\.(modules|path)|\bos\.(environ\.(?!get|copy)|putenv|chdir|Setenv|Chdir)|\bMonkeyPatch\(|^\s*global "
    r"|__class__\.\w+ =|\bsetProperty\(|\bmockStatic\("
    r"|\b(pytest|os|process)\._?[eE]xit\(|\brequest\.(session|module|cls)\b"
)
_JAVA_STATE = re.compile(r"\b[A-Z]\w*\.(\w+ = |set[A-Z])")
_UNDONE_FOR_IT = re.compile(r"\s*(monkeypatch\.|mocker\.|(with |@)[\w.]*patch\b)")
_LASTING_PATCH = re.compile(r"\.start\(\)|\bscope\s*=")
_FOCUS = re.compile(r"\.only\b|\bonly\W*:|\bf(it|describe)\(|\[.only.\]")
_MUTATES = re.compile(
    r"(?i:(set|register|install|enable|disable|configure|reset|override|use)(_\w+)?)|([sS]et|[rR]egister)[A-Z]\w*"
    r"|update|append|extend|insert|add|pop|remove|clear|setdefault|push|splice|delete|assign|defineProperty"
    r"|mock|doMock|__set\w+"
)
_MOCKS = re.compile(r"spyOn|stub\w*|replace(Property)?|method|useFakeTimers|mock[A-Z]\w+")
_WRITES = re.compile(r""".*(write_(text|bytes)|[wW]riteFile|open\(.*, *["'][wa]b?["']).*""")
_TEMPORARY = re.compile(r"(?i)te?mp|isolated")
_RESTORES = re.compile(r"mockRestore|restoreAll|\.restore\(|useRealTimers|unstubAll")
_ONLY_BUILDS = re.compile(
    r"[A-Z]\w*|param|parametrize|skipif|xfail|compile|join|dirname|abspath|resolve|dedent|range|list|dict|tuple"
    r"|frozenset|set|sorted|product|object|float|split|strip|format|fn|map|from|repeat|stringify|fileURLToPath|make"
)
_ASSIGNMENTS: tuple[str, ...] = ("assignment", "augmented_assignment", "assignment_statement", "delete_statement")
_ASSIGNMENTS += ("assignment_expression", "augmented_assignment_expression")
_DECLARATIONS = {"assignment", "variable_declarator", "short_var_declaration", "var_spec", "range_clause"}
_DECLARATIONS |= {"for_statement", "for_in_statement"}


@dataclass(frozen=True)
class Leaks:
    language: str | None
    own: Collection[str] = ()
    """No old test uses these names."""
    shared: Collection[str] = ()
    """The fixtures with these names outlive a test."""

    def patches(self, piece: Piece) -> set[str]:
        """Return the code by which it replaces what others use, or keeps them from running."""
        lines = [line for line in piece.code.splitlines() if not _UNDONE_FOR_IT.match(line)]
        found = set(filter(_GLOBAL_STATE.search, lines))
        if self.language == "java":
            return found | set(filter(_JAVA_STATE.search, lines))
        if self.language == "javascript":
            found.update(filter(_FOCUS.search, lines))
        if self.language == "python" and "patch" in piece.code:
            found.update(filter(_LASTING_PATCH.search, piece.code.splitlines()))
        local = self._local_names(piece)
        for assignment, target in _targets(piece.node):
            is_variable = self.language != "python" and target.type == "identifier"
            is_shared = (is_variable or _is_access(target)) and _root(target) not in local
            if is_shared and not _is_put_back(text(target), piece.code):
                found.add(text(assignment))
        return found

    def mutations(self, piece: Piece, setup: str) -> set[str]:
        """Return the calls that may change what others use. `setup` is the code that runs around it."""
        local = self._local_names(piece) | {"os"}
        is_restored = self.language != "javascript" or _RESTORES.search(piece.code + setup)
        found: set[str] = set()
        if not _TEMPORARY.search(piece.code):
            found.update(filter(_WRITES.match, piece.code.splitlines()))
        found.update(_changes_to_class_state(piece.code, setup))
        for call in find(piece.node, *CALLS):
            names = dotted(call)
            if not names or names[0] in local:
                continue
            # A call whose result is used is the code under test, as `add(1, 2)` is.
            is_for_effect = call.parent and call.parent.type == "expression_statement"
            is_a_mock = _MOCKS.fullmatch(names[-1]) and not is_restored
            if is_a_mock or (is_for_effect and _MUTATES.fullmatch(names[-1])):
                found.add(text(call))
        return found

    def calls_on_load(self, piece: Piece, *, is_in_new_group: bool = False) -> bool:
        """Tell whether loading the file runs more of this piece than what builds a value."""
        if piece.kind == "test" or (piece.kind == "setup" and not piece.names):
            return False
        if is_in_new_group and piece.groups and self.language == "javascript":
            return piece.kind == "statement" and _root(piece.node) not in self.own
        # This is a function that a decorator registers, or that Go calls by itself.
        if piece.kind == "statement" and (piece.code.startswith("@") or self.language == "go"):
            return True
        run = walk(piece.node, lambda node: node.type in LAMBDAS | FUNCTIONS or node.type == "decorator")
        return any(node.type in CALLS and not _ONLY_BUILDS.fullmatch("".join(dotted(node)[-1:])) for node in run)

    def _local_names(self, piece: Piece) -> set[str]:
        """Return the names of what it is given or makes, without other names for what it shares."""
        local = {"this", "_", "module", "exports", *self.own}
        for node in walk(piece.node):
            if node.type.endswith(("parameters", "parameter_list", "as_pattern_target")):
                local.update(_identifiers(node))
            elif node.type == "arrow_function":
                local.add(text(field(node, "parameter")))
            elif node.type in _DECLARATIONS and (target := field(node, "left", "name")):
                value = unwrap(field(node, "right", "value") or node)
                is_alias = (value.type == "identifier" or _is_access(value)) and _root(value) not in local
                if not is_alias and not re.match(r"(require|import)\w*\b", _root(value)):
                    local.update(_identifiers(target))
        return local.difference(self.shared)


def _targets(node: Node) -> Iterator[tuple[Node, Node]]:
    """Yield each assignment with each thing that it assigns to."""
    for assignment in find(node, *_ASSIGNMENTS):
        left = field(assignment, "left") or parts(assignment)[0]
        targets = parts(left) if re.search("list|pattern|tuple", left.type) else [left]
        yield from ((assignment, target) for target in targets)


def _changes_to_class_state(code: str, setup: str) -> Iterator[str]:
    """Yield the lines that change an object which all the tests of a class have under one name."""
    for name in re.findall(r"(?m)(?:^|\bcls\.)(\w+) = ", setup):
        for use in re.findall(rf"self\.{name}\b[.\[].*", code):
            if " = " in use or any(map(_MUTATES.fullmatch, re.findall(r"\w+", use))):
                yield use


def _is_access(node: Node) -> bool:
    return bool(re.fullmatch(r"attribute|subscript\w*|(member|selector|index)_expression", node.type))


def _identifiers(node: Node) -> Iterator[str]:
    for inner in walk(node, lambda part: part.type == "type" or _is_access(part)):
        is_default = inner.parent and inner == field(inner.parent, "value", "right")
        if inner.type in ("identifier", "shorthand_property_identifier_pattern") and not is_default:
            yield text(inner)


def _root(node: Node) -> str:
    return "".join(re.findall(r"[\w$]+", text(node))[:1])


def _is_put_back(target: str, code: str) -> bool:
    name = re.escape(target)
    return bool(re.search(rf"(?s)\b(\w+) :?= {name};?\n.*\b(finally|defer|Cleanup)\b.*?{name} = \1\b", code))
