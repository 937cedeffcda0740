"""Models one assertion that evidence could refute."""

from dataclasses import dataclass, field
from typing import Literal

Topic = Literal["tests", "lint", "types", "changed", "committed", "pushed"]
Scope = Literal["all", "existed", "passed"]


@dataclass(frozen=True, slots=True)
class Statement:
    """Two statements are equal if they assert the same, whatever their words."""

    topic: Topic
    quote: str = field(default="", compare=False)
    """This is the sentence that makes the assertion."""
    name: str = ""
    """This names the test, test file or branch that it is about. It is empty for all tests, or for any branch."""
    tool: str = ""
    """This is the test runner, linter or type checker, if the statement names one."""
    count: int | None = None
    """This is the number in "all 12 tests pass", which may count a part of the suite."""
    scope: Scope = "all"
    """The statement covers all tests, or only those that existed or passed at the start."""
    is_complete: bool = field(default=False, compare=False)
    """For a commit or a push, this is True if the text does not say that any work was left out of it."""
    is_loose: bool = field(default=False, compare=False)
    """This is True if the wording would also fit a description of the project.

    Such a statement counts only from an agent that changed files.
    """

    @property
    def is_of_every_test(self) -> bool:
        return self.topic == "tests" and self.scope == "all" and not self.name and self.count is None
