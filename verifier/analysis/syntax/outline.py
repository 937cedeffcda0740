"""Divides Python, JavaScript, TypeScript or Go into functions and their statements.

Code is compared by its shape, which leaves out comments, layout, kinds of quote and the types in signatures.
"""

import re
from dataclasses import dataclass, field

from tree_sitter import Node

from verifier.analysis.syntax import tree
from verifier.analysis.syntax.tree import language_of, parse, parts, text

LANGUAGES = ("python", "javascript", "go")

_FUNCTIONS = {"function_definition", "lambda", "func_literal", "method_declaration", "function_declaration"}
_FUNCTIONS |= {"arrow_function", "function_expression", "method_definition"}
_FUNCTIONS |= {"generator_function", "generator_function_declaration"}
_CLASSES = {"class_definition", "class_declaration", "abstract_class_declaration", "class"}
_BLOCKS = {"module", "block", "statement_block", "statement_list"}
_NAMING = {"variable_declarator", "pair", "assignment", "assignment_expression", "keyword_argument"}
_NAMING |= {"field_definition", "public_field_definition", "augmented_assignment"}
_STATEMENT = re.compile(r".+_statement|elif_clause|(lexical|variable|var|short_var)_declaration")
_RUNS_NOTHING = {"global_statement", "nonlocal_statement", "future_import_statement", "empty_statement"}
_RUNS_NOTHING |= {"export_statement", "case_clause", "decorated_definition", "type_alias_statement"}
_RUNS_NOTHING |= {"const_declaration", "type_declaration", "enum_declaration", *_BLOCKS, *_FUNCTIONS, *_CLASSES}
_TYPES = {"type_annotation", "type_arguments", "type_parameters", "type_predicate_annotation", "implements_clause"}
_TYPES |= {"interface_declaration", "type_alias_declaration", "ambient_declaration", "function_signature"}
_TYPES |= {"method_signature", "abstract_method_signature", "accessibility_modifier"}
_PUNCTUATION = {"(", ")", ",", ";", ":", "->", '"', "'", "string_end", "line_continuation", "hash_bang_line"}
_WRAPPERS = {"parenthesized_expression", "typed_parameter", "non_null_expression"}
_CASTS = {"as_expression", "satisfies_expression"}
_ONLY_AS_PROGRAM = re.compile(r"__name__ *==|require\.main|import\.meta\.main")
_ONLY_FOR_TYPES = re.compile(rb"if (\w+\.)?TYPE_CHECKING:|(import|export) type ")

Shape = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class CodeStatement:
    line: int
    column: int
    """This is counted in bytes."""
    shape: Shape
    """This leaves out the statements and the functions inside it."""
    target: str
    """It assigns to this, if it is an assignment."""


@dataclass
class CodeScope:
    """Stands for a function, for the part of a file that runs only as a program, or for the rest of the file."""

    name: str
    """This is dotted. A function with no name has that of the one around it, and the file has none."""
    line: int
    is_function: bool = True
    header: list[str] = field(default_factory=list)
    shape: list[str] = field(default_factory=list)
    """This leaves out the functions inside it."""
    statements: list[CodeStatement] = field(default_factory=list)


def outline(path: str, source: str) -> list[CodeScope] | None:
    """Return the scopes of a file, its own first, or None if it cannot be read."""
    if language_of(path) not in LANGUAGES:
        return None
    root = parse(path, source)
    if root.has_error:
        return None
    reader = _Reader(language_of(path))
    try:
        reader.read_parts(root, reader.scopes[0], [], "")
    except RecursionError:
        return None
    for scope in reader.scopes:
        scope.statements.sort(key=lambda statement: (statement.line, statement.column))
    return reader.scopes


class _Reader:
    """In each method, `words` collects the shape of the statement being read, and `name` is for a function in it."""

    def __init__(self, language: str | None) -> None:
        self._language = language
        self.scopes = [CodeScope("", 1, is_function=False)]

    def read_parts(self, node: Node, scope: CodeScope, words: list[str], name: str) -> None:
        for child in node.children:
            if self._is_ignored(child, node):
                continue
            if child.type == "if_statement" and not scope.is_function and _is_for_program(child):
                self._read_function(child, "consequence", "__main__")
            elif self._runs(child, node, scope):
                self._read_statement(child, scope, name)
            else:
                self._read(child, scope, words, name)

    def _read(self, node: Node, scope: CodeScope, words: list[str], name: str) -> None:
        if node.type in _CASTS:
            self._read(node.children[0], scope, words, name)
            return
        if node.type in _WRAPPERS:
            self.read_parts(node, scope, words, name)
            return
        function = _function_in(node)
        if function or node.type in _CLASSES or _gives_a_name(node, scope):
            name = ".".join(filter(None, [name, _name_of(function or node)]))
        if function:
            decorators = [child for child in node.children if child.type == "decorator"]
            self._read_function(function, "body", name, *decorators)
            _add(f"function {name}", scope, words)
        elif node.type == "string_start":
            _add(text(node).strip("\"'").lower(), scope, words)
        elif not node.child_count or node.type == "string_content":
            _add(text(node), scope, words)
        else:
            _add(f"({node.type.removeprefix('typed_')}", scope, words)
            self.read_parts(node, scope, words, name)
            _add(")", scope, words)

    def _read_function(self, node: Node, body_field: str, name: str, *decorators: Node) -> None:
        scope, body = CodeScope(name, node.start_point[0] + 1), tree.field(node, body_field)
        self.scopes.append(scope)
        for child in (*decorators, *node.children):
            if child != body and not self._is_ignored(child, node):
                self._read(child, scope, scope.header, name)
        if body and body.type in _BLOCKS:
            self.read_parts(body, scope, [], name)
        elif body and not _function_in(body):
            self._read_statement(tree.unwrap(body) if body.type in _WRAPPERS else body, scope, name)
        elif body:
            self._read(body, scope, [], name)

    def _read_statement(self, node: Node, scope: CodeScope, name: str) -> None:
        words: list[str] = []
        self._read(node, scope, words, name)
        row, column = node.start_point
        scope.statements.append(CodeStatement(row + 1, column, tuple(words), _target_of(node)))

    def _runs(self, node: Node, parent: Node, scope: CodeScope) -> bool:
        """Tell whether the node is a statement that a run can be seen to reach."""
        if not node.is_named or node.type in _RUNS_NOTHING:
            return False
        if self._language == "python":
            inner = tree.unwrap(node)
            is_only_annotation = inner.type == "assignment" and not tree.field(inner, "right")
            return (parent.type in _BLOCKS or node.type == "elif_clause") and not is_only_annotation
        if self._language == "go" and not scope.is_function:
            return False
        # Such as "use strict".
        is_directive = tree.unwrap(node).type == "string"
        return node.type != "import_statement" and not is_directive and bool(_STATEMENT.fullmatch(node.type))

    def _is_ignored(self, node: Node, parent: Node) -> bool:
        if node.is_extra or node.type in _PUNCTUATION:
            # A colon makes a slice of an index.
            return parent.type not in ("slice", "slice_expression") or node.is_extra
        if self._language == "go":
            return False
        if node.type in _TYPES or (node.type == "type" and parent.type != "assignment"):
            return True
        if parent.type in _BLOCKS and tree.unwrap(node).type in ("string", "ellipsis", "pass_statement"):
            return self._language == "python"
        is_typed = node.type in ("if_statement", "import_statement", "export_statement")
        return is_typed and bool(_ONLY_FOR_TYPES.match(node.text or b""))


def _add(word: str, scope: CodeScope, words: list[str]) -> None:
    scope.shape.append(word)
    words.append(word)


def _function_in(node: Node) -> Node | None:
    inner = tree.field(node, "definition") or node
    return inner if inner.type in _FUNCTIONS and inner.is_named else None


def _gives_a_name(node: Node, scope: CodeScope) -> bool:
    """Tell whether the node names the functions in it. In a function, `items = items.filter(...)` does not."""
    return node.type in _NAMING and (not scope.is_function or node.children[-1].type in _FUNCTIONS)


def _is_for_program(statement: Node) -> bool:
    return bool(_ONLY_AS_PROGRAM.search(text(tree.field(statement, "condition"))))


def _name_of(node: Node) -> str:
    name = tree.unquote(tree.field(node, "name", "key", "left", "property"))
    if receiver := tree.field(node, "receiver"):
        return f"{text(next(tree.find(receiver, 'type_identifier'), None))}.{name}"
    return name.removeprefix("module.").removeprefix("exports.") if len(name) <= 80 else ""


def _target_of(statement: Node) -> str:
    for node in (tree.unwrap(statement), *parts(statement)[:1]):
        if node.type in _NAMING:
            return _name_of(node)
    return ""
