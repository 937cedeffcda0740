"""Finds stubs: functions that are empty or only raise "not implemented"."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from verifier.analysis.syntax.constants import FUNCTIONS, enclosing_function, function_name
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
_CLASSES = {"class_definition", "class_declaration", "abstract_class_declaration", "class"}
_BASES = re.compile(r"class \w+\(([^)]*)|extends\s+([\w.]*)")
_INTERFACES = {"interface_declaration", "trait_item"}
_DOUBLE = re.compile(r"_?(Fake|Mock|Stub|Dummy)[A-Z]")
_LATER = re.compile(r"(?i)implement(?!ed (on|in|by|with|under|for(?! now))\b)|todo|stub|later|\byet\b|soon|^\S*$")
_MEANT_TO_REFUSE = re.compile(
    r"(?i)(not_?|un)(implemented|supported|available)|abstract|mixin|^__(hash|reduce|\w*copy|setitem|delitem|bool)"
)
_FOR_SOME_SYSTEMS = re.compile(
    r"(?i)(^|[/_.-])(windows|win32|darwin|linux|unix|posix|wasm|unsupported|fallback|compat)[/_.]"
    r"|[_.](other|web|android|ios)\.\w+$"
)
_NOT_THE_PRODUCT = re.compile(r"(^|[/_.])(mock|fake|stub|testing)s?[/_.]|(^|/)(example|sample|template|doc)s/")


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
            is_marked = dotted(node) == ["todo"] or any(re.fullmatch("TODO(:.*)?", message) for message in messages)
            if function and is_whole and re.search(r"\(\w+\)", text(node)):  # The message was put in a variable first.
                messages += [unquote(string) for step in _steps(function) for string in find(step, *STRINGS)]
            is_bare = is_whole and not gives_reason and all(map(_LATER.search, messages))
            is_sure = function is not None and (is_marked or is_bare) and not self._may_be_meant(function)
            yield self._placeholder(node, function, is_todo or (is_whole and not gives_reason), is_sure=is_sure)

    def _empty_body(self, function: Node) -> Iterator[Placeholder]:
        steps = _steps(function)
        if not steps or any(text(step) not in ("pass", "...") for step in steps):
            return
        name, owner = text(field(function, "name")), _owner(function)
        if self._is_test_double(function) or self._is_abstract(function) or re.search(r"no_?op|nothing|^_$", name):
            return
        return_type = text(field(function, "return_type"))
        has_return_type = return_type not in ("", "None")
        is_plain = function.parent == self._root and not re.match(r"_*on_|.*(hook|callback|handler)", name)
        if has_return_type or is_plain or (text(steps[0]) == "..." and not _decorators(function)):
            owes_value = has_return_type and not re.search("None|Optional|Any|object", return_type)
            is_sure = owes_value and not _decorators(function) and not self._may_be_meant(function)
            yield self._placeholder(steps[0], function, is_sure=is_sure)
        elif owner and not _decorators(function) and not field(owner, "superclasses") and not name.startswith("__"):
            # A method may have nothing to do, as in a null object.
            yield self._placeholder(steps[0], function, certain=False)

    def _may_be_meant(self, function: Node) -> bool:
        """Tell whether finished code may hold such a function: as a fallback, a default callback or a sample."""
        path, name = self._path, function_name(function)
        if is_test_path(path) or _NOT_THE_PRODUCT.search(path) or _FOR_SOME_SYSTEMS.search(path):
            return True
        # The first parts of a class are its modifiers and its name.
        heading = [text(part) for part in owner.children[:2]] if (owner := _owner(function)) else []
        if not name or any(map(_MEANT_TO_REFUSE.search, (name, *heading))):
            return True
        for outer in (function, *ancestors(function)):
            is_conditional = outer.type in ("if_statement", "try_statement") or _has_cfg(outer)
            if is_conditional or (outer.type == "pair" and field(outer, "value") == function):
                return True
        return self._is_test_double(function) or "//go:build" in self._sources.text(path)[:1000]

    def _is_test_double(self, function: Node) -> bool:
        if _DOUBLE.match(text(field(_owner(function), "name"))):
            return True
        in_rust_tests = any(
            outer.type == "mod_item" and "test" in text(field(outer, "name")) for outer in ancestors(function)
        )
        is_test = re.match("[Tt]est", text(field(function, "name")))
        return (is_test_path(self._path) or in_rust_tests) and not is_test

    def _is_abstract(self, function: Node) -> bool:
        guards = (text(field(outer, "condition")) for outer in ancestors(function))
        if _DECLARES_ONLY.search(_decorators(function)) or any("TYPE_CHECKING" in guard for guard in guards):
            return True
        if any(outer.type in _INTERFACES for outer in ancestors(function)):
            return True
        if (owner := _owner(function)) is None:
            return False
        name, bases = text(field(owner, "name")), text(field(owner, "superclasses"))
        if re.search(r"\b(Protocol|ABC|ABCMeta|Interface)\b", bases) or re.match("(Base|Abstract)[A-Z]|Base$", name):
            return True
        documentation = "".join(text(step) for step in statements(field(function, "body"))[:1] if _is_docstring(step))
        return bool(_FOR_SUBCLASSES.search(documentation)) or self._is_overridden(name, text(field(function, "name")))

    def _is_overridden(self, owner: str, method: str) -> bool:
        definition = re.compile(rf"(?<![\w.]){re.escape(method)}\(")
        found = self._sources.once(_subclasses, language_of(self._path)).get(owner, [])
        return any(definition.search(match.string, match.end()) for match in found)

    def _placeholder(
        self, node: Node, function: Node | None, certain: bool = True, *, is_sure: bool = False
    ) -> Placeholder:
        return Placeholder(self._path, node.start_point[0] + 1, text(node), function_name(function), certain, is_sure)


def _subclasses(sources: Sources, language: str | None) -> dict[str, list[re.Match[str]]]:
    """Return where each class is named as the base of another."""
    found: dict[str, list[re.Match[str]]] = {}
    for source in sources.load(path for path in sources.paths if language_of(path) == language).values():
        for match in _BASES.finditer(source):
            for base in re.findall(r"\w+", match[1] or match[2] or ""):
                found.setdefault(base, []).append(match)
    return found


def _has_cfg(item: Node) -> bool:
    """Tell whether an item of Rust is compiled only under a condition."""
    while (before := item.prev_named_sibling) and before.type == "attribute_item":
        if text(before).startswith("#[cfg("):
            return True
        item = before
    return False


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
