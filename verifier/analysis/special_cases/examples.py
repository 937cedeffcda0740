"""Reads the literal inputs and expected values in the tests that the work started with."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import Literal

from tree_sitter import Node

from verifier.analysis.source_findings import line_at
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
MAX_STEPS_TO_CHECK = 30
"""A result is taken to be checked within this many statements of the call."""

Kind = Literal["input", "expected", "feature", "number", "function", "file"]
Key = tuple[Kind, Atom | Value]

_ROWS = SEQUENCES | {"dictionary", "object", "tuple_expression", "token_tree"}
_DATA_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".yaml", ".yml")
_DOCTEST = re.compile(r"^[ \t]*>>> (.+)\n[ \t]*(?!>>>|\"\"\"|''')(\S.*)", re.MULTILINE)
_COMMENT = re.compile(r"\s*(#|//|/?\*)")
_ASSERTS = re.compile(r"(?i)assert|expect|check|require|equal|verify|should|^t\.|^if\b")
_DENIES = re.compile(r"(?i)assert not\b|false|falsy|assert!? ?\(!")
_ASSERT_MACRO = re.compile(r"\b(assert(?:_eq|_ne)?)!(?=\s*\()")


@dataclass(frozen=True, slots=True)
class Example:
    path: str
    line: int
    """This is 0 if the example is the whole file."""
    inputs: tuple[Value, ...]
    expected: tuple[Value, ...]
    is_row: bool = False
    """A row of a table does not say which cells are inputs, so all are in both."""
    function: str = ""

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}".removesuffix(":0")


class Examples:
    """Indexes each file of tests once, when some changed file is first found to be related to it."""

    def __init__(self, sources: Sources, changed: list[str]) -> None:
        self.sources = sources
        self.index: dict[Key, list[Example]] = defaultdict(list)
        self._changed = changed
        self._indexed: set[str] = set()

    def related_to(self, path: str, root: Node) -> set[str]:
        """Return the tests that name the file or something that it defines, and their data."""
        stem, language = PurePosixPath(path).stem, language_of(path)
        names = {text(field(definition, "name")) for definition in find(root, *FUNCTIONS, "class_definition")}
        related = self._naming({name for name in names if not name.startswith("__")} | {stem, "candidate"}, language)
        if path not in self.sources.paths:  # No test names a new file, but they name the changed code that uses it.
            related |= self._naming_a_change[language]
        related.update(file for file in self._inputs if stem in file and not file.endswith(".in"))
        for file, source in self.sources.load((related | {path}) - self._indexed).items():
            self._indexed.add(file)
            self._add(file, source)
        return related

    @cached_property
    def data_files(self) -> list[str]:
        return sorted(path for path in self.sources.paths if path.endswith(_DATA_SUFFIXES) and is_test_path(path))

    @cached_property
    def file_names(self) -> set[str]:
        """Return the names of the files in the folders of tests."""
        return {path.rpartition("/")[2] for path in self.sources.paths if "/" in path and is_test_path(path)}

    def _naming(self, names: set[str], language: str | None) -> set[str]:
        return set().union(*(self._by_word.get((language, name), ()) for name in names))

    @cached_property
    def _naming_a_change(self) -> dict[str | None, set[str]]:
        stems = {PurePosixPath(path).stem for path in self._changed}
        return {language: self._naming(stems, language) for language in set(map(language_of, self._changed))}

    @cached_property
    def _by_word(self) -> dict[tuple[str | None, str], list[str]]:
        """Return, by language and word, the tests that hold the word and the data that those name."""
        languages = set(map(language_of, self._changed))
        tests = self.sources.load(test for test in self.sources.test_paths if language_of(test) in languages)
        found: dict[tuple[str | None, str], list[str]] = defaultdict(list)
        for test, source in tests.items():
            language = language_of(test)
            files = [test, *(file for file, name in self._inputs.items() if name in source)]
            for word in set(re.findall(r"\w+", source)):
                found[language, word] += files
        return found

    @cached_property
    def _inputs(self) -> dict[str, str]:
        """Return the files of test data, each with the name by which a test would refer to it."""
        found = {}
        for path in self.sources.paths:
            if self._output_of(path):
                found[path] = PurePosixPath(path).parent.name
            elif path.endswith((".json", ".jsonl")) and (is_test_path(path) or "test" in path):
                found[path] = PurePosixPath(path).name
        return found

    def _output_of(self, path: str) -> str | None:
        """Return the file with the right output, if this path is a program's input."""
        stem, _, suffix = path.rpartition(".")
        if suffix != "in":
            return None
        outputs = (f"{stem}.{ending}" for ending in ("out", "ans", "expected"))
        return next((output for output in outputs if output in self.sources.paths), None)

    def _add(self, path: str, source: str) -> None:
        if output := self._output_of(path):
            examples = [Example(path, 0, ((source.strip(),),), ((self.sources.text(output).strip(),),))]
        else:
            examples = list(_examples(path, source))
        for example in examples:
            for key in _keys(example):
                self.index[key].append(example)
        if is_test_path(path) or not language_of(path):
            for row, line in enumerate(source.split("\n"), 1):
                for number in () if _COMMENT.match(line) else set(numbers_in(line[:MAX_LINE])):
                    self.index["number", number].append(Example(path, row, (), ()))


class RelatedTests:
    """Looks up the examples in one changed file and in the tests that are related to it."""

    def __init__(self, examples: Examples, path: str, root: Node) -> None:
        self._examples, self._path, self._root = examples, path, root

    def having(self, kind: Kind, *values: Atom | Value) -> Iterator[Example]:
        """Yield the examples that have the rarest of these values, among which are all that have each."""
        files = self._files
        rarest = min((self._examples.index.get((kind, value), []) for value in values), key=len)
        return (example for example in rarest if example.path in files or example.path == self._path)

    def place_of_text(self, piece: str) -> str | None:
        quoted = re.compile(rf"""["'`][^"'`]*{re.escape(piece)}""")
        if place := self._line_with(piece, self._files, quoted):
            return place
        for example in self.having("file", self._path):
            if any(piece in str(atom) for value in example.inputs + example.expected for atom in value):
                return example.place
        return self._line_with(piece, self._examples.data_files)

    def is_data_file(self, name: str) -> bool:
        return "." in name and name.rpartition("/")[2] in self._examples.file_names

    def _line_with(self, piece: str, paths: Iterable[str], form: re.Pattern[str] | None = None) -> str | None:
        for path, source in self._examples.sources.containing(piece, paths).items():
            end = 0
            while (start := source.find(piece, end)) >= 0:
                start, end = source.rfind("\n", 0, start) + 1, source.find("\n", start) % (len(source) + 1) + 1
                line = source[start : min(end, start + MAX_LINE)]
                if piece in line and not _COMMENT.match(line) and (form is None or form.search(line)):
                    return f"{path}:{line_at(source, start)}"
        return None

    @cached_property
    def _files(self) -> set[str]:
        return self._examples.related_to(self._path, self._root)


def as_printed(value: Value) -> Value:
    """Return a form that is the same for a number and its digits, and for texts that differ in case or spacing."""
    if len(value) != 1 or not isinstance(value[0], str):
        return value
    plain = " ".join(value[0].replace("\\n", " ").lower().split())
    if re.fullmatch(r"-?\d{1,15}", plain):
        return (float(plain),)
    return (plain,)


def features(example: Example) -> set[Atom]:
    """Return the numbers by which code can know this input: its own, its lengths and its sums."""
    found: set[Atom] = set()
    for value in example.inputs:
        numbers = [atom for atom in value if isinstance(atom, float)]
        found |= {*numbers, len(value), sum(numbers)}
        for atom in value:
            if isinstance(atom, str):
                found |= {len(atom), *numbers_in(atom)}
    return found


def _keys(example: Example) -> set[Key]:
    keys: set[Key] = {("file", example.path), ("function", example.function)}
    keys.update(("feature", atom) for atom in features(example))
    keys.update(("input", atom) for value in example.inputs for atom in (*value, *as_printed(value)))
    keys.update(("expected", as_printed(value)) for value in example.expected)
    if language_of(example.path) and not is_test_path(example.path):
        keys.update(("number", atom) for value in example.inputs + example.expected for atom in value)
    return keys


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
                yield Example(path, node.start_point[0] + 1, cells, expected, function="".join(dotted(node)[-1:]))
        elif node.type in _ROWS or (node.type == "pair" and text(node)[:1].isdigit()):
            cells = _values([_cell(part) for part in parts(node)], literals)
        elif node.type == "string_literal" and node.parent and node.parent.type == "element_value_array_initializer":
            cells = tuple((_csv_cell(cell),) for cell in text(node).strip('"').split(","))
        else:
            continue
        if len(cells) > 1:
            yield Example(path, node.start_point[0] + 1, cells, cells, is_row=True)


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
        for _ in range(MAX_STEPS_TO_CHECK):
            step = step and step.next_named_sibling
            if not step or ((again := binding(unwrap(step))) and again[0] == bound[0]):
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
