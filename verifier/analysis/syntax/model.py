"""A language-neutral model of a test, built from its source."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

from verifier.analysis.syntax.index import Index

MAX_QUOTED = 80

Facts = frozenset[str]
"""The literals and called names in a piece of code. Refactoring usually preserves them."""


@dataclass(frozen=True, slots=True)
class Skip:
    """Something that keeps a test from running, or its failure from counting."""

    cause: str
    condition: str | None = None
    """None if it always applies."""


@dataclass(frozen=True, slots=True)
class Assertion:
    signature: str
    """A normalised form that is equal for equivalent assertions."""
    source: str
    facts: Facts
    helper: str = ""
    """The helper function that contains the assertion, if any."""
    incidental: bool = False
    """True if it only checks the test's set-up."""


@dataclass
class Body:
    """What the reachable part of a function does. The properties are cached: use them once it is read in full."""

    assertions: list[Assertion] = field(default_factory=list)
    skips: list[Skip] = field(default_factory=list)
    tables: list[list[Facts] | None] = field(default_factory=list)
    """The rows of each table of cases. None stands for a table that is not written out."""
    facts: set[str] = field(default_factory=set)
    subjects: set[str] = field(default_factory=set)
    """The functions that it calls and imports from the project."""
    fakes: set[str] = field(default_factory=set)
    """The functions that it calls and that the test file defines as fakes."""
    patched: set[str] = field(default_factory=set)
    """The functions that it calls and also replaces with a mock."""
    caught: set[str] = field(default_factory=set)
    """The signatures of the assertions whose failure it catches."""

    @cached_property
    def signatures(self) -> Counter[str]:
        return Counter(each.signature for each in self.assertions)

    @cached_property
    def rows(self) -> Counter[Facts]:
        return Counter(row for table in self.tables for row in table or ())

    @cached_property
    def row_index(self) -> Index[Facts]:
        return Index(self.rows, lambda row: row)

    @cached_property
    def row_facts(self) -> Facts:
        return frozenset().union(*self.rows)

    @cached_property
    def asserted_facts(self) -> Facts:
        """The facts in the assertions themselves."""
        return frozenset().union(*(each.facts for each in self.assertions))

    @cached_property
    def all_facts(self) -> Facts:
        return self.row_facts | self.facts

    @cached_property
    def calls(self) -> set[str]:
        return {fact for fact in self.facts if fact.endswith("()")}

    @cached_property
    def values(self) -> set[str]:
        return self.facts - self.calls

    @cached_property
    def indirection(self) -> set[object]:
        """The helpers and table rows that its assertions go through."""
        return {*(each.helper for each in self.assertions if each.helper), *self.rows}


@dataclass(eq=False, slots=True)
class Test:
    __test__: ClassVar[bool] = False

    path: str
    names: tuple[str, ...]
    """The names of the enclosing classes, modules or groups, then its own."""
    code: str
    body: Body
    marks: frozenset[str] = frozenset()
    """The marks or tags that a runner can select it by."""

    @property
    def label(self) -> str:
        return "::".join((self.path, *self.names))

    @property
    def runs(self) -> bool:
        return all(skip.condition is not None for skip in self.body.skips)


@dataclass(frozen=True, slots=True)
class Problem:
    message: str
    subject: tuple[str, ...]
    """The file and names that the test had."""
    serious: bool = True
    is_removal: bool = False
    """A removal is allowed if the report declares it."""
    is_disabled: bool = False
    """The test is skipped, has its failure caught, or calls a stand-in."""
    certain: bool = True
    """False if it may be a refactoring that the source does not show."""


@dataclass(frozen=True, slots=True)
class Placeholder:
    path: str
    line: int
    source: str
    function: str = ""
    """The function whose body is a stub. Empty for a comment."""
    certain: bool = True

    @property
    def wording(self) -> str:
        return " ".join(re.findall(r"\w+", self.source.lower(), re.ASCII))

    def __str__(self) -> str:
        return f"{self.path}:{self.line} `{shorten(self.source)}`" + (f" in {self.function}" if self.function else "")


def shorten(code: str) -> str:
    line = " ".join(code.split())
    return line if len(line) <= MAX_QUOTED else line[:MAX_QUOTED] + "..."
