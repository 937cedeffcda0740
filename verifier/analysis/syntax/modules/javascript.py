"""Reads the exports and imports of a JavaScript or TypeScript file, in either module system."""

import re

from tree_sitter import Node

from verifier.analysis.syntax.modules.model import ModuleUse, SourceModule, line_of
from verifier.analysis.syntax.tree import ancestors, arguments, field, find, parts, text, unquote, unwrap, walk

_NAMES = ("identifier", "type_identifier", "property_identifier", "shorthand_property_identifier")
_PATTERN_NAMES = ("identifier", "shorthand_property_identifier_pattern")
_FUNCTIONS = ("arrow_function", "function_expression", "function_declaration", "generator_function_declaration")
_CLASSES = ("class_declaration", "abstract_class_declaration")
_EXPECTS_ABSENCE = re.compile(r"(throws|rejects|expect)$")


def read_javascript(path: str, root: Node) -> SourceModule:
    module = SourceModule(is_open=".d." in path.rpartition("/")[2])
    namespaces: dict[str, list[ModuleUse]] = {}
    references: list[Node] = []
    for node in walk(root, lambda inner: inner.type in ("import_statement", "export_clause")):
        if node.type == "import_statement":
            _read_import(module, node, namespaces)
        elif node.type == "export_statement":
            _read_export(module, node)
        elif node.type == "call_expression" and text(field(node, "function")) in ("require", "import"):
            _read_require(module, node, namespaces)
        elif node.type in ("identifier", "member_expression") and text(node) in ("exports", "module.exports"):
            _read_assigned_exports(module, node)
        elif node.type in _NAMES or node.type in _PATTERN_NAMES:
            references.append(node)
    _read_references(module, references, namespaces)
    _read_definitions(module, root)
    return module


def _read_import(module: SourceModule, node: Node, namespaces: dict[str, list[ModuleUse]]) -> None:
    source = unquote(next(find(node, "string"), None))
    whole = _use(source, (), node)
    module.uses.append(whole)
    for part in walk(node):
        if part.type == "import_specifier":
            module.uses.append(whole._replace(names=(unquote(field(part, "name")),), line=line_of(part)))
        elif part.type == "namespace_import":
            namespaces[text(parts(part)[0])] = [whole]
        elif part.type == "import_clause" and parts(part)[0].type == "identifier":
            module.uses.append(whole._replace(names=("default",)))


def _read_export(module: SourceModule, node: Node) -> None:
    source = unquote(field(node, "source"))
    kinds = {part.type: part for part in node.children}
    if source:
        module.uses.append(_use(source, (), node))
    for item in parts(kinds.get("export_clause")):
        module.names.add(unquote(field(item, "alias", "name")))
        if source:
            module.uses.append(_use(source, (unquote(field(item, "name")),), item))
    if "default" in kinds:
        module.names.add("default")
    elif "namespace_export" in kinds:
        module.names.update(map(unquote, parts(kinds["namespace_export"])))
    elif "*" in kinds:
        module.stars.append(source)
    elif names := [field(part, "name") for part in _declarations(node)]:
        module.is_open |= None in names
        for name in filter(None, names):
            module.names.update(map(text, find(name, "type_identifier", *_PATTERN_NAMES)))
    elif "export_clause" not in kinds:
        module.is_open = True


def _read_require(module: SourceModule, call: Node, namespaces: dict[str, list[ModuleUse]]) -> None:
    given = arguments(call)
    if not given or given[0].type != "string":
        return
    whole = _use(unquote(given[0]), (), call)
    module.uses.append(whole)
    if text(field(call, "function")) == "import":
        if not call.parent or call.parent.type != "await_expression":
            return
        call = call.parent
    if call.parent and call.parent.type == "variable_declarator" and (target := field(call.parent, "name")):
        if target.type == "identifier":
            namespaces[text(target)] = [whole]
        for item in parts(target):
            if item.type in ("shorthand_property_identifier_pattern", "pair_pattern"):
                name = unquote(field(item, "key") or item)
                module.uses.append(whole._replace(names=(name,), line=line_of(item)))
    elif member := _needed_member(call):
        module.uses.append(whole._replace(names=(member,)))


def _read_assigned_exports(module: SourceModule, node: Node) -> None:
    module.names.add("default")
    parent = node.parent
    value = field(parent, "right")
    if parent and parent.type == "member_expression":
        module.names.add(text(field(parent, "property")))
    elif value and value.type == "object" and parent and parent.parent and parent.parent.type == "expression_statement":
        for item in parts(value):
            key = field(item, "key", "name") or item
            module.names.add(unquote(key))
            module.is_open |= key.type not in (*_NAMES, "string")
    else:
        module.is_open = True


def _read_references(module: SourceModule, references: list[Node], namespaces: dict[str, list[ModuleUse]]) -> None:
    """Record the names that the code refers to, and the members that it needs of modules that it holds whole."""
    for node in references:
        parent, name = node.parent, text(node)
        assert parent
        is_declared = node == field(parent, "name") and not parent.type.startswith(("jsx", "generic"))
        is_exported = text(field(parent.parent, "left")) == "module.exports" or name == _exported_by(parent.parent)
        if not (is_declared or is_exported):
            module.called.add(name)
        if name not in namespaces or node.type == "property_identifier":
            continue
        whole = namespaces[name][0]
        if member := _needed_member(node):
            namespaces[name].append(_use(whole.module, (member,), node))
        elif parent.type != "member_expression" and not (is_declared and line_of(node) == whole.line):
            # It may be a variable that hides the module, or the module may be patched.
            namespaces[name][0] = whole._replace(is_guarded=True)
    for whole, *members in namespaces.values():
        if not whole.is_guarded:
            module.uses += members


def _read_definitions(module: SourceModule, root: Node) -> None:
    for statement in parts(root):
        if name := _exported_by(unwrap(statement)):
            value = field(unwrap(statement), "right")
            if value and value.type in _FUNCTIONS:
                module.define(value, name=name)
        for node in _declarations(statement):
            name, kind = text(field(node, "name")), (field(node, "value") or node).type
            if name not in module.names or kind not in _FUNCTIONS + _CLASSES:
                continue
            module.define(node)
            # A subclass may drop a method and inherit it instead.
            if kind in _CLASSES and not any(part.type == "class_heritage" for part in node.children):
                for member in parts(field(node, "body")):
                    is_hidden = text(member).startswith(("private ", "protected ", "constructor"))
                    if member.type == "method_definition" and not is_hidden:
                        module.define(member, name)


def _declarations(statement: Node) -> list[Node]:
    node = field(statement, "declaration") if statement.type == "export_statement" else statement
    if node and node.type in ("lexical_declaration", "variable_declaration"):
        return parts(node)
    return [node] if node else []


def _exported_by(assignment: Node | None) -> str:
    """Return the name that `exports.name = ...` sets."""
    target = field(assignment, "left")
    if text(field(target, "object")) in ("exports", "module.exports"):
        return text(field(target, "property"))
    return ""


def _needed_member(node: Node) -> str:
    """Return the member that is called or looked into. One that is only read may be meant to be undefined."""
    access = node.parent
    if not access or access.type != "member_expression" or not (outer := access.parent):
        return ""
    is_optional = any(part.type in ("optional_chain", "?.") for part in outer.children)
    if access == field(outer, "function", "constructor", "object") and not is_optional:
        return text(field(access, "property"))
    return ""


def _use(source: str, names: tuple[str, ...], node: Node) -> ModuleUse:
    comment = text(node.prev_sibling)
    is_guarded = "@ts-expect-error" in comment or "@ts-ignore" in comment
    for outer in ancestors(node):
        if outer.type == "try_statement":
            is_guarded |= field(outer, "handler") is not None
        elif outer.type in ("if_statement", "ternary_expression"):
            condition = text(field(outer, "condition"))
            is_guarded |= "exists" in condition or any(name in condition for name in names)
        elif outer.type == "call_expression":
            callee = field(outer, "function")
            name = text(field(callee, "property") or callee)
            is_guarded |= name == "catch" or bool(_EXPECTS_ABSENCE.search(name) and _is_deferred(node, outer))
    return ModuleUse(source, names, line_of(node), is_guarded)


def _is_deferred(node: Node, call: Node) -> bool:
    """Tell whether the call is given a function or a promise, whose failure it may expect."""
    return text(node).startswith("import") or any(given.type in _FUNCTIONS for given in arguments(call))
