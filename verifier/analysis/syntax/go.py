"""Reads tests in Go: the testing package and testify."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import PurePosixPath

from tree_sitter import Node

from verifier.analysis.syntax import predicates
from verifier.analysis.syntax.body import read_body, read_test
from verifier.analysis.syntax.flow import FlowVisitor, Guards
from verifier.analysis.syntax.model import Skip, Test
from verifier.analysis.syntax.predicates import FAIL, MAY_FAIL, Predicate
from verifier.analysis.syntax.sources import Sources
from verifier.analysis.syntax.testfile import TestFile
from verifier.analysis.syntax.tree import STRINGS, arguments, canonical, dotted, field, find, parts, text, unquote

_TEST_NAME = re.compile(r"(Test|Fuzz|Example)(?![a-z])\w*")
_FAILS = {"Error", "Errorf", "Fatal", "Fatalf", "Fail", "FailNow"}
_SUITE_ASSERTIONS = re.compile(r"(Not|No)?(Equal\w*|Nil|Error\w*|True|False|Len|Contains|Empty|Panics)")
_PLATFORM = re.compile(r"_(windows|darwin|linux|freebsd|plan9|js|wasm|arm|arm64|amd64|386)_test\.go$")


def _first_of_each_folder(sources: Sources) -> dict[PurePosixPath, str]:
    return {PurePosixPath(path).parent: path for path in reversed(sources.test_paths) if path.endswith(".go")}


class GoFile(TestFile):
    @staticmethod
    def holds_tests(path: str) -> bool:
        return path.endswith("_test.go") and not any(part.startswith("_") for part in path.split("/"))

    def tests(self) -> Iterator[Test]:
        siblings = (file for file in self.neighbours if "TestMain" in file.words and isinstance(file, GoFile))
        skips = self._constraints() + [skip for file in siblings if (skip := file.test_switches())]
        for function in parts(self.root):
            name = text(field(function, "name"))
            if not field(function, "body") or not _TEST_NAME.fullmatch(name) or name == "TestMain":
                continue
            if not name.startswith("Example") or re.search(r"// *(unordered )?output:", text(function), re.IGNORECASE):
                yield from self._with_subtests((name,), function, skips)

    def predicate(self, node: Node) -> Predicate | None:
        if node.type != "call_expression" or not (names := dotted(node)):
            return None
        given = arguments(node)
        operands = [argument for argument in given if text(argument) not in self._handles]
        if names == ["panic"] or (names[-1] in _FAILS and self._on_handle(names)):
            return Predicate(FAIL, [])
        in_suite = names[0] in ("s", "suite") and _SUITE_ASSERTIONS.fullmatch(names[-1]) and given
        if names[-1] != "New" and (in_suite or re.match(r"assert|require|expect", names[0], re.IGNORECASE)):
            return predicates.from_matcher(names[-1], operands)
        is_helper = operands != given and not self.helper(names[-1], node)
        if is_helper:
            return Predicate(MAY_FAIL, parts(node))
        return None

    def skip(self, node: Node) -> Skip | None:
        if node.type != "call_expression":
            return None
        names = dotted(node)
        if names[-1:] in (["Skip"], ["Skipf"], ["SkipNow"]) and self._on_handle(names):
            return Skip(f"`{'.'.join(names)}()`")
        return None

    def is_subtest(self, node: Node) -> bool:
        if node.type != "call_expression":
            return False
        given = arguments(node)
        inline = len(given) == 2 and given[0].type in STRINGS and given[1].type == "func_literal"
        return inline and dotted(node)[-1:] == ["Run"]

    def test_switches(self) -> Skip | None:
        if "TestMain" not in self.source:
            return None
        for main in self.helpers.get("TestMain", []):
            body = read_body(self, main)
            exits = [canonical(call) for call in find(main, "call_expression") if dotted(call) == ["os", "Exit"]]
            delegates = any("m" in map(text, arguments(call)) for call in find(main, "call_expression"))
            if not ("Run()" in body.facts or delegates) or set(exits) == {"os Exit 0"}:
                return Skip(f"`TestMain` in {self.path}, which does not report the result of `m.Run()`")
        return None

    @cached_property
    def neighbours(self) -> list[TestFile]:
        """Return the package's tests, with this file. They all see the same ones, so they share the list."""
        folder = PurePosixPath(self.path).parent
        first = self.sources.once(_first_of_each_folder).get(folder, self.path)
        if first != self.path:
            return self.open(first).neighbours
        return [self, *super().neighbours]

    @staticmethod
    def scopes_of(path: PurePosixPath) -> list[str]:
        return [str(path.parent)]

    @cached_property
    def scopes(self) -> set[str]:
        return set(self.scopes_of(PurePosixPath(self.path)))

    def _with_subtests(self, names: tuple[str, ...], function: Node, skips: list[Skip]) -> Iterator[Test]:
        yield (test := read_test(self, names, function, skips))
        subtests = _Subtests(self)
        subtests.visit(field(function, "body") or function)
        for title, inner in subtests.found:
            yield from self._with_subtests((*names, unquote(title)), inner, test.body.skips)

    def _constraints(self) -> list[Skip]:
        header = self.source.partition("\npackage ")[0]
        skips = []
        if constraint := re.search(r"^//(?:go:build| \+build) (.+)", header, re.MULTILINE):
            tag = constraint[1]
            condition = None if tag == "ignore" else tag
            skips.append(Skip(f"the build constraint `{tag}`", condition))
        return skips + [Skip(f"the file suffix `_{platform}`", platform) for platform in _PLATFORM.findall(self.path)]

    def _on_handle(self, names: list[str]) -> bool:
        return len(names) > 1 and (names[-2] in self._handles or names[-2] == "T")

    @cached_property
    def _handles(self) -> set[str]:
        """Return the names that this file gives to a *testing.T."""
        return {"t", *re.findall(r"(\w+) +\*?testing\.(?:TB|T|F)\b", self.source)}


class _Subtests(FlowVisitor):
    def __init__(self, file: GoFile) -> None:
        self.found: list[list[Node]] = []
        self._file = file

    def enter(self, node: Node, guards: Guards) -> list[Node]:
        if not self._file.is_subtest(node):
            return parts(node)
        self.found.append(arguments(node))
        return []
