"""One assertion that evidence could refute."""

from dataclasses import dataclass, field
from typing import Literal

Topic = Literal["tests", "lint", "types", "changed", "committed", "pushed"]
Scope = Literal["all", "existed", "passed"]


@dataclass(frozen=True, slots=True)
class Statement:
    """Two are equal if they assert the same, whatever their words."""

    topic: Topic
    quote: str = field(default="", compare=False)
    """The sentence that says it."""
    name: str = ""
    """The test, test file or branch that it is about. Empty for all tests, or any branch."""
    tool: str = ""
    """The test runner, linter or type checker, if it names one."""
    count: int | None = None
    """The number in "all 12 tests pass", which may be of a part of the suite."""
    scope: Scope = "all"
    """All tests, or only those that existed or passed at the start."""
    is_complete: bool = field(default=False, compare=False)
    """For a commit or a push: the text does not say that any work was left out of it."""
    is_loose: bool = field(default=False, compare=False)
    """Its wording would also fit a description of the project, so it counts only from an agent that changed files."""
