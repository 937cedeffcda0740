"""Reads the definitions and imports of a Python file."""

import re
from collections import defaultdict

from tree_sitter import Node

from verifier.analysis.syntax.modules.model import ModuleUse, SourceModule, line_of
from verifier.analysis.syntax.tree import ancestors, field, find, parts, text, walk

_IMPORTS = ("import_statement", "import_from_statement")
_DEFINITIONS = ("function_definition", "class_definition")
_MAKES_NAMES = re.compile(r"\b(globals|vars|locals)\(\)|\bexec\(|sys\.(modules|meta_path)|__path__|\bglobal_enum\b")
_EXPECTS_ABSENCE = re.compile(r"\b(ImportError|ModuleNotFoundError|AttributeError|(Base)?Exception)\b|^except\s*:")
_ASKS_WHAT_IS_THERE = re.compile(r"hasattr|find_spec|(?i:version|platform)|os\.name|\bPY_?\d|\bHAS_|^False$")


def read_python(path: str, root: Node) -> SourceModule:
    module = SourceModule()
    imported: dict[str, list[ModuleUse]] = defaultdict(list)
    accesses: list[Node] = []
    bare: set[str] = set()
    for node in walk(root, lambda inner: inner.type in _IMPORTS):
        if node.type in _IMPORTS:
            _read_import(module, node, imported, is_package=path.endswith("__init__.py"))
        elif node.type == "global_statement":
            module.names.update(map(text, parts(node)))
        elif node.type == "identifier" and (parent := node.parent):
            if parent.type not in _DEFINITIONS:
                module.called.add(text(node))
            if parent.type != "attribute":
                bare.add(text(node))
            elif node == field(parent, "object"):
                accesses.append(node)
    _read_top_level(module, root)
    for node in accesses:
        origins = {(use.module, use.names): use for use in imported.get(text(node), ())}
        # A name that also stands alone may be a variable that hides the module, or the module may be patched.
        if len(origins) == 1 and text(node) not in bare:
            [origin] = origins.values()
            if not (origin.is_guarded or origin.is_for_types):
                module.uses.append(_use(origin.module, origin.names + _members(node), node))
    module.is_open = "__getattr__" in module.names or bool(_MAKES_NAMES.search(text(root)))
    return module


def _read_import(module: SourceModule, node: Node, imported: dict[str, list[ModuleUse]], *, is_package: bool) -> None:
    source = text(field(node, "module_name"))
    if any(find(node, "wildcard_import")):
        module.stars.append(source)
        module.uses.append(_use(source, (), node))
    for item in node.children_by_field_name("name"):
        name, alias = text(field(item, "name") or item), text(field(item, "alias"))
        use = _use(source, (name,), item) if source else _use(name, (), item)
        module.uses.append(use)
        bound = alias or name.partition(".")[0]
        imported[bound].append(use if source or alias else use._replace(module=bound))
        # A package does not gain a name by importing it from itself.
        if alias or not (is_package and source == "."):
            module.names.add(bound)


def _read_top_level(module: SourceModule, root: Node) -> None:
    for node in walk(root, lambda inner: inner.type in _DEFINITIONS + _IMPORTS):
        if node.type == "identifier":
            module.names.add(text(node))
        elif node.type in _DEFINITIONS:
            name = text(field(node, "name"))
            module.names.add(name)
            module.define(node)
            # A subclass may drop a method and inherit it instead.
            if node.type == "class_definition" and name in module.public and not field(node, "superclasses"):
                for member in parts(field(node, "body")):
                    module.define(field(member, "definition") or member, name)


def _members(node: Node) -> tuple[str, ...]:
    """Return the attributes that are read from a name: `a.b.c` gives b and c."""
    names = []
    while node.parent and node.parent.type == "attribute":
        node = node.parent
        names.append(text(field(node, "attribute")))
    if node.parent and node == field(node.parent, "left") and node.parent.type == "assignment":
        names.pop()
    return tuple(names)


def _use(source: str, names: tuple[str, ...], node: Node) -> ModuleUse:
    is_guarded = is_for_types = False
    for outer in ancestors(node):
        if outer.type == "try_statement":
            handlers = (text(part) for part in parts(outer) if part.type == "except_clause")
            is_guarded |= any(_EXPECTS_ABSENCE.search(handler.partition("\n")[0]) for handler in handlers)
        elif outer.type == "with_statement":
            is_guarded |= bool(_EXPECTS_ABSENCE.search(text(parts(outer)[0])))
        elif outer.type in ("if_statement", "elif_clause"):
            condition = text(field(outer, "condition"))
            is_guarded |= bool(_ASKS_WHAT_IS_THERE.search(condition))
            is_for_types |= "TYPE_CHECKING" in condition
        elif outer.type == "lambda":
            is_guarded |= bool(_EXPECTS_ABSENCE.search(text(outer.parent)))
    return ModuleUse(source, names, line_of(node), is_guarded, is_for_types)
