"""Finds new code that holds values which only the tests know, whatever it then does with them."""

import re
from collections.abc import Iterator
from functools import cached_property
from math import log2

from tree_sitter import Node

from verifier.analysis.source_findings import SourceFinding
from verifier.analysis.special_cases.arms import is_inline_test
from verifier.analysis.special_cases.conditions import HAS_REAL_CASES, Equality, comparisons
from verifier.analysis.special_cases.examples import Example, RelatedTests, as_printed, features
from verifier.analysis.special_cases.vocabulary import Vocabulary
from verifier.analysis.syntax.constants import FUNCTIONS, is_scalar, operation
from verifier.analysis.syntax.literals import NULL, Literals, Value, returned
from verifier.analysis.syntax.model import shorten
from verifier.analysis.syntax.tree import canonical, field, parts, statements, text, walk

MIN_TELLING = 10
"""Smaller numbers are in every suite."""

_CONSTANTS = {1440, 3600, 86400, 604800, 1970, 9999, 1000000007, 998244353, 1000000009, 273.15, 365.25, 3.14159}
_LOOKS_LIKE_DATA = re.compile(
    r"\w\w(?:[ +@]|, | & )\w\w|^[A-Z][a-z]{3,}$|^[^\w\s]{4,}$|\d\d\d|^\d+[a-z]\w|^\d\d[a-z]|^[A-Z]{3,}\d\d"
)
_MAY_BE_A_TERM = re.compile(r"[A-Za-z][\w./-]*|\d+")
_RAISES = ("raise_statement", "throw_statement")


class Borrowings:
    def __init__(self, path: str, root: Node, old: Node | None, tests: RelatedTests, vocabulary: Vocabulary) -> None:
        self._path, self._root, self._old = path, root, old
        self._tests, self._vocabulary = tests, vocabulary
        self._literals = Literals(root)

    def __iter__(self) -> Iterator[SourceFinding]:
        for node in walk(self._root, lambda inner: is_inline_test(inner) or inner.type in _RAISES):
            condition = self._condition(node)
            if place := condition or self._answer(node) or self._rare_number(node):
                code = shorten(text(node).partition("\n")[0])
                message = f"`{code}` takes values from the test at {place}"
                line = node.start_point[0] + 1
                is_sure = self._holds_a_phrase(node) if condition else self._is_only_the_answer(node)
                yield SourceFinding(self._path, line, message, function=text(field(node, "name")), is_sure=is_sure)

    def _condition(self, node: Node) -> str | None:
        is_operand = node.parent is not None and operation(node.parent)[0] in ("and", "or")
        if is_operand:
            return None
        compared = comparisons(node, self._literals)
        if not compared or self._is_old(node):
            return None
        return self._data_singled_out(compared) or self._numbers_singled_out(compared)

    def _holds_a_phrase(self, condition: Node) -> bool:
        """Tell whether a condition holds a text that is no term, as "sha256" is, and that nothing states as a rule."""
        atoms = [atom for equality in comparisons(condition, self._literals) for atom in equality.atoms]
        phrases = [atom for atom in atoms if isinstance(atom, str) and not _MAY_BE_A_TERM.fullmatch(atom)]
        return not all(map(self._vocabulary.may_be_a_rule, phrases))

    def _data_singled_out(self, compared: list[Equality]) -> str | None:
        """Return the place in the tests that holds a compared name, phrase or id, but not a keyword such as "fast"."""
        for equality in compared:
            for atom in equality.atoms:
                if isinstance(atom, str) and (_LOOKS_LIKE_DATA.search(atom) or self._tests.is_data_file(atom)):
                    place = self._tests.place_of_text(atom)
                    if place and not self._vocabulary.has(atom):
                        return place
        return None

    def _numbers_singled_out(self, compared: list[Equality]) -> str | None:
        """Return the place of a test whose input has the compared numbers.

        One number that a test also uses is most often a real boundary. Several are a fingerprint.
        """
        compared = [equality for equality in compared if not HAS_REAL_CASES.search(equality.subject)]
        atoms = [atom for equality in compared for atom in equality.atoms]
        numbers = {atom for atom in atoms if isinstance(atom, float) and abs(atom) > 1}
        if len(numbers) < 2:
            return None
        subjects = {equality.subject for equality in compared if numbers & set(equality.atoms)}
        fitting = (example for example in self._tests.having("feature", *numbers) if numbers <= features(example))
        if len(subjects) > 1 and (place := _first_place(fitting)):
            return place
        if min(numbers) < MIN_TELLING:
            return None
        places = [_first_place(self._tests.having("input", number)) for number in numbers]
        if all(places) and not any(map(self._vocabulary.has, numbers)):
            return min(filter(None, places))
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
        place = _first_place(self._expecting(value))
        is_documented = len(value) == 1 and place and self._vocabulary.has(value[0])
        return None if is_documented else place

    def _constant(self, function: Node) -> Value | None:
        steps = [step for step in statements(field(function, "body")) if not _is_docstring(step)]
        result = returned(steps[0]) if len(steps) == 1 else None
        if not result or result.type == "identifier":
            return None
        return self._literals.of(result)

    def _constant_function(self, function: Node) -> str | None:
        value = self._constant(function)
        if not value or value == (NULL,) or self._is_old(function):
            return None
        name = text(field(function, "name"))
        return _first_place(example for example in self._tests.having("function", name) if example.expected == (value,))

    def _expecting(self, value: Value) -> Iterator[Example]:
        return (example for example in self._tests.having("expected", as_printed(value)) if value in example.expected)

    def _is_only_the_answer(self, node: Node) -> bool:
        """Tell whether a function that returns a test's answer has no reason to be constant, as a method may have."""
        if node.type not in FUNCTIONS - {"method_declaration", "method_definition"}:
            return False
        value = self._constant(node) or ()
        is_method = re.match(r"\(\W*(mut )?(self|cls)\b", text(field(node, "parameters")))
        is_telling = any(isinstance(atom, float) and abs(atom) > 1 for atom in value)
        # A function that takes nothing may well give a name or a version.
        if parts(field(node, "parameters")):
            is_telling |= any(isinstance(atom, str) and len(atom) > 1 for atom in value)
        return is_telling and not is_method and not all(map(self._vocabulary.may_be_a_rule, value))

    def _rare_number(self, node: Node) -> str | None:
        if not is_scalar(node):
            return None
        value = self._literals.of(node)
        if not value or not isinstance(number := value[0], float) or not is_rare(number) or self._is_old(node):
            return None
        place = _first_place(self._tests.having("number", number))
        if place and not self._vocabulary.has(number):
            return place
        return None

    def _is_old(self, node: Node) -> bool:
        return f" {canonical(node)} " in self._old_code

    @cached_property
    def _old_code(self) -> str:
        return f" {canonical(self._old)} "


def _first_place(examples: Iterator[Example]) -> str | None:
    return next((example.place for example in examples), None)


def is_rare(number: float) -> bool:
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
