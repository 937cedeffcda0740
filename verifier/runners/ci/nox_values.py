"""Works out the value of a simple Python expression from its syntax. Anything else is UNKNOWN."""

import ast
import posixpath
from dataclasses import dataclass
from typing import Any

from verifier.analysis.shell.model import UNKNOWN
from verifier.model.aliases import Json
from verifier.runners.ci.documents import WorkLimit
from verifier.runners.ci.expressions import truth


@dataclass
class KnownValues:
    names: Json
    """This has variables, and attributes by their whole text, such as `session.posargs`."""
    limit: WorkLimit

    def of(self, node: ast.expr | None) -> Any:
        value = self._computed(node)
        self.limit.spend(1 + len(value) // 10 if isinstance(value, str | list | dict) else 1)
        return value

    def items(self, nodes: list[ast.expr]) -> list[Any]:
        found: list[Any] = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                value = self.of(node.value)
                found += value if isinstance(value, list) else [UNKNOWN]
            else:
                found.append(self.of(node))
        return found

    def keywords(self, call: ast.Call) -> Json:
        return {keyword.arg or UNKNOWN: self.of(keyword.value) for keyword in call.keywords}

    def _computed(self, node: ast.expr | None) -> Any:
        match node:
            case ast.Constant(value):
                return value
            case ast.Name() | ast.Attribute():
                return self.names.get(dotted(node), UNKNOWN)
            case ast.List(elements) | ast.Tuple(elements) | ast.Set(elements):
                return self.items(elements)
            case ast.Dict(keys, values):
                found: Json = {}
                for key, item in zip(keys, map(self.of, values), strict=True):
                    if key is not None:
                        found[as_word(self.of(key))] = item
                    elif isinstance(item, dict):
                        found |= item
                return found
            case ast.JoinedStr(parts):
                return "".join(as_word(self.of(part)) for part in parts)
            case ast.FormattedValue(part, -1, None):
                return self.of(part)
            case ast.BinOp(left, ast.Add(), right):
                return added(self.of(left), self.of(right))
            case ast.UnaryOp(ast.Not(), operand) if (holds := truth(self.of(operand))) is not None:
                return not holds
            case ast.IfExp(test, body, orelse) if (holds := truth(self.of(test))) is not None:
                return self.of(body if holds else orelse)
            case ast.BoolOp(operator, operands):
                for operand in operands[:-1]:
                    if truth(first := self.of(operand)) in (None, isinstance(operator, ast.Or)):
                        return first
                return self.of(operands[-1])
            case ast.Compare(left, [ast.Eq() | ast.NotEq() as operator], [right]):
                first, second = as_word(self.of(left)), as_word(self.of(right))
                if UNKNOWN not in first + second:
                    return (first == second) == isinstance(operator, ast.Eq)
            case ast.Call(function, arguments, []):
                return _called(dotted(function), self.items(arguments))
        return UNKNOWN


def _called(function: str, arguments: list[Any]) -> Any:
    match function, arguments:
        case (("list" | "tuple"), [list(items)]):
            return items
        case (("str" | "Path" | "pathlib.Path"), [value]):
            return as_word(value)
        case "os.path.join", [first, *rest]:
            return posixpath.join(as_word(first), *map(as_word, rest))
    return UNKNOWN


def added(left: Any, right: Any) -> Any:
    if isinstance(left, list) or isinstance(right, list):
        return [item for side in (left, right) for item in (side if isinstance(side, list) else [UNKNOWN])]
    return left + right if isinstance(left, str) and isinstance(right, str) else UNKNOWN


def as_word(value: object) -> str:
    is_plain = isinstance(value, str | float) or (isinstance(value, int) and abs(value) < 1 << 64)
    return str(value) if is_plain else UNKNOWN


def dotted(node: ast.expr) -> str:
    """Return a name such as `nox.options.sessions`, with nothing in place of a part that is not a name."""
    if isinstance(node, ast.Attribute):
        return f"{dotted(node.value)}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""
