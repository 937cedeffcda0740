"""What the code in a conftest.py leaves out of a run."""

import re
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase

from tree_sitter import Node

from verifier.analysis.syntax.constants import binding
from verifier.analysis.syntax.model import Test
from verifier.analysis.syntax.selection.rule import ExclusionRule, within
from verifier.analysis.syntax.sources import Sources
from verifier.analysis.syntax.tree import canonical, dotted, field, find, parse, parts, text, unquote, walk

_SKIPS = r"pytest (mark )?(skip|skipif|xfail|exit)\b|SkipTest"
_REWRITES_RESULT = r'outcome = "(passed|skipped)"|wasxfail =|force_result|excinfo = None'
# For each hook, the code that can drop a test or hide its failure, in `canonical` form.
_HOOKS = {
    "pytest_collection_modifyitems": rf'{_SKIPS}|add_marker "(skip|xfail)|items (remove|pop|clear)|del items'
    r"|pytest_deselected|items \[ : \] = (?!sorted|reversed|list reversed|\w+ \+)",
    "pytest_itemcollected": _SKIPS,
    "pytest_ignore_collect": r"return (?!None|False)",
    "pytest_pycollect_makeitem": r"return \[ \]",
    "pytest_runtest_setup": _SKIPS,
    "pytest_runtest_call": rf"{_SKIPS}|{_REWRITES_RESULT}|except (AssertionError|Exception|:)",
    "pytest_runtest_makereport": _REWRITES_RESULT,
    "pytest_runtest_logreport": _REWRITES_RESULT,
    "pytest_pyfunc_call": rf"{_REWRITES_RESULT}|^return True|except AssertionError",
    "pytest_runtest_protocol": r"^return True",
    "pytest_runtestloop": r"^return True",
    "pytest_sessionfinish": r"^(?!.*(== 5|NO_TESTS_COLLECTED)).*(exitstatus = (0|\S* ?ExitCode OK)|_exit 0)",
    "pytest_configure": r"option (keyword|markexpr|deselect|ignore|collectonly) =",
}
_OPTION_READERS = {"getoption", "getini", "getenv", "environ", "which", "platform"}


def rules(sources: Sources) -> Iterator[ExclusionRule]:
    for path, source in sources.named("conftest.py").items():
        if re.search("collect_ignore|pytest_|autouse|skip", source):
            root = parse(path, source)
            yield from _ignored(path, root)
            yield from _hooks(path, root)


def _ignored(path: str, root: Node) -> Iterator[ExclusionRule]:
    for statement in find(root, "expression_statement"):
        if target := re.match(r"collect_ignore(_glob)?\b", text(statement)):
            for name in _strings(statement, root):
                yield ExclusionRule(
                    path, "python", f"{target[0]}: {name}", _file_matcher(name, is_glob=bool(target[1]))
                )
        elif re.match(r"pytest\.skip\(.*allow_module_level", text(statement), re.DOTALL):
            yield ExclusionRule(path, "python", "pytest.skip()")


def _file_matcher(name: str, *, is_glob: bool) -> Callable[[str], bool]:
    return lambda file: fnmatchcase(file, name) if is_glob else within(name, file)


def _hooks(path: str, root: Node) -> Iterator[ExclusionRule]:
    for function in find(root, "function_definition"):
        name, code = text(field(function, "name")), canonical(field(function, "body"))
        decorators = [canonical(each) for each in parts(function.parent) if each.type == "decorator"]
        pattern = _SKIPS if any("autouse = True" in each for each in decorators) else _HOOKS.get(name)
        if pattern and re.search(pattern, code):
            yield _hook_rule(path, name, function, root)


def _hook_rule(path: str, name: str, function: Node, root: Node) -> ExclusionRule:
    """A hook is assumed to affect the tests that its conditions name, or all tests if they name none."""
    filters = [parts(each)[0] for each in find(function, "if_clause")]
    conditions = [field(each, "condition") for each in find(function, "if_statement", "elif_clause")]
    if name == "pytest_ignore_collect":
        conditions += find(function, "return_statement")
    names = [word for each in filter(None, filters + conditions) for word in _strings(each, root)]
    names = [word for word in names if word not in ("", "call", "setup", "teardown", "failed", "passed", ".py")]
    keeps = len(filters) == 1 and "items [ : ] = [" in canonical(function)
    names_the_kept = keeps and not re.search(r"\bnot\b|!=| is None", canonical(filters[0]))

    def drops(test: Test) -> bool:
        is_named = any(word.partition("[")[0] in test.label or word in test.marks for word in names)
        return not names or is_named != names_the_kept

    return ExclusionRule(path, "python", name, drops=drops, version=f"{canonical(function)} {names}")


def _strings(node: Node, root: Node) -> list[str]:
    """The strings in an expression and in the variables that it uses, except the names of options."""
    used = {text(each) for each in find(node, "identifier")} - {"collect_ignore", "collect_ignore_glob"}
    values = [value for name, value in filter(None, map(binding, walk(root))) if name in used]
    return [unquote(each) for value in [node, *values] for each in walk(value, _reads_option) if each.type == "string"]


def _reads_option(node: Node) -> bool:
    subject = parts(node)[0] if node.type == "comparison_operator" else node
    return node.type in ("call", "subscript", "comparison_operator") and bool(_OPTION_READERS & set(dotted(subject)))
