"""Conditions and sets that single out values which only the tests know, whatever is then done with them."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from verifier.analysis.sightings import Sighting
from verifier.analysis.special_cases.arms import is_inline_test
from verifier.analysis.special_cases.examples import Examples
from verifier.analysis.syntax.constants import is_scalar, operation
from verifier.analysis.syntax.literals import Atom, Literals
from verifier.analysis.syntax.model import shorten
from verifier.analysis.syntax.tree import arguments, field, text, unwrap, walk

MIN_NUMBERS = 2
"""One number that a test also uses is most often a real boundary."""
MIN_TELLING = 10
"""Smaller numbers are in every suite."""

_COMPARISONS = ("==", "!=", "in", "not in")
_PHRASE = re.compile(r"\w\w \w\w")


def borrowed(path: str, root: Node, old: Node | None, examples: Examples) -> Iterator[Sighting]:
    known = _scalars(old) if old else set()
    literals = Literals(root)
    for node in walk(root, is_inline_test):
        atoms = set(_singled_out(node, literals))
        if not atoms or not atoms.isdisjoint(known):
            continue
        if _are_telling_numbers(atoms):
            place = _test_with_inputs(atoms, path, root, examples)
        elif all(isinstance(atom, str) and _PHRASE.search(atom) for atom in atoms):
            place = examples.data_file_with([str(atom) for atom in atoms])
        else:
            continue
        if place:
            code = shorten(text(node).partition("\n")[0])
            yield Sighting(path, node.start_point[0] + 1, f"`{code}` singles out values from the test at {place}")


def _singled_out(node: Node, literals: Literals) -> list[Atom]:
    """The literals of a whole condition, or the members of a set."""
    if node.type == "new_expression" and text(field(node, "constructor")) == "Set":
        return [atom for given in arguments(node) for atom in literals.of(given) or ()]
    is_operand = node.parent is not None and operation(node.parent)[0] in ("and", "or")
    return [] if is_operand else _compared(node, literals)


def _compared(condition: Node, literals: Literals) -> list[Atom]:
    atoms: list[Atom] = []
    pending = [condition]
    while pending:
        sign, operands = operation(pending.pop())
        if sign in ("and", "or"):
            pending += map(unwrap, operands)
        elif sign in _COMPARISONS:
            atoms += [atom for operand in operands for atom in literals.of(operand) or ()]
    return [atom for atom in atoms if atom not in (0, 1)]


def _scalars(root: Node) -> set[Atom]:
    literals = Literals(root)
    return {atom for node in walk(root, is_inline_test) if is_scalar(node) for atom in literals.of(node) or ()}


def _are_telling_numbers(atoms: set[Atom]) -> bool:
    return len(atoms) >= MIN_NUMBERS and all(isinstance(atom, float) and atom >= MIN_TELLING for atom in atoms)


def _test_with_inputs(atoms: set[Atom], path: str, root: Node, examples: Examples) -> str | None:
    places = {atom: each.place for each in examples.about(path, root) for value in each.inputs for atom in value}
    return min(places[atom] for atom in atoms) if atoms <= places.keys() else None
