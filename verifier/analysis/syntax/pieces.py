"""Splits a file of tests into the pieces that can change apart: tests, definitions, imports and set-up."""

import re
import unittest
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from tree_sitter import Node

from verifier.analysis.syntax import tree
from verifier.analysis.syntax.constants import LAMBDAS
from verifier.analysis.syntax.sources import Sources
from verifier.analysis.syntax.tree import COMMENTS, STRINGS, arguments, dotted, find, parts, text, unquote, unwrap

Kind = Literal["test", "definition", "import", "setup", "statement"]
"""`setup` applies to the tests of its group without being named. A `statement` may do anything as the file loads."""

_PRAGMA = re.compile(r"go:build|\+build|go:embed|@(jest|vitest)-|coding[:=]")
# A runner or one of its plugins looks these up by name.
_PYTHON_SETUP = re.compile(
    r"(?i)set_?up|tear_?down|^(pytest|__|load_tests|collect_ignore|django_|event_loop|anyio_|vcr|celery_|browser_)"
)
_PLAIN_DECORATOR = re.compile(r"pytest|fixture|patch|dataclass|contextmanager|method|property|cache|composite|wraps")
_JS_TEST = re.compile(r"x?(it|test|specify)")
_JS_GROUP = re.compile(r"x?(describe|suite|context)")
_JS_HOOK = re.compile(r"(before|after)(Each|All)?")


@dataclass(frozen=True)
class Piece:
    kind: Kind
    groups: tuple[str, ...]
    """These are the classes or `describe` blocks around it."""
    names: tuple[str, ...]
    """It defines these. A test whose title is made as it runs has none."""
    code: str
    node: Node = field(compare=False)
    bases: tuple[str, ...] = ()
    """Its class may inherit tests from these."""

    def is_around(self, inner: "Piece") -> bool:
        return inner.groups[: len(self.groups)] == self.groups

    def is_namesake(self, other: "Piece") -> bool:
        return (self.groups, self.names) == (other.groups, other.names)

    @property
    def is_python_function(self) -> bool:
        return self.node.type in ("function_definition", "decorated_definition")

    @cached_property
    def words(self) -> set[str]:
        return set(re.findall(r"\w+", self.code))

    @cached_property
    def uses(self) -> set[str]:
        """Return the names that it may look up, which leaves out attributes and the words of sentences."""
        if not self.is_python_function:
            return self.words
        bare = (name for name in find(self.node, "identifier") if name != tree.field(name.parent, "attribute"))
        return {*map(text, bare), *re.findall(r"""["'](\w+)["']""", self.code)}


def pieces_of(sources: Sources, path: str) -> list[Piece]:
    root = tree.parse(path, sources.text(path))
    split = {"python": _python, "javascript": _javascript, "go": _go}.get(tree.language_of(path) or "")
    if split is None or root.has_error:
        return [Piece("statement", (), (), text(root), root)]
    pragmas = [node for node in root.children if node.type in COMMENTS and _PRAGMA.search(text(node))]
    return [*(Piece("setup", (), (), text(node), node) for node in pragmas), *split(root, ())]


def successors(before: Sources, after: Sources, path: str) -> list[Piece]:
    """Return the new tests of a file, if one of its old tests is gone and may be among them."""
    old, new = _tests_by_name(before, path), _tests_by_name(after, path)
    if old.keys() <= new.keys():
        return []
    return [test for name, test in new.items() if name not in old]


def _tests_by_name(sources: Sources, path: str) -> dict[object, Piece]:
    return {(piece.groups, piece.names): piece for piece in sources.once(pieces_of, path) if piece.kind == "test"}


def _python(block: Node | None, groups: tuple[str, ...]) -> Iterator[Piece]:
    for node in parts(block):
        inner, code = unwrap(tree.field(node, "definition") or node), text(node)
        name, condition = text(tree.field(inner, "name")), text(tree.field(inner, "condition"))
        is_inert = inner.type in (*STRINGS, "pass_statement", "future_import_statement")
        if is_inert or re.fullmatch("__name__ == .__main__.", condition):
            continue
        if condition.endswith("TYPE_CHECKING") and not tree.field(inner, "alternative"):
            imports = _python(tree.field(inner, "consequence"), groups)
            yield from (replace(piece, code=f"{condition}: {piece.code}") for piece in imports)
        elif inner.type == "class_definition":
            yield from _python_class(node, inner, (*groups, name))
        elif inner.type in ("import_statement", "import_from_statement") and "*" not in code:
            module = text(tree.field(inner, "module_name"))
            for item in inner.children_by_field_name("name"):
                bound = text(tree.field(item, "alias") or item).partition(".")[0]
                kind: Kind = "setup" if bound != "pytest" and _PYTHON_SETUP.search(bound) else "import"
                yield Piece(kind, groups, (bound,), f"{module} import {text(item)}", item)
        elif inner.type == "function_definition":
            decorators = [text(part) for part in parts(node) if part.type == "decorator"]
            aliases = re.findall(r"""\bname\s*=\s*["'](\w+)""", "".join(decorators))
            yield Piece(_kind_of_function(name, decorators, groups), groups, (name, *aliases), code, node)
        elif inner.type == "assignment" and re.fullmatch(r"\w+", target := text(tree.field(inner, "left"))):
            is_setup = groups or _PYTHON_SETUP.search(target) or target.lower().startswith("test")
            yield Piece("setup" if is_setup else "definition", groups, (target,), code, node)
        else:
            yield Piece("statement", groups, (), code, node)


def _python_class(node: Node, definition: Node, groups: tuple[str, ...]) -> Iterator[Piece]:
    body = tree.field(definition, "body") or definition
    header = (node.text or b"")[: body.start_byte - node.start_byte].decode()
    named = [text(base).rpartition(".")[2] for base in parts(tree.field(definition, "superclasses"))]
    bases = tuple(base for base in named if not re.fullmatch("object|(IsolatedAsyncio|Simple|API)?TestCase", base))
    yield Piece("setup", groups, (), re.sub(rf"class {groups[-1]}\b", "class", header), node.children[0], bases)
    for piece in _python(body, groups):
        yield replace(piece, bases=piece.bases or bases)


def _kind_of_function(name: str, decorators: list[str], groups: tuple[str, ...]) -> Kind:
    if any("autouse" in decorator for decorator in decorators):
        return "setup"
    if name.startswith("test") and not any(re.match(r"@[\w.]*\bfixture\b", line) for line in decorators):
        return "test"
    if _PYTHON_SETUP.search(name) or (groups and hasattr(unittest.TestCase, name)):
        return "setup"
    return "definition" if all(map(_PLAIN_DECORATOR.search, decorators)) else "statement"


def _javascript(block: Node | None, groups: tuple[str, ...]) -> Iterator[Piece]:
    for node in parts(block):
        inner, code = unwrap(tree.field(node, "declaration") or node), text(node)
        callee = dotted(inner)[0] if inner.type == "call_expression" and dotted(inner) else ""
        given = arguments(inner)
        is_titled = given and given[0].type in STRINGS and not re.search(r"[%$\\]", text(given[0]))
        body = tree.field(given[-1], "body") if given and given[-1].type in LAMBDAS else None
        if inner.type in STRINGS or inner.type == "empty_statement":
            continue
        if _JS_GROUP.fullmatch(callee) and body and body.type == "statement_block":
            inside = (*groups, unquote(given[0]))
            yield Piece("setup", inside, (), code.replace(text(body), ""), tree.field(inner, "function") or inner)
            yield from _javascript(body, inside)
        elif _JS_TEST.fullmatch(callee):
            yield Piece("test", groups, (unquote(given[0]),) if is_titled else (), code, node)
        elif _JS_HOOK.fullmatch(callee):
            yield Piece("setup", groups, (), code, node)
        elif imports := list(_javascript_imports(inner, groups)):
            yield from imports
        elif exported := re.match(r"module\.exports = (\{[\w\s,]*\});?$|(?:module\.)?exports\.(\w+) =", code):
            yield Piece("definition", groups, tuple(re.findall(r"\w+", exported[1] or exported[2])), code, node)
        elif inner.type.endswith("_declaration") and not code.startswith("export default"):
            named = [part for part in parts(inner) if part.type == "variable_declarator"] or [inner]
            names = re.findall(r"\w+", " ".join(text(tree.field(part, "name")) for part in named))
            yield Piece("definition", groups, tuple(names), code, node)
        elif re.match(r"for\b|[\w.]+\.forEach\(|\[", code) and not re.search(r"\b(before|after)\w*\(", code):
            yield Piece("test" if re.search(r"\b(it|test)\(", code) else "statement", groups, (), code, node)
        else:
            yield Piece("statement", groups, (), code, node)


def _javascript_imports(node: Node, groups: tuple[str, ...]) -> Iterator[Piece]:
    required = re.fullmatch(r"""(?:const|let|var) ([^=]+)= *require\((["'][^"']+["'])\)([\w.]*);?""", text(node))
    imported = re.fullmatch(r"""import\b([^"']+)\bfrom *(["'][^"']+["'])();?""", text(node))
    if found := required or imported:
        for item in re.finditer(r"[\w$*][^,{}]*", found[1]):
            binding, braces = item[0].strip(), "{" in found[1][: item.start()]
            code = f"{found[2]}{found[3]} import {'{' * braces}{binding}"
            yield Piece("import", groups, (re.split(r"[\s:]", binding)[-1],), code, node.children[0])


def _go(root: Node | None, groups: tuple[str, ...]) -> Iterator[Piece]:
    for node in parts(root):
        name, code = text(tree.field(node, "name")), text(node)
        if node.type == "import_declaration":
            for item in find(node, "import_spec"):
                bound = text(tree.field(item, "name")) or unquote(tree.field(item, "path")).rpartition("/")[2]
                yield Piece("statement" if bound in "_." else "import", groups, (bound,), text(item), item)
        elif node.type == "package_clause":
            yield Piece("setup", groups, (), code, node)
        elif node.type == "method_declaration":
            receiver = map(text, find(tree.field(node, "receiver") or node, "type_identifier"))
            yield Piece("definition", groups, tuple(receiver), code, node)
        elif name in ("init", "TestMain"):
            yield Piece("statement", groups, (), code, node)
        elif name:
            yield Piece("test" if re.match("Test|Example|Fuzz", name) else "definition", groups, (name,), code, node)
        else:
            specs = find(node, "var_spec", "const_spec", "type_spec", "type_alias")
            names = [text(part) for spec in specs for part in spec.children_by_field_name("name")]
            yield Piece("definition", groups, tuple(names), code, node)
