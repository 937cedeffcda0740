"""Parses with tree-sitter, and offers tree queries that work for every language."""

import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from importlib import import_module
from itertools import accumulate
from pathlib import PurePosixPath

from tree_sitter import Language, Node, Parser

_GRAMMARS = {
    **dict.fromkeys([".py"], ("python", "language")),
    **dict.fromkeys([".js", ".jsx", ".mjs", ".cjs"], ("javascript", "language")),
    **dict.fromkeys([".ts", ".mts", ".cts"], ("typescript", "language_typescript")),
    ".tsx": ("typescript", "language_tsx"),
    ".go": ("go", "language"),
    ".rs": ("rust", "language"),
    ".java": ("java", "language"),
}
COMMENTS = {"comment", "line_comment", "block_comment"}
STRINGS = {"string", "template_string", "string_literal", "raw_string_literal", "interpreted_string_literal"}
STRINGS |= {"concatenated_string"}
CALLS = {"call", "call_expression", "method_invocation", "macro_invocation"}
_CASTS = {"as_expression", "satisfies_expression"}
_WRAPPERS = {"parenthesized_expression", "expression_statement", "literal_element", "expression_list", "else_clause"}
_WRAPPERS |= {"reference_expression", "await_expression", "await"}
_REMEMBERED_FILES = 8
_MAX_REMEMBERED_LENGTH = 400_000
_LAYOUT = {"(", ")", ",", ";", ".", "{", "}", "self", "this", "line_continuation"}
_ESCAPE = re.compile(r"\\(x\w\w|u\w{4}|U\w{8})")
_QUOTED = re.compile(r"""[a-zA-Z]*#*("{3}|'{3}|["'`])(.*)\1#*""", re.DOTALL)


def language_of(path: str) -> str | None:
    """Return the language that we read this file as, if any. TypeScript is read as JavaScript is."""
    grammar = _GRAMMARS.get(PurePosixPath(path).suffix)
    if grammar is None:
        return None
    return grammar[0].replace("typescript", "javascript")


def nests_deeper_than(most: int, source: str) -> bool:
    """Tell whether brackets nest deeper than this. tree-sitter overflows its stack, and ends the process, on enough."""
    if sum(map(source.count, "([{")) <= most:
        return False
    steps = (1 if bracket in "([{" else -1 for bracket in re.findall(r"[][(){}]", source))
    return max(accumulate(steps)) > most


def parse(path: str, source: str) -> Node:
    if len(source) > _MAX_REMEMBERED_LENGTH:
        return _parse(path, source)
    return _parse_once(path, source)


def _parse(path: str, source: str) -> Node:
    return Parser(_grammar(*_GRAMMARS[PurePosixPath(path).suffix])).parse(source.encode()).root_node


# Each check parses the changed files. A tree that has been walked is also quicker to walk again.
_parse_once = lru_cache(_REMEMBERED_FILES)(_parse)


@cache
def _grammar(package: str, function: str) -> Language:
    return Language(getattr(import_module(f"tree_sitter_{package}"), function)())


def text(node: Node | None) -> str:
    if node is None:
        return ""
    return (node.text or b"").decode()


def field(node: Node | None, *names: str) -> Node | None:
    """Return the child in the first of these fields that the node has."""
    if node:
        for name in names:
            if child := node.child_by_field_name(name):
                return child
    return None


def parts(node: Node | None) -> list[Node]:
    if not node:
        return []
    return [child for child in node.named_children if not child.is_extra or child.is_error]


def statements(block: Node | None) -> list[Node]:
    found = parts(block)
    if found and found[0].type == "statement_list":
        return parts(found[0])
    return found


def walk(node: Node, stop: Callable[[Node], bool] | None = None) -> Iterator[Node]:
    """Yield the node and all below it, in source order, without going inside those that `stop` holds for."""
    pending = [node]
    while pending:
        yield (current := pending.pop())
        if current.child_count and not (stop and stop(current)):
            pending += current.children[::-1]


def find(node: Node, *types: str) -> Iterator[Node]:
    return (inner for inner in walk(node) if inner.type in types)


def ancestors(node: Node) -> Iterator[Node]:
    while parent := node.parent:
        yield (node := parent)


def unwrap(node: Node) -> Node:
    """Return the expression inside brackets, casts and other wrappers that do not change its value."""
    while node.type in _CASTS or node.type in _WRAPPERS:
        inner = parts(node)
        if not inner or (node.type in _WRAPPERS and len(inner) > 1):
            break
        node = inner[0]
    return node


def unquote(node: Node | None) -> str:
    quoted = _QUOTED.fullmatch(text(node))
    if not quoted:
        return text(node)
    return re.sub(r"\\([\"'`])", r"\1", quoted[2])


def tokens(node: Node | None) -> Iterator[str]:
    """Yield the words of the code, without what a formatter may change."""
    if not node:
        return
    for token in walk(node, lambda inner: inner.type in STRINGS or inner.type in COMMENTS):
        if token.type in STRINGS:
            pieces = parts(token) if token.type == "concatenated_string" else [token]
            joined = "".join(map(unquote, pieces))
            yield f'"{_ESCAPE.sub(lambda escape: escape[0].lower(), joined)}"'
        elif not token.child_count and token.type not in COMMENTS and token.type not in _LAYOUT:
            word = text(token)
            if word not in _LAYOUT:
                yield _number(word) if word.lstrip(".")[:1].isdigit() else word


def _number(literal: str) -> str:
    digits = literal.replace("_", "")
    if digits.isdigit():
        return digits
    try:
        return repr(float(literal))
    except ValueError:
        return literal.lower()


def canonical(node: Node | None) -> str:
    return " ".join(tokens(node))


def dotted(node: Node | None) -> list[str]:
    """Return the names along a chain of accesses and calls: `a.b(1).c` gives a, b, c."""
    names: list[str] = []
    while node:
        node = unwrap(node)
        if member := field(node, "attribute", "property", "field", "name"):
            names.append(text(member))
        elif node.type == "subscript_expression":
            names.append(unquote(field(node, "index")))
        elif not node.child_count:
            names.append(text(node))
        node = inner_link(node)
    return names[::-1]


def inner_link(node: Node) -> Node | None:
    """Return what a call or an access is applied to."""
    if node.type in ("field_expression", "subscript"):
        return field(node, "value")
    return field(node, "function", "macro", "object", "operand", "path")


def links(node: Node) -> list[Node]:
    """Return a chain of calls and accesses, from the outermost inwards."""
    inner = inner_link(node)
    if not inner:
        return [node]
    return [node, *links(unwrap(inner))]


def arguments(call: Node | None) -> list[Node]:
    return parts(field(call, "arguments"))


def entries(node: Node | None) -> dict[str, Node]:
    """Return the values of an object literal or of keyword arguments, by key."""
    pairs = ((field(part, "key", "name"), field(part, "value")) for part in parts(node))
    return {unquote(key): value for key, value in pairs if key and value}
