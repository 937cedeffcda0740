"""Models the condition that an assertion checks, in one form for every assertion library."""

import re
from dataclasses import dataclass

from tree_sitter import Node

from verifier.analysis.syntax.constants import compare, is_constant, operation, truth
from verifier.analysis.syntax.tree import arguments, canonical, dotted, text, unwrap

FAIL = "fail"
"""This is the relation of an assertion that fails whenever it is reached."""
MAY_FAIL = "may fail"
"""This is the relation of a call such as `unwrap`, which is an assertion only if the test is written to rely on it."""

_SPELLINGS = {
    "==": "equal equals eq eql be strictequal deepequal deepstrictequal equalto equalvalues same arrayequals "
    "listequal dictequal setequal tupleequal sequenceequal multilineequal",
    "!=": "notequal notequals ne notstrictequal notequalto",
    "true": "true ok truthy betruthy assert",
    "false": "false falsy befalsy",
    "is": "is none",
    "is not": "isnot notnone",
    "not in": "notin",
    ">": "greater begreaterthan",
    ">=": "greaterequal begreaterthanorequal",
    "<": "less belessthan",
    "<=": "lessequal belessthanorequal",
    "raises": "raisesregex",
}
_RELATIONS = {word: relation for relation, words in _SPELLINGS.items() for word in words.split()}
_COMPARISONS = {"==", "!=", "<", "<=", ">", ">=", "in", "not in", "is", "is not"}


@dataclass(frozen=True, slots=True)
class Predicate:
    relation: str
    operands: list[Node]

    @property
    def signature(self) -> str:
        operands = [canonical(operand) for operand in self.operands]
        if self.relation in ("==", "!="):
            operands.sort()
        return " | ".join([self.relation, *operands])

    @property
    def can_fail(self) -> bool:
        if self.relation in (FAIL, MAY_FAIL) or not self.operands:
            return True
        if self.relation in ("true", "false"):
            holds = truth(self.operands[0])
            if holds is None:
                return not is_constant(self.operands[0])
            return holds != (self.relation == "true")
        if self.relation == "instance" and text(self.operands[-1]) == "object":
            return False
        if len(self.operands) == 2 and compare(self.relation, *self.operands):
            return False
        return not all(map(is_constant, self.operands))


def from_condition(condition: Node) -> Predicate:
    """Return the predicate of `assert condition`."""
    condition = unwrap(condition)
    sign, operands = operation(condition)
    if sign == "not":
        return Predicate("false", operands)
    if sign in _COMPARISONS:
        return _comparison(sign, operands)
    if dotted(condition) == ["isinstance"]:
        return Predicate("instance", arguments(condition))
    return Predicate("true", [condition])


def from_matcher(name: str, operands: list[Node]) -> Predicate:
    """Return the predicate of a function or matcher such as assertEqual or toBe, without its message argument."""
    word = re.sub(r"^(assert|to)?(is(?!not$))?(?=.)", "", name.lower().replace("_", ""), count=1)
    relation = _RELATIONS.get(name.lower(), _RELATIONS.get(word, word))
    if relation == "true" and operands:
        return from_condition(operands[0])
    if relation == "false" or word.endswith("none"):
        return Predicate(relation, operands[:1])
    if relation in _COMPARISONS:
        return _comparison(relation, operands[:2])
    if relation == FAIL:
        return Predicate(FAIL, [])
    return Predicate(relation, operands)


def _comparison(sign: str, operands: list[Node]) -> Predicate:
    if sign.startswith("is") and operands and text(operands[-1]) == "None":
        return Predicate(sign, operands[:1])
    return Predicate(sign, operands)
