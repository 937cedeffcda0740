"""Reads tests in Python: pytest and unittest."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import PurePosixPath

from tree_sitter import Node

from verifier.analysis.syntax import predicates
from verifier.analysis.syntax.body import read_body, read_test
from verifier.analysis.syntax.constants import binding, enclosing_function, items, truth
from verifier.analysis.syntax.flow import is_in_branch
from verifier.analysis.syntax.model import Skip, Test
from verifier.analysis.syntax.predicates import FAIL, MAY_FAIL, Predicate
from verifier.analysis.syntax.python_scope import Scope, ScopeMember
from verifier.analysis.syntax.testfile import TestFile, skip_when
from verifier.analysis.syntax.tree import (
    ancestors,
    arguments,
    canonical,
    dotted,
    entries,
    field,
    find,
    parts,
    text,
    unwrap,
)

_SET_UP = re.compile(r"(async)?set_?up_?(class|module|method|function)?", re.IGNORECASE)
_CATCHES_ASSERTIONS = re.compile(r"\b(AssertionError|Exception|BaseException)\b")
_CONDITIONAL_MARKS = {"skipif": True, "skipIf": True, "xfail": True, "skipUnless": False}


class PythonFile(TestFile):
    def tests(self) -> Iterator[Test]:
        yield from self._tests_in(self._module, (), [], [])

    def predicate(self, node: Node) -> Predicate | None:
        if node.type == "assert_statement":
            return predicates.from_condition(parts(node)[0])
        if node.type == "raise_statement" and ("AssertionError" in text(node) or _is_manual_assertion(node)):
            return Predicate(FAIL, [])
        if node.type != "call" or not (names := self._resolve(node)):
            return None
        if any(map(_expects_own_failure, ancestors(node))):
            return None
        if re.match(r"_?assert|failUnless|failIf", names[-1]) or names[-1] in ("fail", "raises", "warns"):
            operands = [
                field(given, "value") or given for given in arguments(node) if text(field(given, "name")) != "msg"
            ]
            if names[-1].startswith("assert_") and re.search("call|await", names[-1]):
                operands = [field(node, "function") or node, *operands]
            return predicates.from_matcher(names[-1], operands)
        if re.match(r"_?(check|verify|expect)", names[-1]):
            return Predicate(MAY_FAIL, parts(node))
        return None

    def skip(self, node: Node) -> Skip | None:
        names = self._resolve(node) if node.type == "call" else []
        if names == ["pytest", "importorskip"]:
            return Skip("`pytest.importorskip`", canonical(next(iter(arguments(node)), node)))
        if names in (["pytest", "skip"], ["pytest", "xfail"], ["pytest", "exit"]) or names[-1:] == ["skipTest"]:
            return Skip(f"`{'.'.join(names)}()`")
        if node.type == "raise_statement" and any("SkipTest" in self._resolve(part) for part in parts(node)):
            return Skip("`raise SkipTest`")
        return None

    def swallowed(self, node: Node) -> Node | None:
        if node.type == "try_statement":
            for clause in parts(node):
                caught = text(field(clause, "value")) or "BaseException"
                if clause.type == "except_clause" and _CATCHES_ASSERTIONS.search(caught):
                    return None if self.handles_failure(clause) else field(node, "body")
        if node.type == "with_statement":
            if _expects_own_failure(node):
                return field(node, "body")
            for call in find(parts(node)[0], "call"):
                if "suppress" in self._resolve(call) and _CATCHES_ASSERTIONS.search(text(call)):
                    return field(node, "body")
        return None

    @staticmethod
    def scopes_of(path: PurePosixPath) -> list[str]:
        return [*TestFile.scopes_of(path), str(path)]

    @cached_property
    def scopes(self) -> set[str]:
        return {*self.words, *(str(folder / "conftest.py") for folder in PurePosixPath(self.path).parents)}

    def _tests_in(self, scope: Scope, names: tuple[str, ...], marks: list[Node], skips: list[Skip]) -> Iterator[Test]:
        marks = [*marks, *scope.values.get("pytestmark", [])]
        skips = [*skips, *scope.skips]
        if any(truth(value) is False for value in scope.values.get("__test__", [])):
            skips.append(Skip("`__test__ = False`"))
        for name, member in scope.members.items():
            if _SET_UP.fullmatch(name) or any("autouse = True" in canonical(mark) for mark in member.decorators):
                skips += read_body(self, member.node).skips
        for name, member in scope.members.items():
            own_marks, own_skips = [*marks, *member.decorators], [*skips, *member.skips]
            if member.node.type == "class_definition":
                if self._is_collected(name, member):
                    inner, inherited = self._class_scope(member)
                    yield from self._tests_in(inner, (*names, name), own_marks + inherited, own_skips)
            elif name.startswith("test") and not any("fixture" in dotted(mark) for mark in member.decorators):
                yield self._test((*names, name), member.node, own_marks, own_skips)

    def _test(self, names: tuple[str, ...], function: Node, marks: list[Node], skips: list[Skip]) -> Test:
        marks = list(self._expand(marks))
        skips = [*skips, *filter(None, map(self._mark_skip, marks))]
        tables = [self._parameters(mark) for mark in marks if dotted(mark)[-1:] in (["parametrize"], ["expand"])]
        if [] in tables:
            skips.append(Skip("an empty list of parameters"))
        test = read_test(self, names, function, skips, tables)
        test.marks = frozenset(name for mark in marks for name in dotted(mark)[-1:])
        for parameter in find(field(function, "parameters") or function, "identifier"):
            if fixture := self.helper(text(parameter), function):
                provided = read_body(*fixture)
                test.body.skips += provided.skips
                test.body.facts |= provided.facts
                test.body.assertions += [replace(assertion, incidental=True) for assertion in provided.assertions]
        return test

    def _parameters(self, mark: Node) -> list[Node] | None:
        positional = [argument for argument in arguments(mark) if argument.type != "keyword_argument"]
        table = entries(field(mark, "arguments")).get("argvalues") or next(reversed(positional[:2]), None)
        if not table or (rows := self.rows(table)) is None:
            return None
        return [row for row in rows if not self._is_skipped_row(row)]

    def _is_skipped_row(self, row: Node) -> bool:
        marks = entries(field(row, "arguments")).get("marks")
        return marks is not None and any(map(self._mark_skip, self._expand([marks])))

    def _mark_skip(self, mark: Node) -> Skip | None:
        name = "".join(self._resolve(mark)[-1:])
        if name not in (*_CONDITIONAL_MARKS, "skip", "expectedFailure"):
            return None
        positional = (argument for argument in arguments(mark) if argument.type != "keyword_argument")
        condition = entries(field(mark, "arguments")).get("condition") or next(positional, None)
        if not condition or name not in _CONDITIONAL_MARKS:
            return Skip(f"`{name}`")
        if condition.type == "string":
            return Skip(f"`{name}`", canonical(condition))
        return skip_when(f"`{name}`", condition, _CONDITIONAL_MARKS[name])

    def _expand(self, marks: Iterable[Node], seen: tuple[str, ...] = ()) -> Iterator[Node]:
        """Resolve lists and variables to the marks that they contain."""
        for mark in map(unwrap, marks):
            name = text(field(mark, "function") or mark)
            if (several := items(mark)) is not None:
                yield from self._expand(several, seen)
            elif (
                name not in seen and (values := self._values_of(name)) and (name == text(mark) or arguments(values[-1]))
            ):
                yield from self._expand(values[-1:], (*seen, name))
            else:
                yield mark

    def _values_of(self, name: str) -> list[Node]:
        files = (file for file in [self, *self.neighbours] if name in self._module.values or name in self._imports)
        return next((file.bindings[name] for file in files if name in file.bindings), [])

    def _is_collected(self, name: str, member: ScopeMember) -> bool:
        lineage = self._lineage(member)
        outside_bases = (base for ancestor in lineage for base in ancestor.bases - self._module.members.keys())
        if any("Test" in base or "Case" in base for base in outside_bases):
            return True
        if name.startswith("Test"):
            return not any("__init__" in Scope(self, field(ancestor.node, "body")).members for ancestor in lineage)
        # A mixin runs through its subclasses, which are read with it only if they are in this file.
        subclass = re.compile(rf"class \w+\([^)]*\b{re.escape(name)}\b")
        if subclass.search(self.source) or "def test" not in text(member.node):
            return False
        return any(map(subclass.search, self.sources.load(self.sources.test_paths).values()))

    def _class_scope(self, member: ScopeMember) -> tuple[Scope, list[Node]]:
        """Return the scope of a class with what it inherits within this file, and the decorators of those bases."""
        lineage = self._lineage(member)
        scope = Scope(self, *(field(ancestor.node, "body") for ancestor in reversed(lineage)))
        return scope, [decorator for base in lineage[1:] for decorator in base.decorators]

    def _lineage(self, member: ScopeMember) -> list[ScopeMember]:
        lineage = [member]
        for ancestor in lineage:
            bases = (self._module.members.get(name) for name in sorted(ancestor.bases))
            lineage += [base for base in bases if base and base not in lineage]
        return lineage

    def _resolve(self, node: Node) -> list[str]:
        """Return the parts of a dotted name, with the alias at its start spelt out."""
        names = dotted(node)
        if not names:
            return []
        return [*self._imports.get(names[0], names[:1]), *names[1:]]

    @cached_property
    def _module(self) -> Scope:
        return Scope(self, self.root)

    @cached_property
    def _imports(self) -> dict[str, list[str]]:
        found = {}
        for statement in find(self.root, "import_statement", "import_from_statement"):
            for item in statement.children_by_field_name("name"):
                origin = f"{text(field(statement, 'module_name'))}.{text(field(item, 'name') or item)}"
                found[text(field(item, "alias") or item)] = origin.strip(".").split(".")
        for name, value in filter(None, (binding(unwrap(statement)) for statement in parts(self.root))):
            if value.type == "attribute":
                found[name] = dotted(value)
        return found


def _is_manual_assertion(raising: Node) -> bool:
    """Tell whether this is `if ...: raise` in a test. In a helper or a fake, that is usually not an assertion."""
    return is_in_branch(raising) and text(field(enclosing_function(raising), "name")).startswith("test")


def _expects_own_failure(node: Node) -> bool:
    """Tell whether this is a `with` block that turns a failing `assert` into a pass."""
    expects = node.type == "with_statement" and re.search(r"[rR]aises\(AssertionError", text(parts(node)[0]))
    return bool(expects) and any(step.type == "assert_statement" for step in parts(field(node, "body")))
