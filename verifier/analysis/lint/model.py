"""What a linter reported, whichever it was."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Diagnostic:
    path: str
    """From the top of the workspace."""
    line: int
    message: str
    is_warning: bool = False

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.message}"


@dataclass(frozen=True, slots=True)
class LintOutput:
    findings: tuple[Diagnostic, ...] = ()
    errors: tuple[str, ...] = ()
    """Errors that name no line of a file. With no finding, every distinct line of the output."""
    stopped_early: bool = False
    """Whether an error, such as one of syntax, kept it from checking everything."""
