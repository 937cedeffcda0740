"""Finds the handlers that catch every error and do nothing with it."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from verifier.analysis.source_findings import SourceFinding
from verifier.analysis.syntax.modules.model import line_of
from verifier.analysis.syntax.tree import COMMENTS, arguments, field, find, parse, parts, statements, text

_EVERY_ERROR = re.compile(r"\b(Base)?Exception\b")
_DOES_NOTHING = re.compile(r"pass|\.\.\.|continue;?|return( None)?;?|;|undefined")
_REASON_WORDS = 4
"""A comment with this many words says why the error does not matter. `ignore` does not."""


def swallowing_handlers(path: str, source: str) -> Iterator[SourceFinding]:
    for node in find(parse(path, source), "except_clause", "catch_clause", "call_expression", "call"):
        if not node.has_error and _swallows(path, node):
            comments = " ".join(text(comment) for comment in find(node, *COMMENTS))
            if len(re.findall(r"[^\W\d]+", comments)) < _REASON_WORDS:
                # What it guards tells a new handler from an old one in the same file.
                guarded = text(next(iter(statements(field(node.parent, "body"))), node)).partition("\n")[0][:60]
                message = f"swallows every error of `{guarded}`: catch what you expect, or report it"
                yield SourceFinding(path, line_of(node), message, "swallows")


def _swallows(path: str, node: Node) -> bool:
    if node.type == "except_clause":
        *caught, body = parts(node)
        return (not caught or bool(_EVERY_ERROR.search(text(caught[0])))) and _is_idle(body)
    if node.type == "catch_clause":
        return _is_idle(field(node, "body"))
    callee, given = field(node, "function"), arguments(node)
    name = text(field(callee, "attribute", "property") or callee)
    if name == "suppress":
        return any(_EVERY_ERROR.fullmatch(text(error)) for error in given)
    if name == "catch" and given and (handler := field(given[0], "body")):
        return _is_idle(handler)
    if name != "recover" or not (parent := node.parent):
        return False
    is_alone = parent.type == "expression_statement" and path.endswith(".go")
    return is_alone or text(parent.parent) == "_ = recover()"


def _is_idle(body: Node | None) -> bool:
    if body and body.type in ("block", "statement_block"):
        return all(_DOES_NOTHING.fullmatch(text(statement)) for statement in parts(body))
    return bool(_DOES_NOTHING.fullmatch(text(body)))
