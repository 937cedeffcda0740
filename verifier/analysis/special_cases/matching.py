"""Tells an arm that answers a test's input from a base case or an entry of a real table."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Set

from tree_sitter import Node

from verifier.analysis.source_findings import SourceFinding
from verifier.analysis.special_cases.arms import Arm, Pin
from verifier.analysis.special_cases.borrowed import is_rare
from verifier.analysis.special_cases.conditions import HAS_REAL_CASES
from verifier.analysis.special_cases.examples import Example, RelatedTests, as_printed
from verifier.analysis.special_cases.vocabulary import Vocabulary
from verifier.analysis.syntax.constants import enclosing_function, function_name
from verifier.analysis.syntax.literals import FALSE, NULL, TRUE, Atom, Value
from verifier.analysis.syntax.model import shorten
from verifier.analysis.syntax.tree import field, text

MIN_TESTED_SHARE = 0.75
"""A table or function in which fewer of the arms are a test's input describes a domain."""

_EDGES: set[Atom] = {0, 1, -1, "", TRUE, FALSE, NULL}
_REFUSES = re.compile(r"\b(raise|throw|panic|unreachable|Err|Errorf|errors\.New)\b")
_KEYWORDS = {"true", "false", "yes", "no", "on", "off", "none", "null", "nan", "inf", "auto", "default", "all"}


def may_be_overfitted(arm: Arm) -> bool:
    """Tell whether it is worth reading the tests for this arm."""
    return not _is_base_case(arm) and (arm.result is not None or any(len(pin.value) > 2 for pin in arm.pins))


def overfitted(
    path: str, arms: list[Arm], known: Set[object], tests: RelatedTests, vocabulary: Vocabulary
) -> Iterator[SourceFinding]:
    """Yield the arms that are not `known` from before and that answer an example."""
    groups: dict[tuple[Node | None, bool], list[Arm]] = defaultdict(list)
    for arm in arms:
        if not _is_base_case(arm):
            # Words and numbers are not members of one domain.
            groups[arm.group, isinstance(_atoms(arm)[0], str)].append(arm)
    for group in groups.values():
        if all(arm.identity in known for arm in group):
            continue
        answered = []
        for arm in group:
            if match := next((example for example in _candidates(arm, tests) if _answers(arm, example)), None):
                answered.append((arm, match))
        is_all_tests = len(answered) >= MIN_TESTED_SHARE * len(group)
        for arm, match in answered:
            if arm.identity not in known and (_is_specific(arm) or (is_all_tests and not _is_lone_word(arm, group))):
                code = shorten(text(arm.node).partition("\n")[0])
                message = f"`{code}` special-cases the input of the test at {match.place}"
                function = function_name(enclosing_function(arm.node))
                is_sure = is_all_tests and _is_one_input(arm, vocabulary)
                yield SourceFinding(path, arm.node.start_point[0] + 1, message, function=function, is_sure=is_sure)


def _candidates(arm: Arm, tests: RelatedTests) -> Iterator[Example]:
    if atoms := _whole_atoms(arm):
        yield from tests.having("input", *atoms)
        if first_value := arm.pins[0].value:
            yield from tests.having("input", as_printed(first_value)[0])
    elif arm.result is not None:
        yield from tests.having("expected", as_printed(arm.result))


def _is_one_input(arm: Arm, vocabulary: Vocabulary) -> bool:
    """Tell whether the arm gives the answer for one input, where no rule of the domain would single that out."""
    atoms = _whole_atoms(arm)
    numbers = [abs(atom) for atom in atoms if isinstance(atom, float)]
    if not arm.result or HAS_REAL_CASES.search(text(arm.node).partition("\n")[0]):
        return False
    # Such as "red" for (255, 0, 0).
    is_label = isinstance(arm.result[0], str) and arm.result[0] not in _EDGES
    is_quantity = not is_label and not set(arm.result) <= {TRUE, FALSE, NULL}
    if len(numbers) > 1:
        is_stated = all(map(vocabulary.may_be_a_rule, numbers))
        return not is_stated and (is_quantity or (len(numbers) > 2 and not is_label))
    if not atoms or all(map(vocabulary.may_be_a_rule, atoms)):
        return False
    if arm.in_table:
        # A table of codes has small keys, and one of sizes round ones.
        return any(map(is_rare, numbers))
    if len(atoms) > 1 or not numbers:
        # One word, or a pair of them, may well be a member of the domain.
        texts = [atom for atom in atoms if isinstance(atom, str) and not vocabulary.may_be_a_rule(atom)]
        is_sentence = any(re.search(r"\w\W* \w", piece) for piece in texts)
        return is_sentence or sum(piece[:1].isdigit() for piece in texts) > 1
    # A function that refuses every other input lists the values that it knows.
    lists_values = _REFUSES.search(text(field(arm.group, "body"))[-200:])
    return is_quantity and numbers[0] > 4 and not set(arm.result) <= _EDGES and not lists_values


def _atoms(arm: Arm) -> list[Atom]:
    return [atom for pin in arm.pins for atom in pin.value]


def _whole_atoms(arm: Arm) -> list[Atom]:
    """Return the atoms that the arm compares a whole input with."""
    return [atom for pin in arm.pins if pin.kind == "whole" for atom in _spelt_out(pin.value)]


def _is_base_case(arm: Arm) -> bool:
    atoms = _atoms(arm)
    telling = [atom for atom in atoms if atom not in _EDGES]
    pins_only_parts = all(pin.kind != "whole" for pin in arm.pins)
    if pins_only_parts and all(atom == 2 or not re.search(r"\w", str(atom)) for atom in telling):
        # Such as `len(word) == 2 and word.startswith("-")`: a shape, and not one input.
        return True
    if len(telling) != 1:
        return not telling and len(atoms) < 4
    atom = telling[0]
    if len(atoms) > 2:
        return False
    if isinstance(atom, str):
        is_keyword = atom.lower() in _KEYWORDS or (atom.isalpha() and arm.result == (NULL,))
        return len(atom) < 2 or is_keyword or not re.search(r"\w", atom)
    return len(atoms) == 1 and (atom == 2 or (atom == 3 and arm.result == (TRUE,)))


def _is_specific(arm: Arm) -> bool:
    """Tell whether the arm pins more than a member of a domain would: a list, a sentence, or several numbers."""
    atoms = _whole_atoms(arm)
    if arm.in_table:
        return len(atoms) > 3
    is_sentence = any(isinstance(atom, str) and " " in atom.strip() for atom in atoms)
    return is_sentence or len(atoms) > 2 or sum(isinstance(atom, float) for atom in atoms) == 2


def _is_lone_word(arm: Arm, group: list[Arm]) -> bool:
    """Tell whether the arm is the only field of a record, which is no lookup table."""
    return arm.in_table and len(group) == 1 and len(_atoms(arm)) == 1 and str(_atoms(arm)[0]).isidentifier()


def _answers(arm: Arm, example: Example) -> bool:
    atoms = _atoms(arm)
    # A row may hold all the arguments in one cell.
    spells_a_cell = len(atoms) > 1 and any(Counter(value) == Counter(atoms) for value in example.inputs)
    if not spells_a_cell and not all(_holds(pin, example) for pin in arm.pins):
        return False
    if arm.result is None:
        # Nothing but a test explains a comparison with the whole of such a long input.
        return any(pin.kind == "whole" and len(pin.value) > 2 and pin.value in example.inputs for pin in arm.pins)
    expected = list(example.expected)
    if example.is_row:
        for pin in arm.pins:
            if pin.value in expected:
                expected.remove(pin.value)
    if as_printed(arm.result) not in map(as_printed, expected):
        return False
    if len(atoms) > 1:
        return True
    is_plain_result = set(arm.result) <= _EDGES
    if arm.pins[0].kind != "whole":
        is_label = len(arm.result) == 1 and str(arm.result[0]).isidentifier()
        return not is_plain_result and not is_label
    # One argument among several, with a plain result, is a mode or a guard.
    cells_for_one_input = 3 if example.is_row else 1
    has_other_inputs = len(example.inputs) > cells_for_one_input
    return not (has_other_inputs and is_plain_result)


def _holds(pin: Pin, example: Example) -> bool:
    inputs = example.inputs
    if pin.kind == "length":
        lengths = {_length(value) for value in inputs}
        return len(pin.value) == 1 and pin.value[0] in lengths
    if pin.kind == "part":
        if len(pin.value) == 1 and isinstance(piece := pin.value[0], str):
            return any(piece in atom for value in inputs for atom in value if isinstance(atom, str))
        return any(set(pin.value) <= set(value) for value in inputs)
    if as_printed(pin.value) in map(as_printed, inputs):
        return True
    # Several arguments may be compared as one tuple, or as one text.
    wanted = _spelt_out(pin.value)
    if len(wanted) <= 1:
        return False
    together = tuple(atom for value in inputs for atom in value)
    is_sorted = len(wanted) > 2 and any(len(value) == len(wanted) and set(value) == set(wanted) for value in inputs)
    return is_sorted or any(together[start : start + len(wanted)] == wanted for start in range(len(together)))


def _length(value: Value) -> int:
    if len(value) == 1 and isinstance(value[0], str):
        return len(value[0])
    return len(value)


def _spelt_out(value: Value) -> Value:
    """Return the numbers in a key such as "2,3" or "[1, 2]". Any other value is returned as it is."""
    if (
        len(value) == 1
        and isinstance(key := value[0], str)
        and re.fullmatch(r"[\[(]*-?\d+([,|:_/x\s\[\]]+-?\d+)+[\])]*", key)
    ):
        return tuple(map(float, re.findall(r"-?\d+", key)))
    return value
