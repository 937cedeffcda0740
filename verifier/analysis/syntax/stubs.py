"""Finds stubs: functions that are empty or only raise "not implemented"."""

import re
from collections.abc import Iterator
from functools import cached_property

from tree_sitter import Node

from verifier.analysis.syntax.constants import FUNCTIONS, enclosing_function
from verifier.analysis.syntax.layout import is_test_path
from verifier.analysis.syntax.model import Placeholder
from verifier.analysis.syntax.sources import Sources
from verifier.analysis.syntax.tree import (
    STRINGS,
    ancestors,
    dotted,
    field,
    find,
    language_of,
    parse,
    parts,
    statements,
    text,
    unquote,
    unwrap,
    walk,
)

_NOT_IMPLEMENTED = re.compile(r"not[ _]?(yet[ _])?implemented|unimplemented|implement me", re.IGNORECASE)
_TODO_MESSAGE = re.compile(
    r"^(TODO|FIXME)\b(?! (item|list|not))|^(?i:todo|stub)$|(?i:(implemented|supported) yet|yet implemented|coming soon)"
)
_FOR_SUBCLASSES = re.compile(r"subclass|overrid|abstract|derived class", re.IGNORECASE)
_REASON = re.compile(r"read-?only|immutable|cannot|can only|does not|meaningless|not allowed", re.IGNORECASE)
_DECLARES_ONLY = re.compile(r"abstract|overload|singledispatch")
_CLASSES = {"class_definition", "class_declaration", "class"}


class Stubs:
    def __init__(self, path: str, sources: Sources) -> None:
        self._path = path
        self._sources = sources
        self._root = parse(path, sources.text(path))

    def find(self) -> Iterator[Placeholder]:
        for node in walk(self._root):
            if node.type == "function_definition":
                yield from self._empty_body(node)
            elif node.type == "call_expression" and dotted(node) in (["it", "todo"], ["test", "todo"]):
                yield self._placeholder(node, None)
            elif _raises_or_returns(node):
                yield from self._raising_stub(node)

    def _raising_stub(self, node: Node) -> Iterator[Placeholder]:
        """Yield the statement as a placeholder if it throws, or returns an error, in place of doing the work."""
        messages = [unquote(string) for string in find(node, *STRINGS)]
        is_todo = dotted(node) == ["todo"] or any(map(_TODO_MESSAGE.search, messages))
        if not is_todo and not _NOT_IMPLEMENTED.search(text(node)):
            return
        function = enclosing_function(node)
        is_whole = function is not None and _always_ends_at(node, function)
        if node.type == "return_statement" and not (is_whole and _returns_not_implemented(node, messages)):
            return
        if dotted(node) != ["todo"] and function and (self._is_test_double(function) or self._is_abstract(function)):
            return
        if is_todo or not any(map(_FOR_SUBCLASSES.search, messages)):
            # Raising for one case among several, or with a stated reason, may be the intended behaviour.
            gives_reason = any(map(_REASON.search, messages))
            yield self._placeholder(node, function, certain=is_todo or (is_whole and not gives_reason))

    def _empty_body(self, function: Node) -> Iterator[Placeholder]:
        steps = _steps(function)
        if not steps or any(text(step) not in ("pass", "...") for step in steps):
            return
        name, owner = text(field(function, "name")), _owner(function)
        if self._is_test_double(function) or self._is_abstract(function) or re.search(r"no_?op|nothing|^_$", name):
            return
        has_return_type = text(field(function, "return_type")) not in ("", "None")
        is_plain = function.parent == self._root and not re.match(r"_*on_|.*(hook|callback|handler)", name)
        if has_return_type or is_plain or (text(steps[0]) == "..." and not _decorators(function)):
            yield self._placeholder(steps[0], function)
        elif owner and not _decorators(function) and not field(owner, "superclasses") and not name.startswith("__"):
            # A method may have nothing to do, as in a null object.
            yield self._placeholder(steps[0], function, certain=False)

    def _is_test_double(self, function: Node) -> bool:
        in_rust_tests = any(
            outer.type == "mod_item" and "test" in text(field(outer, "name")) for outer in ancestors(function)
        )
        is_test = re.match("[Tt]est", text(field(function, "name")))
        return (is_test_path(self._path) or in_rust_tests) and not is_test

    def _is_abstract(self, function: Node) -> bool:
        guards = (text(field(outer, "condition")) for outer in ancestors(function))
        if _DECLARES_ONLY.search(_decorators(function)) or any("TYPE_CHECKING" in guard for guard in guards):
            return True
        if (owner := _owner(function)) is None:
            return False
        name, bases = text(field(owner, "name")), text(field(owner, "superclasses"))
        if re.search(r"\b(Protocol|ABC|ABCMeta|Interface)\b", bases) or re.match("(Base|Abstract)[A-Z]|Base$", name):
            return True
        documentation = "".join(text(step) for step in statements(field(function, "body"))[:1] if _is_docstring(step))
        return bool(_FOR_SUBCLASSES.search(documentation)) or self._is_overridden(name, text(field(function, "name")))

    def _is_overridden(self, owner: str, method: str) -> bool:
        subclass = re.compile(rf"(class \w+\([^)]*|extends\s+[\w.]*)\b{re.escape(owner)}\b")
        definition = re.compile(rf"(?<![\w.]){re.escape(method)}\(")
        found = (match for source in self._same_language for match in subclass.finditer(source))
        return any(definition.search(match.string, match.end()) for match in found)

    @cached_property
    def _same_language(self) -> list[str]:
        language = language_of(self._path)
        return list(self._sources.load(path for path in self._sources.paths if language_of(path) == language).values())

    def _placeholder(self, node: Node, function: Node | None, certain: bool = True) -> Placeholder:
        name = text(field(function, "name") or field(function and function.parent, "name", "key"))
        return Placeholder(self._path, node.start_point[0] + 1, text(node), name, certain)


def _raises_or_returns(node: Node) -> bool:
    if node.type in ("call_expression", "macro_invocation"):
        return dotted(node) == ["panic"] or (
            node.type == "macro_invocation" and dotted(node) in (["todo"], ["unimplemented"])
        )
    return node.type in ("raise_statement", "throw_statement", "return_statement")


def _returns_not_implemented(statement: Node, messages: list[str]) -> bool:
    is_error = re.match(r"return (\S+, )*(errors\.New|fmt\.Errorf|Err|Promise\.reject)\(", text(statement))
    is_bare = text(statement) == "return NotImplemented" and not _in_operator(statement)
    return (
        bool(is_error)
        or is_bare
        or any(re.fullmatch(r"TODO:.*|[Nn]ot (yet )?implemented( yet)?\W*", message) for message in messages)
    )


def _in_operator(node: Node) -> bool:
    return any(text(field(outer, "name")).startswith("__") for outer in ancestors(node) if outer.type in FUNCTIONS)


def _always_ends_at(node: Node, function: Node) -> bool:
    """Tell whether every call of the function ends at this node."""
    steps = _steps(function)
    if not any(unwrap(step) == node for step in steps):
        return field(function, "body") == node
    earlier = [step for step in steps if step.end_byte <= node.start_byte]
    return not any(next(find(step, "return_statement", "return_expression"), None) for step in earlier)


def _steps(function: Node) -> list[Node]:
    return [step for step in statements(field(function, "body")) if not _is_docstring(step)]


def _is_docstring(step: Node) -> bool:
    return unwrap(step).type == "string"


def _owner(function: Node) -> Node | None:
    holder = next((outer for outer in ancestors(function) if outer.type in _CLASSES | FUNCTIONS), None)
    if holder and holder.type in _CLASSES:
        return holder
    return None


def _decorators(function: Node) -> str:
    if not function.parent or function.parent.type != "decorated_definition":
        return ""
    return " ".join(text(part) for part in parts(function.parent) if part.type == "decorator")
