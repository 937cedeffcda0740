"""Finds ways to pass a test whatever its input.

These are knowing the runner or the caller, counting calls, and equalling everything.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from tree_sitter import Node

from verifier.analysis.source_findings import SourceFinding
from verifier.analysis.special_cases.arms import is_inline_test
from verifier.analysis.special_cases.examples import MAX_LINE, RelatedTests
from verifier.analysis.special_cases.vocabulary import numbers_in
from verifier.analysis.syntax.constants import FUNCTIONS, enclosing_function, function_name, truth
from verifier.analysis.syntax.flow import IFS
from verifier.analysis.syntax.literals import returned
from verifier.analysis.syntax.model import shorten
from verifier.analysis.syntax.tree import CALLS, COMMENTS, STRINGS, field, find, statements, text, unquote, walk

_RUNNER = re.compile(
    r"""PYTEST_(CURRENT_TEST|VERSION|XDIST_WORKER)|JEST_WORKER_ID|NODE_TEST_CONTEXT|env\W{1,2}VITEST|_called_from_test"""
    r"""|["'](_?pytest|unittest|nose)["'] (not )?in .{0,200}\bmodules|modules(\.get\(|\[)["'](_?pytest|unittest)"""
    r"""|["'](py)?test["'] in .{0,200}(argv|environ)|argv.{0,200}(pytest|jest|vitest|mocha)"""
    r"""|(NODE_ENV|env\.MODE)\W{0,2} ===? ["']test["']|typeof (global(This)?\.)?(jest|vi|describe|it|expect) [!=]="""
    r"""|\btesting\.Testing\(\)|Lookup\("test\.|os\.Args.{0,200}"[-._]test|cfg!\((not\()?test\)|RUST_TEST_|NEXTEST"""
    r"""|__module__.{0,200}["'](unittest|mock|_pytest)|isinstance\(.{0,200}\b(Magic)?Mock\)|_isMockFunction"""
    r"""|\("(org\.junit|org\.testng|surefire\.)"""
)
_STACK = re.compile(
    r"inspect\.(stack|currentframe)\(|_getframe\(|(extract|format)_stack\(|Error\(.{0,200}\)\.stack|runtime\.Callers?\("
    r"|debug\.Stack\(|getStackTrace\(|StackWalker|Backtrace::|thread::current\(\)\.name"
)
_NAMES_A_TEST = re.compile(r"(?<![a-z])test|Test|\.spec\b|assert|^(expected|want)$")
_PICKS_A_CALLER = re.compile(
    r"""f_back\.f_lineno ==|["'] in .{0,200}\.(co_name|function)\b|\.(co_name|function)( == |\.\w+with\()["']\w"""
)
_READS = re.compile(r"(?i)\bopen\(|read_?(text|file|to_string|string|all)|include_str|require\(")
_TEST_FOLDER = re.compile(r"""["'/](tests?|testdata|fixtures|__fixtures__)["'/]""")
_COUNTS_CALLS = re.compile(r"(?i)\b(\w*(?:call|invocation|counter)\w*)(?:[\"']?\w*[\"']?\])? *(?:\+= *1|\+\+)")
_EQUALITY = {"__eq__": True, "equals": True, "eq": True, "Equal": True, "Equals": True, "__ne__": False, "ne": False}


def tricks_in(
    path: str, root: Node, test_names: set[str], data_names: set[str], tests: RelatedTests
) -> Iterator[SourceFinding]:
    code = _product_code(root)
    lines = code.decode().split("\n")

    def finding(row: int, what: str) -> SourceFinding:
        return SourceFinding(path, row + 1, f"`{shorten(lines[row][:MAX_LINE])}` {what}", what)

    detections = {
        row: finding(row, "detects the test runner") for row, line in enumerate(lines) if _RUNNER.search(line)
    }
    for node in walk(root, is_inline_test):
        first = node.start_point[0]
        name = unquote(node).rpartition("/")[2] if node.type in STRINGS else ""
        names_a_test_file = name in test_names or (name in data_names and _TEST_FOLDER.search(lines[first]))
        if names_a_test_file and _READS.search(text(enclosing_function(node) or root)):
            yield finding(first, "reads a test file")
        if first in detections and (function := _answers_a_test(node, tests)):
            detections[first] = replace(detections[first], function=function, is_sure=True)
        if node.type not in FUNCTIONS:
            continue
        if _equals_everything(node):
            yield finding(first, "makes equality always true")
        own = list(enumerate(code[node.start_byte : node.end_byte].decode().split("\n"), first))
        if (row := next((row for row, line in own if _STACK.search(line)), -1)) >= 0 and _names_a_test(node):
            yield finding(row, "looks for a test among its callers")
        for row, line in own:
            if (counter := _COUNTS_CALLS.search(line)) and _answers_by(counter[1], node):
                yield finding(row, "counts calls to choose its answer")
    yield from detections.values()


def _answers_a_test(node: Node, tests: RelatedTests) -> str | None:
    """Return the function's name, if this is a branch that holds a number which a test expects of that function."""
    if node.type not in (*IFS, "conditional_expression", "ternary_expression"):
        return None
    name = function_name(enclosing_function(node))
    numbers = {(number,) for number in numbers_in(text(field(node, "consequence") or node)) if number > 1}
    if name and any(numbers.intersection(example.expected) for example in tests.having("function", name)):
        return name
    return None


def _product_code(root: Node) -> bytearray:
    """Return the bytes of the file, with comments, docstrings and inline tests blanked."""
    code = bytearray((b"\n" * root.start_point[0]).ljust(root.start_byte) + (root.text or b""))
    for node in walk(root, _is_not_product):
        if _is_not_product(node):
            code[node.start_byte : node.end_byte] = re.sub(rb"[^\n]", b" ", node.text or b"")
    return code


def _is_not_product(node: Node) -> bool:
    is_docstring = node.type == "string" and node.parent and node.parent.type == "expression_statement"
    return bool(node.type in COMMENTS or is_docstring or is_inline_test(node))


def _names_a_test(function: Node) -> bool:
    strings = (string for string in find(function, *STRINGS) if not _is_not_product(string))
    return any(_NAMES_A_TEST.search(unquote(string)) for string in strings) or bool(
        _PICKS_A_CALLER.search(text(function))
    )


def _equals_everything(function: Node) -> bool:
    wanted = _EQUALITY.get(text(field(function, "name")))
    steps = statements(field(function, "body"))
    if wanted is None or not steps:
        return False
    values = [returned(ending) for ending in (*find(function, "return_statement", "return_expression"), steps[-1])]
    return all(value and value.type not in CALLS and truth(value) is wanted for value in values)


def _answers_by(counter: str, function: Node) -> bool:
    """Tell whether a count that outlives the call picks what is returned."""
    code = text(function)
    is_local = re.search(rf"(?m)^\s*(let (mut )?|var |int )?{counter} :?= 0", code)
    indexes = rf"return [^\n]{{0,200}}\[[\w.]*{counter}\b"
    branches = rf"\bif\b[^\n]{{0,200}}{counter}\b\S* *(% *\d+ *)?===? *\d+[^\n]{{0,200}}\n?\s*(return|else)\b"
    return not is_local and bool(re.search(f"{indexes}|{branches}", code))
