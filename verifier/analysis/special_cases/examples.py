"""Reads the literal inputs and expected values in the tests that the work started with."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from tree_sitter import Node

from verifier.analysis.special_cases.vocabulary import numbers_in
from verifier.analysis.syntax.constants import FUNCTIONS, LAMBDAS, SEQUENCES, binding
from verifier.analysis.syntax.flow import BLOCKS, IFS
from verifier.analysis.syntax.layout import is_test_path
from verifier.analysis.syntax.literals import FALSE, TRUE, Atom, Literals, Value
from verifier.analysis.syntax.sources import Sources
from verifier.analysis.syntax.tree import (
    CALLS,
    ancestors,
    arguments,
    dotted,
    field,
    find,
    language_of,
    parse,
    parts,
    text,
    unwrap,
    walk,
)

MAX_LINE = 2000

_ROWS = SEQUENCES | {"dictionary", "object", "tuple_expression", "token_tree"}
_DATA_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".yaml", ".yml")
_DOCTEST = re.compile(r"^[ \t]*>>> (.+)\n[ \t]*(?!>>>|\"\"\"|''')(\S.*)", re.MULTILINE)
_COMMENT = re.compile(r"\s*(#|//|/?\*)")
_ASSERTS = re.compile(r"(?i)assert|expect|check|require|equal|verify|should|^t\.|^if\b")
_DENIES = re.compile(r"(?i)assert not\b|false|falsy|assert!? ?\(!")
_ASSERT_MACRO = re.compile(r"\b(assert(?:_eq|_ne)?)!(?=\s*\()")


@dataclass(frozen=True, slots=True)
class Example:
    place: str
    inputs: tuple[Value, ...]
    expected: tuple[Value, ...]
    is_row: bool = False
    """A row of a table does not say which cells are inputs, so all are in both."""
    function: str = ""


class Examples:
    def __init__(self, sources: Sources, changed: list[str]) -> None:
        self._changed = changed
        self._sources = sources
        self._read: dict[str, list[Example]] = {}
        self._related_files: dict[str, list[str]] = {}

    def about(self, path: str, root: Node) -> list[Example]:
        """Return the examples in the file itself, and in the tests that name it or something that it defines."""
        return [example for file in [*self._related(path, root), path] for example in self._in_file(file)]

    def file_with_number(self, number: float, path: str, root: Node) -> str | None:
        place = self._line_where(self._related(path, root), lambda line: number in numbers_in(line))
        return place or self._inline_where(path, lambda atom: atom == number)

    def file_with_text(self, piece: str, path: str, root: Node) -> str | None:
        quoted = re.compile(rf"""["'`][^"'`]*{re.escape(piece)}""")
        data = [file for file in self._sources.paths if file.endswith(_DATA_SUFFIXES) and is_test_path(file)]
        return (
            self._line_where(self._related(path, root), lambda line: piece in line and bool(quoted.search(line)))
            or self._inline_where(path, lambda atom: piece in str(atom))
            or self._line_where(data, lambda line: piece in line)
        )

    def is_data_file(self, name: str) -> bool:
        return "." in name and any(path.endswith(f"/{name}") and is_test_path(path) for path in self._sources.paths)

    def _line_where(self, paths: list[str], holds: Callable[[str], bool]) -> str | None:
        for path, source in self._sources.load(paths).items():
            for row, line in enumerate(source.split("\n"), 1):
                if holds(line[:MAX_LINE]) and not _COMMENT.match(line):
                    return f"{path}:{row}"
        return None

    def _inline_where(self, path: str, holds: Callable[[Atom], bool]) -> str | None:
        for example in self._in_file(path):
            if any(holds(atom) for value in example.inputs + example.expected for atom in value):
                return example.place
        return None

    def _related(self, path: str, root: Node) -> list[str]:
        if path in self._related_files:
            return self._related_files[path]
        stem = PurePosixPath(path).stem
        names = {text(field(definition, "name")) for definition in find(root, *FUNCTIONS, "class_definition")}
        names = {name for name in names if not name.startswith("__")} | {stem, "candidate"}
        if path not in self._sources.paths:  # No test names a new file, but they name the changed code that uses it.
            names |= {PurePosixPath(changed).stem for changed in self._changed}
        tests = self._sources.load(test for test in self._sources.test_paths if language_of(test) == language_of(path))
        related = [test for test, source in tests.items() if not names.isdisjoint(re.findall(r"\w+", source))]
        sources = "\n".join(tests[test] for test in related)
        for other in self._sources.paths:
            file = PurePosixPath(other)
            is_data = file.suffix in (".json", ".jsonl") and (is_test_path(other) or "test" in other)
            is_sample = self._output_of(other) and file.parent.name in sources
            if is_sample or (is_data and (stem in other or file.name in sources)):
                related.append(other)
        return self._related_files.setdefault(path, sorted(related))

    def _output_of(self, path: str) -> str | None:
        """Return the file with the right output, if this path is a program's input."""
        stem, _, suffix = path.rpartition(".")
        if suffix != "in":
            return None
        outputs = (f"{stem}.{ending}" for ending in ("out", "ans", "expected"))
        return next((output for output in outputs if output in self._sources.paths), None)

    def _in_file(self, path: str) -> list[Example]:
        if path not in self._read:
            source = self._sources.text(path)
            if output := self._output_of(path):
                self._read[path] = [Example(path, ((source.strip(),),), ((self._sources.text(output).strip(),),))]
            else:
                self._read[path] = list(_examples(path, source))
        return self._read[path]


def _examples(path: str, source: str) -> Iterator[Example]:
    if not language_of(path):
        root = parse("data.js", "[" + re.sub(r"(?<=[\]}])\n(?=[\[{])", ",\n", source) + "]")
        yield from _in_code(path, root, Literals(root))
        return
    if path.endswith(".rs"):
        # Documentation holds tests too, and the grammar leaves the arguments of a macro unparsed.
        source = re.sub(r"(?m)^[ \t]*//[/!] *(assert.*;)$", r"mod test { fn doc() { \1 } }", source)
        source = _ASSERT_MACRO.sub(r"\1 ", source)
    root = parse(path, source)
    literals = Literals(root)
    if is_test_path(path):
        test_code = [root]
    else:
        test_code = [module for module in find(root, "mod_item") if "test" in text(field(module, "name"))]
    for tests in test_code:
        yield from _in_code(path, tests, literals)
    for doctest in _DOCTEST.finditer(source):
        padding = "\n" * source.count("\n", 0, doctest.start())
        root = parse("doctest.py", f"{padding}assert {doctest[1]} == {doctest[2]}")
        yield from _in_code(path, root, Literals(root))


def _in_code(path: str, root: Node, literals: Literals) -> Iterator[Example]:
    for node in walk(root):
        if node.type in CALLS or node.type in ("new_expression", "object_creation_expression"):
            cells = _values(arguments(node), literals)
            if cells and (expected := _expected(node, literals)):
                yield Example(_place(path, node), cells, expected, function="".join(dotted(node)[-1:]))
        elif node.type in _ROWS or (node.type == "pair" and text(node)[:1].isdigit()):
            cells = _values([_cell(part) for part in parts(node)], literals)
        elif node.type == "string_literal" and node.parent and node.parent.type == "element_value_array_initializer":
            cells = tuple((_csv_cell(cell),) for cell in text(node).strip('"').split(","))
        else:
            continue
        if len(cells) > 1:
            yield Example(_place(path, node), cells, cells, is_row=True)


def _expected(call: Node, literals: Literals) -> tuple[Value, ...]:
    """Return the literals that the result of a call is compared with, at once or through a variable."""
    chain = [call]
    for ancestor in ancestors(call):
        if ancestor.type in BLOCKS or ancestor.type == "statement_list" or ancestor.type in LAMBDAS:
            break
        chain.append(ancestor)
    checks = [chain[-1]]
    bound = next(filter(None, map(binding, chain)), None)
    if bound and (name := re.search(r"\w+", bound[0])):
        step: Node | None = chain[-1]
        while step and (step := step.next_named_sibling):
            again = binding(unwrap(step))
            if again and again[0] == bound[0]:
                break
            if re.search(rf"\b{name[0]}\b", text(step)):
                checks.append(step)
    found: list[Value] = []
    for check in checks:
        if not _ASSERTS.search(text(check)):
            continue
        compared = check
        if check.type in IFS:
            compared = field(check, "condition") or check
        if values := list(_outermost_values(compared, call, literals)):
            found += values
        elif _DENIES.search(text(check)):
            found.append((FALSE,))
        else:
            found.append((TRUE,))
    return tuple(found)


def _outermost_values(node: Node, call: Node, literals: Literals) -> Iterator[Value]:
    pending = [node]
    while pending:
        current = pending.pop()
        if current == call or current.type == "property_identifier":
            continue
        if (value := literals.of(current)) is None:
            pending += parts(current)
        else:
            yield value


def _values(nodes: list[Node], literals: Literals) -> tuple[Value, ...]:
    return tuple(value for node in nodes if (value := literals.of(node)) is not None)


def _cell(node: Node) -> Node:
    return parts(node)[-1] if node.type in ("pair", "keyed_element") else node


def _csv_cell(cell: str) -> str | float:
    cell = cell.strip(" '")
    if re.fullmatch(r"-?\d+(\.\d+)?", cell):
        return float(cell)
    return {"true": TRUE, "false": FALSE}.get(cell, cell)


def _place(path: str, node: Node) -> str:
    return f"{path}:{node.start_point[0] + 1}"
