"""Reads the imports and exported definitions of a Go file. A name that is missing is left to the compiler."""

from tree_sitter import Node

from verifier.analysis.syntax.modules.model import ModuleUse, SourceModule, line_of
from verifier.analysis.syntax.tree import field, text, unquote, walk

_DEFINITIONS = ("function_declaration", "method_declaration", "type_spec")


def read_go(path: str, root: Node) -> SourceModule:
    module = SourceModule(is_open=True)
    for node in walk(root):
        if node.type == "import_spec":
            module.uses.append(ModuleUse(unquote(field(node, "path")), (), line_of(node)))
        elif node.type in _DEFINITIONS:
            if text(field(node, "name"))[:1].isupper():
                module.define(node)
        elif node.type.endswith("identifier") and node.parent:
            is_defined = node.parent.type in _DEFINITIONS and node == field(node.parent, "name")
            if not is_defined:
                module.called.add(text(node))
    return module
