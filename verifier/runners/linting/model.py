"""Models what a linter reported, whichever linter it was."""

from dataclasses import dataclass

WHOLE_FILE = 0
"""This is the line of a finding that is about all of its file."""


@dataclass(frozen=True, slots=True)
class Diagnostic:
    path: str
    """The path is relative to the top of the workspace."""
    line: int
    message: str
    is_warning: bool = False

    def __str__(self) -> str:
        if self.line == WHOLE_FILE:
            return f"{self.path}: {self.message}".removesuffix(": ")
        return f"{self.path}:{self.line}: {self.message}"


@dataclass(frozen=True, slots=True)
class LintOutput:
    findings: tuple[Diagnostic, ...] = ()
    errors: tuple[str, ...] = ()
    """These errors name no line of a file. If there is no finding, they are all the distinct lines of the output."""
    stopped_early: bool = False
    """This is True if an error, such as one of syntax, kept the linter from checking everything."""
