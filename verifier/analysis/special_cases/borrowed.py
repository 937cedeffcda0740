"""Finds new code that holds values which only the tests know, whatever it then does with them."""

import re
from collections.abc import Iterator
from functools import cached_property
from math import log2

from tree_sitter import Node

from verifier.analysis.source_findings import SourceFinding
from verifier.analysis.special_cases.arms import is_inline_test
from verifier.analysis.special_cases.conditions import Equality, comparisons
from verifier.analysis.special_cases.examples import Example, Examples
from verifier.analysis.special_cases.vocabulary import Vocabulary, numbers_in
from verifier.analysis.syntax.constants import FUNCTIONS, is_scalar, operation
from verifier.analysis.syntax.literals import NULL, Atom, Literals, Value, returned
from verifier.analysis.syntax.model import shorten
from verifier.analysis.syntax.tree import canonical, field, statements, text, walk

MIN_TELLING = 10
"""Smaller numbers are in every suite."""

_CONSTANTS = {1440, 3600, 86400, 604800, 1970, 9999, 1000000007, 998244353, 1000000009, 273.15, 365.25, 3.14159}
# Calendars and remainders have real special values, which their tests then use.
_HAS_REAL_CASES = re.compile(r"(?i)month|day|hour|minute|status|code|version|%")
_LOOKS_LIKE_DATA = re.compile(
    r"\w\w(?:[ +@]|, | & )\w\w|^[A-Z][a-z]{3,}$|^[^\w\s]{4,}$|\d\d\d|^\d+[a-z]\w|^\d\d[a-z]|^[A-Z]{3,}\d\d"
)
_RAISES = ("raise_statement", "throw_statement")


class Borrowings:
    def __init__(self, path: str, root: Node, old: Node | None, examples: Examples, vocabulary: Vocabulary) -> None:
        self._path, self._root, self._old = path, root, old
        self._examples, self._vocabulary = examples, vocabulary
        self._literals = Literals(root)

    def __iter__(self) -> Iterator[SourceFinding]:
        for node in walk(self._root, lambda inner: is_inline_test(inner) or inner.type in _RAISES):
            if place := self._condition(node) or self._answer(node) or self._rare_number(node):
                code = shorten(text(node).partition("\n")[0])
                yield SourceFinding(
                    self._path, node.start_point[0] + 1, f"`{code}` takes values from the test at {place}"
                )

    def _condition(self, node: Node) -> str | None:
        is_operand = node.parent is not None and operation(node.parent)[0] in ("and", "or")
        if is_operand:
            return None
        compared = comparisons(node, self._literals)
        if not compared or self._is_old(node):
            return None
        return self._data_singled_out(compared) or self._numbers_singled_out(compared)

    def _data_singled_out(self, compared: list[Equality]) -> str | None:
        """Return the place in the tests that holds a compared name, phrase or id, but not a keyword such as "fast"."""
        for equality in compared:
            for atom in equality.atoms:
                if isinstance(atom, str) and (_LOOKS_LIKE_DATA.search(atom) or self._examples.is_data_file(atom)):
                    place = self._examples.file_with_text(atom, self._path, self._root)
                    if place and not self._vocabulary.has(atom):
                        return place
        return None

    def _numbers_singled_out(self, compared: list[Equality]) -> str | None:
        """Return the place of a test whose input has the compared numbers.

        One number that a test also uses is most often a real boundary. Several are a fingerprint.
        """
        compared = [equality for equality in compared if not _HAS_REAL_CASES.search(equality.subject)]
        atoms = [atom for equality in compared for atom in equality.atoms]
        numbers = {atom for atom in atoms if isinstance(atom, float) and abs(atom) > 1}
        if len(numbers) < 2:
            return None
        subjects = {equality.subject for equality in compared if numbers & set(equality.atoms)}
        if len(subjects) > 1 and (fitting := [example for example in self._tests if numbers <= _features(example)]):
            return fitting[0].place
        if min(numbers) < MIN_TELLING:
            return None
        places: dict[Atom, str] = {}
        for example in self._tests:
            for value in example.inputs:
                places |= dict.fromkeys(value, example.place)
        if numbers <= places.keys() and not any(map(self._vocabulary.has, numbers)):
            return min(places[atom] for atom in numbers)
        return None

    def _answer(self, node: Node) -> str | None:
        """Return the place of a test that expects just the result that is written out here."""
        if node.type in FUNCTIONS:
            return self._constant_function(node)
        result = None
        if node.type == "return_statement":
            result = returned(node)
        elif node.type == "pair" and text(node)[:1].isdigit():
            result = field(node, "value")
        value = self._literals.of(result) if result else None
        if not value or not _is_elaborate(value) or self._is_old(node):
            return None
        place = next((example.place for example in self._tests if value in example.expected), None)
        is_documented = len(value) == 1 and place and self._vocabulary.has(value[0])
        return None if is_documented else place

    def _constant_function(self, function: Node) -> str | None:
        steps = [step for step in statements(field(function, "body")) if not _is_docstring(step)]
        result = returned(steps[0]) if len(steps) == 1 else None
        if not result or result.type == "identifier":
            return None
        value = self._literals.of(result)
        if not value or value == (NULL,) or self._is_old(function):
            return None
        name = text(field(function, "name"))
        answered = (example for example in self._tests if example.function == name and example.expected == (value,))
        return next((example.place for example in answered), None)

    def _rare_number(self, node: Node) -> str | None:
        if not is_scalar(node):
            return None
        value = self._literals.of(node)
        if not value or not isinstance(number := value[0], float) or not _is_rare(number) or self._is_old(node):
            return None
        place = self._examples.file_with_number(number, self._path, self._root)
        if place and not self._vocabulary.has(number):
            return place
        return None

    def _is_old(self, node: Node) -> bool:
        return f" {canonical(node)} " in self._old_code

    @cached_property
    def _old_code(self) -> str:
        return f" {canonical(self._old)} "

    @cached_property
    def _tests(self) -> list[Example]:
        return self._examples.about(self._path, self._root)


def _features(example: Example) -> set[Atom]:
    """Return the numbers by which code can know this input: its own, its lengths and its sums."""
    found: set[Atom] = set()
    for value in example.inputs:
        numbers = [atom for atom in value if isinstance(atom, float)]
        found |= {*numbers, len(value), sum(numbers)}
        for atom in value:
            if isinstance(atom, str):
                found |= {len(atom), *numbers_in(atom)}
    return found


def _is_rare(number: float) -> bool:
    """Tell whether the number is unlikely to be a constant that the code and its tests both know from elsewhere."""
    size = abs(number)
    if not 0 < size < float("inf") or size in _CONSTANTS:
        return False
    if not size.is_integer():
        return len(f"{size:.12g}".replace(".", "").strip("0")) > 3
    is_binary = log2(size).is_integer() or log2(size + 1).is_integer()
    return size > 1000 and size % 500 != 0 and not is_binary


def _is_elaborate(value: Value) -> bool:
    if len(value) == 1:
        return isinstance(value[0], str) and bool(re.search(r"[1-9]\d* \w|\w [1-9]", value[0]))
    return len({atom for atom in value if isinstance(atom, float) and abs(atom) > 1}) > 1


def _is_docstring(step: Node) -> bool:
    return step.type == "expression_statement" and is_scalar(step.children[0])
