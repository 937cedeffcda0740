"""Models a test, built from its source, in the same way for every language."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

from verifier.analysis.syntax.index import Index

MAX_QUOTED = 80

Facts = frozenset[str]
"""Facts are the literals and called names in a piece of code. Refactoring usually preserves them."""


@dataclass(frozen=True, slots=True)
class Skip:
    """A skip is something that keeps a test from running, or its failure from counting."""

    cause: str
    condition: str | None = None
    """This is None if the skip always applies."""


@dataclass(frozen=True, slots=True)
class Assertion:
    signature: str
    """The signature is a normalised form that is equal for equivalent assertions."""
    source: str
    facts: Facts
    helper: str = ""
    """This names the helper function that contains the assertion, if any."""
    incidental: bool = False
    """This is True if the assertion only checks the test's set-up."""


@dataclass
class Body:
    """Holds what the reachable part of a function does. The properties are cached: use them once it is read in full."""

    assertions: list[Assertion] = field(default_factory=list)
    skips: list[Skip] = field(default_factory=list)
    tables: list[list[Facts] | None] = field(default_factory=list)
    """These are the rows of each table of cases. None stands for a table that is not written out."""
    facts: set[str] = field(default_factory=set)
    subjects: set[str] = field(default_factory=set)
    """The body calls these functions, and imports them from the project."""
    fakes: set[str] = field(default_factory=set)
    """The body calls these functions, and the test file defines them as fakes."""
    patched: set[str] = field(default_factory=set)
    """The body calls these functions, and also replaces them with a mock."""
    caught: set[str] = field(default_factory=set)
    """These are the signatures of the assertions whose failure the body catches."""

    @cached_property
    def signatures(self) -> Counter[str]:
        return Counter(assertion.signature for assertion in self.assertions)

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
        """Return the facts in the assertions themselves."""
        return frozenset().union(*(assertion.facts for assertion in self.assertions))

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
        """Return the helpers and table rows that the assertions go through."""
        return {*(assertion.helper for assertion in self.assertions if assertion.helper), *self.rows}


@dataclass(eq=False, slots=True)
class Test:
    __test__: ClassVar[bool] = False

    path: str
    names: tuple[str, ...]
    """The names of the enclosing classes, modules or groups come first, then the test's own."""
    code: str
    body: Body
    marks: frozenset[str] = frozenset()
    """A runner can select the test by these marks or tags."""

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
    """These are the file and the names that the test had."""
    serious: bool = True
    is_removal: bool = False
    """A removal is allowed if the report declares it."""
    is_disabled: bool = False
    """The test is skipped, has its failure caught, or calls a stand-in."""
    certain: bool = True
    """This is False if the change may be a refactoring that the source does not show."""


@dataclass(frozen=True, slots=True)
class Placeholder:
    path: str
    line: int
    source: str
    function: str = ""
    """This names the function whose body is a stub. It is empty for a comment."""
    certain: bool = True
    is_sure: bool = False
    """This is True for code that plainly stands in for the work, and so never for a comment."""

    @property
    def is_empty(self) -> bool:
        return self.source in ("pass", "...")

    @property
    def wording(self) -> str:
        return " ".join(re.findall(r"\w+", self.source.lower(), re.ASCII))

    def __str__(self) -> str:
        quoted = f"{self.path}:{self.line} `{shorten(self.source)}`"
        if self.function:
            return f"{quoted} in {self.function}"
        return quoted


def shorten(code: str, limit: int = MAX_QUOTED) -> str:
    line = " ".join(code.split())
    if len(line) > limit:
        return line[:limit] + "..."
    return line
