"""Models what a run tells the user about the files that it changed."""

from dataclasses import dataclass, fields

from verifier.execution.model import Execution


@dataclass(frozen=True, slots=True)
class FilesNote:
    text: str
    is_warning: bool
    """A note is a warning if the change is still there."""


class RestoredCommandNote(FilesNote):
    """Says that a command ran as it was at the start, and not as the agent left it."""


@dataclass(frozen=True, slots=True)
class NotedExecution(Execution):
    notes: tuple[FilesNote, ...] = ()


def with_notes(execution: Execution, notes: list[FilesNote]) -> Execution:
    if not notes:
        return execution
    values = {field.name: getattr(execution, field.name) for field in fields(Execution)}
    return NotedExecution(**values, notes=tuple(notes))


def notes_of(execution: Execution) -> tuple[FilesNote, ...]:
    return execution.notes if isinstance(execution, NotedExecution) else ()
