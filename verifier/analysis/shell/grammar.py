"""Parses Bash into syntax trees with tree-sitter."""

from __future__ import annotations

import sys
import time
from functools import cache
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec

from verifier.analysis.shell.model import PARSE_SECONDS, Unreadable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

    from tree_sitter import Node

MAX_REPAIRS = 50
_CHUNK = 1024
_ONE_LINE = (
    "command",
    "declaration_command",
    "unset_command",
    "file_redirect",
    "redirected_statement",
    "variable_assignments",
)


def syntax_tree(script: str, deadline: float) -> Node:
    source = script.encode(errors="replace") + b"\n"
    root = _parse(source, deadline)
    for _ in range(MAX_REPAIRS):
        if not (ends := _missed_line_ends(root, source)):
            break
        source = b";".join(source[start:end] for start, end in zip([0, *ends], [*ends, None], strict=True))
        root = _parse(source, deadline)
    if ends or root.has_error:
        raise Unreadable("it is not shell syntax that can be read")
    return root


def _missed_line_ends(root: Node, source: bytes) -> list[int]:
    """Return the offset of each line end that the grammar read past.

    After a pipeline of three or more, it may take the next line for more arguments.
    """
    ends, pending = set(), [root]
    while pending:
        node = pending.pop()
        children = node.children
        pending += [child for child in children if source.find(b"\n", child.start_byte, child.end_byte) >= 0]
        if node.type not in _ONE_LINE:
            continue
        for before, after in zip(children, children[1:], strict=False):  # noqa: RUF007 (a hook imports little)
            if b"\n" in source[before.end_byte : after.start_byte]:
                ends.add(before.end_byte)
    return sorted(ends)


def _parse(source: bytes, deadline: float) -> Node:
    core = _binding("tree_sitter")
    parser = core.Parser(core.Language(_binding("tree_sitter_bash").language()))

    def read(offset: int, _: object) -> bytes:
        if time.thread_time() >= deadline:
            return b""
        return source[offset : offset + _CHUNK]

    root: Node = parser.parse(read).root_node
    if time.thread_time() >= deadline:
        raise Unreadable(f"it takes more than {PARSE_SECONDS} s to read")
    return root


def text_of(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


@cache
def _binding(package: str) -> ModuleType:
    """Load the package's extension module, which holds all that we use of it.

    Its name is private to the library. We load it alone because the packages' `__init__` files import `typing` and
    `importlib.resources`, which take longer than a tool hook may.
    """
    # Finding a top-level package does not run its `__init__`.
    found = None if package in sys.modules else find_spec(package)
    spec = found and PathFinder.find_spec(f"{package}._binding", found.submodule_search_locations or [])
    if not spec or not spec.loader:  # It is imported already, missing, or laid out differently.
        return import_module(package)
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
