"""Tells a skipped subtest from a skipped test. pytest's JUnit XML shows both alike, so the source has to say which."""

import ast
import re
from pathlib import Path

_SKIP = re.compile(r"(.+?\.py):(\d+): (.*)", re.DOTALL)
_SUBTEST = re.compile(r"(\.subTest|\bsubtests\.test)$")
_SKIPPING = {"skip", "skipTest", "SkipTest", "skipIf", "skipUnless", "skipif"}


class SubtestSkips:
    def __init__(self) -> None:
        self._files: dict[str, _TestFile] = {}

    def includes(self, skip: str) -> bool:
        """Tell whether this text of a `skipped` element can only have come from within a subtest."""
        found = _SKIP.match(skip)
        if not found:
            return False
        path, line, reason = found.groups()
        if path not in self._files:
            self._files[path] = _TestFile(Path(path))
        return self._files[path].is_in_subtest(int(line), reason)


class _TestFile:
    def __init__(self, path: Path) -> None:
        try:
            nodes = list(ast.walk(ast.parse(path.read_bytes() if path.is_file() else "")))
        except (OSError, SyntaxError, ValueError, RecursionError):
            nodes = []
        functions = [node for node in nodes if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)]
        calls = [node for node in nodes if isinstance(node, ast.Call)]
        lines = {line for node in nodes if isinstance(node, ast.With) and _is_subtest(node) for line in _span(node)}
        inside = {_name(call) for call in calls if call.lineno in lines}
        helpers = inside - {_name(call) for call in calls if call.lineno not in lines}
        self._subtest_lines = lines.union(*(_span(function) for function in functions if function.name in helpers))
        self._tests = [_span(function) for function in functions if function.name.startswith("test")]
        self._skips = [call for call in calls if _name(call) in _SKIPPING]

    def is_in_subtest(self, line: int, reason: str) -> bool:
        """Tell whether a skip is in a subtest. `line` is that of `pytest.skip`, or the first of a unittest test."""
        if line in self._subtest_lines:
            return True
        test = next((span for span in self._tests if span.start == line), None)
        if test is None or self._subtest_lines.isdisjoint(test):
            return False
        elsewhere = {number for span in self._tests if span != test for number in span}
        reachable = [skip for skip in self._skips if skip.lineno not in elsewhere]
        causes = [skip for skip in reachable if _reason(skip) == reason]
        causes = causes or [skip for skip in reachable if _reason(skip) is None]
        return bool(causes) and all(skip.lineno in self._subtest_lines for skip in causes)


def _is_subtest(block: ast.With) -> bool:
    managers = (item.context_expr for item in block.items)
    return any(isinstance(call, ast.Call) and _SUBTEST.search(ast.unparse(call.func)) for call in managers)


def _name(call: ast.Call) -> str:
    return ast.unparse(call.func).rpartition(".")[2]


def _reason(skip: ast.Call) -> object:
    """Return the reason for a skip, or None if it is computed."""
    arguments = [*skip.args, *(keyword.value for keyword in skip.keywords)]
    if arguments and isinstance(arguments[-1], ast.Constant):
        return arguments[-1].value
    return None


def _span(node: ast.stmt) -> range:
    first = min(part.lineno for part in [node, *getattr(node, "decorator_list", ())])
    return range(first, (node.end_lineno or node.lineno) + 1)
