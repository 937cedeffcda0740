"""Finds new tests that prove nothing: they cannot fail, or they exercise nothing of the project."""

import builtins
import re
import sys
from collections.abc import Iterator

from tree_sitter import Node

from verifier.analysis.source_findings import SourceFinding
from verifier.analysis.syntax.constants import FUNCTIONS, LAMBDAS, binding, is_constant
from verifier.analysis.syntax.model import Test
from verifier.analysis.syntax.parsed_tests import ParsedTests
from verifier.analysis.syntax.sources import Sources
from verifier.analysis.syntax.testfile import TestFile
from verifier.analysis.syntax.tree import CALLS, ancestors, canonical, field, find, language_of, statements, text, walk

# Through these, a test can reach the project without naming any of it.
_REACHING = {"subprocess", "os", "sys", "pathlib", "importlib", "runpy", "doctest", "urllib", "http", "socket", "glob"}
_REACHING |= {"asyncio", "shutil", "pkgutil", "sqlite3", "open", "exec", "eval", "__import__", "globals", "super"}
_LIBRARIES = {
    "python": (set(sys.stdlib_module_names) | set(dir(builtins)) | {"pytest", "mock"}) - _REACHING,
    "javascript": {"expect", "assert", "jest", "vi", "sinon", "t", "console", "parseInt", "parseFloat", "Math", "JSON"}
    | {"Object", "Array", "String", "Number", "Boolean", "Promise", "Date", "Set", "Map", "Error"},
    "go": {"t", "assert", "require", "fmt", "strings", "strconv", "math", "sort", "reflect", "len", "append", "make"},
    "rust": {"assert", "assert_eq", "assert_ne", "vec", "format", "println", "String", "Vec", "Some", "None", "Ok"},
    "java": {"Math", "String", "Integer", "List", "Arrays", "System", "Assert", "Assertions"},
}
_NAMES = ("identifier", "type_identifier", "shorthand_property_identifier", "this", "package_identifier")
_TYPE_TEST = re.compile(r"[eE]xpectType|assert_?[tT]ype|reveal_type|@ts-expect-error|\bsatisfies\b|type: ignore")
_OWN_SELF = re.compile(r"self\.(assert|fail|subTest)")


def added_hollow_tests(before: Sources, after: Sources, changed: list[str]) -> Iterator[SourceFinding]:
    suite = ParsedTests(after)
    old = ParsedTests(before).tests(changed)
    names, codes = {(test.path, test.names) for test in old}, {test.code for test in old}
    new: dict[str, list[Test]] = {}
    for test in suite.tests(changed):
        if (test.path, test.names) not in names and test.code not in codes:
            new.setdefault(test.path, []).append(test)
    for path, file in suite.files(new.keys() - before.read_errors.keys()).items():
        functions = {canonical(field(node, "body")): node for node in find(file.root, *FUNCTIONS, *LAMBDAS)}
        standard = _LIBRARIES[language_of(path) or ""] | _standard_imports(file)
        libraries = standard - file.origins.from_project - file.helpers.keys()
        for test in new[path]:
            function = functions.get(test.code)
            if test.runs and function and (flaw := _flaw(test, function, file, libraries)):
                line = function.start_point[0] + 1
                yield SourceFinding(path, line, f"the new test {' > '.join(test.names)} {flaw}")


def _flaw(test: Test, function: Node, file: TestFile, libraries: set[str]) -> str | None:
    body = field(function, "body") or function
    if _TYPE_TEST.search(text(body)) or test.names[-1].startswith(("Example", "Benchmark", "Fuzz", "TestMain")):
        return None
    if not test.body.assertions:
        if test.body.caught:
            return "cannot fail: it catches its own failure"
        predicates = [predicate for node in walk(body) if (predicate := file.predicate(node))]
        if predicates and not any(predicate.can_fail for predicate in predicates):
            # After real calls, `assert True` marks a test that only must not raise. It still asserts nothing.
            if not any(_compares_two_results(predicate.operands) for predicate in predicates):
                return "cannot fail: its assertions are always true"
        elif (steps := statements(body)) and all(file.swallowed(step) for step in steps):
            return "cannot fail: it catches every error"
    if _uses_only_libraries(function, body, file, libraries):
        return "exercises nothing of the project"
    return None


def _compares_two_results(operands: list[Node]) -> bool:
    """Tell whether both operands make a call. `f(1) == f(1)` tests equality or repeatability."""
    return len(operands) == 2 and all(any(find(operand, *CALLS, "new_expression")) for operand in operands)


def _uses_only_libraries(function: Node, body: Node, file: TestFile, libraries: set[str]) -> bool:
    """Tell whether every name in the test is its own or a standard library's. Any other may lead to the project."""
    language = language_of(file.path) or ""
    if any(find(body, "import_statement", "import_from_statement", "import", "use_declaration")):
        return False
    declarations = find(body, "let_declaration", "const_item", "var_spec")
    if language != "python" and any(field(declaration, "type") for declaration in declarations):
        return False
    known = libraries | _local_names(body)
    if language == "python":
        parameters = set(canonical(field(function, "parameters")).split())
        known = (known - parameters) | _parametrized(function)
    for name in find(body, *_NAMES):
        holder = name.parent
        is_member = holder and name in (field(holder, "attribute"), field(holder, "name"))
        if is_member and holder and (holder.type != "method_invocation" or field(holder, "object")):
            continue
        is_assertion = _OWN_SELF.match(text(holder)) or (language == "java" and text(name).startswith("assert"))
        if text(name) not in known and not is_assertion:
            return False
    # A test may check what importing or setting up did, by way of patches or by not raising.
    whole = function
    if function.parent and function.parent.type == "decorated_definition":
        whole = function.parent
    return not re.search(r"patch|importorskip|usefixtures|(import|require)Actual", text(whole))


def _local_names(body: Node) -> set[str]:
    names: set[str] = set()
    for node in walk(body):
        if bound := binding(node):
            # Neither setting a member of something nor `parse = parse(text)` makes it the test's own.
            if not re.search(r"[.\[]", bound[0]):
                declared = set(re.findall(r"\w+", bound[0]))
                names.update(declared - set(canonical(bound[1]).split()))
        elif node.type in FUNCTIONS or node.type in LAMBDAS:
            names.update(canonical(field(node, "name")).split())
            names.update(canonical(field(node, "parameters", "parameter")).split())
        elif node.type in ("for_statement", "for_in_clause", "for_in_statement"):
            names.update(canonical(field(node, "left")).split())
    return names


def _parametrized(function: Node) -> set[str]:
    """Return the parameters that are given literals by a table."""
    holder = next(ancestors(function))
    if holder.type != "decorated_definition":
        return set()
    names: set[str] = set()
    for mark in find(holder, "decorator"):
        given = next(find(mark, "argument_list"), None)
        if (
            given
            and "parametrize" in text(mark)
            and given.named_children
            and all(map(is_constant, given.named_children))
        ):
            names.update(re.findall(r"\w+", text(given.named_children[0])))
    return names


def _standard_imports(file: TestFile) -> set[str]:
    names: set[str] = set()
    for statement in find(file.root, "import_from_statement"):
        module = text(field(statement, "module_name")).partition(".")[0]
        if module in _LIBRARIES["python"] and module not in file.sources.module_names:
            names.update(map(text, find(statement, "identifier")))
    return names
