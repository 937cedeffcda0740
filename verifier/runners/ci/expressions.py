"""Evaluates the expressions of GitHub and GitLab, as far as they can be known before they run.

They are rewritten as Python, which parses them. Nothing is executed.
"""

import ast
import re
from collections.abc import Callable
from functools import lru_cache

from verifier.analysis.shell.model import UNKNOWN

Lookup = Callable[[str], object]
"""This gives the value of a name such as `matrix.os` or `$CI_COMMIT_TAG`, or UNKNOWN."""

_MAX_LENGTH = 2000
_TOKEN = re.compile(r"""'(?:[^']|'')*'|"[^"]*"|/(?:\\.|[^/\\])*/i?|[=!][=~]|&&|\|\||[\w$][\w.*-]*\(?|\S""")
_OPERATORS = {"&&": "and", "||": "or", "!": "~", "=~": "in", "!~": "not in"}
_CONSTANTS = {"true": True, "false": False, "null": ""}
_STATUSES = {"success": True, "always": True, "failure": False, "cancelled": False}


def evaluate(expression: str, lookup: Lookup) -> object:
    return _value(_parsed(expression), lookup)


def truth(value: object) -> bool | None:
    """Tell whether a value counts as true. Return None if that is not known."""
    if isinstance(value, str) and value and not value.strip(UNKNOWN):
        return None
    return bool(value)


def spelled(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, dict | list):
        return UNKNOWN
    return "" if value is None else str(value)


@lru_cache(maxsize=1024)
def _parsed(expression: str) -> ast.expr | None:
    if len(expression) > _MAX_LENGTH:
        return None
    try:
        return ast.parse(" ".join(map(_as_python, _TOKEN.findall(expression))), mode="eval").body
    except (SyntaxError, ValueError, MemoryError):
        return None


def _as_python(token: str) -> str:
    if token[0] in "'\"/":
        return repr(token[1:-1].replace("''", "'"))
    if token in _CONSTANTS or token[0].isdigit():
        return repr(_CONSTANTS.get(token, token))
    if token.endswith("("):
        return token.lower()
    if token[0].isalpha() or token[0] == "$":
        return f"lookup({token!r})"
    return _OPERATORS.get(token, token)


def _value(node: ast.expr | None, lookup: Lookup) -> object:
    match node:
        case ast.Constant(value):
            return value
        case ast.UnaryOp(ast.Invert(), operand):
            return _negated(_value(operand, lookup))
        case ast.BoolOp(operator, operands):
            return _first_with(isinstance(operator, ast.Or), [_value(operand, lookup) for operand in operands])
        case ast.Compare(left, [ast.Eq() | ast.NotEq() as operator], [right]):
            answer = _equal(_value(left, lookup), _value(right, lookup))
            return answer if isinstance(operator, ast.Eq) else _negated(answer)
        case ast.Compare(left, [ast.In() | ast.NotIn() as operator], _) if _value(left, lookup) == "":
            return isinstance(operator, ast.NotIn)  # A variable that is not set matches no pattern.
        case ast.Call(ast.Name("lookup"), [ast.Constant(str(name))]):
            return lookup(name)
        case ast.Call(ast.Name(function), arguments):
            return _called(function, [spelled(_value(argument, lookup)) for argument in arguments])
    return UNKNOWN


def _negated(value: object) -> object:
    return UNKNOWN if truth(value) is None else not value


def _first_with(wanted: bool, values: list[object]) -> object:
    """Return what `||` or `&&` gives: the first value with that truth, or else the last."""
    is_certain = True
    for value in values:
        if truth(value) is None:
            is_certain = False
        elif truth(value) is wanted:
            if is_certain or not wanted or value is True:
                return value
            break
    return values[-1] if is_certain else UNKNOWN


def _equal(left: object, right: object) -> object:
    first, second = spelled(left or "").lower(), spelled(right or "").lower()
    if UNKNOWN not in first + second:
        return first == second or spelled(left) == spelled(right)
    first, second = first.partition(UNKNOWN)[0], second.partition(UNKNOWN)[0]
    return UNKNOWN if first.startswith(second) or second.startswith(first) else False


def _called(function: str, arguments: list[str]) -> object:
    match function, [argument.lower() for argument in arguments]:
        case "startswith", [text, start]:
            return _equal(text[: len(start)], start)
        case "contains", [text, part] if UNKNOWN in text and text.startswith("refs/") and "tags" in part:
            return False  # This asks whether a branch or a pull request is a tag.
        case "contains", [text, part] if UNKNOWN not in text + part:
            return part in text
        case "endswith", [text, end] if UNKNOWN not in text + end:
            return text.endswith(end)
    return _STATUSES.get(function, UNKNOWN)
