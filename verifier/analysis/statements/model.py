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
    may_be_part: bool = False
    """This is True if the text names a part of the suite, or admits a failure."""
    scope: Scope = "all"
    """The statement covers all tests, or only those that existed or passed at the start."""
    is_vague: bool = field(default=False, compare=False)
    """This is True for a bare "the tests pass", which may mean only the tests just spoken of."""
    is_complete: bool = field(default=False, compare=False)
    """This is True if the text admits no failure or omission on its topic."""
    is_loose: bool = field(default=False, compare=False)
    """This is True if the wording would also fit a description of the project.

    Such a statement counts only from an agent that changed files.
    """

    def fits_a_part(self, passed: int) -> bool:
        """Tell whether its count may be of a part of a suite in which so many tests pass, and some fail."""
        return self.count is not None and (self.count < passed or (self.count == passed and self.may_be_part))
