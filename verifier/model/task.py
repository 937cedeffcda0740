"""Defines what done means for one delegation: the `done-when` and `done-when-test` blocks of its prompt."""

import posixpath
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, StringConstraints, model_validator

from verifier.model.strict import Strict

MAX_ENTRIES = 100
MAX_PATH = 500
MAX_EXAMPLE_FILES = 20
MAX_EXAMPLE_CHARACTERS = 64_000

RequirementResult = tuple[Literal["met", "met_by_own_test", "given_up", "claimed", "unmet", "unchecked"], str]
"""A result is a status, and a message that says what is so. An item is at best `claimed`."""

Entry = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]
Entries = Annotated[
    list[Entry],
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
    Field(max_length=MAX_ENTRIES),
]


class Task(Strict):
    tests: Entries = []
    red: Entries = []
    change: Entries = []
    within: Entries | None = None
    commands: Entries = []
    items: Entries = []
    examples: dict[str, str] = {}
    """This has the source of each example file, by its path."""

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        requirements = (self.tests, self.red, self.change, self.commands, self.items, self.examples)
        if not any(requirements) and self.within is None:
            raise ValueError("it requires nothing; fill in a key, or leave the block out")
        if both := set(self.tests) & set(self.red):
            raise ValueError(f"{min(both)!r} cannot both pass (tests) and fail (red)")
        if self.change and self.within == []:
            raise ValueError('"within": [] allows no change, and "change" asks for one')
        return self


def example_path(written: str) -> str:
    """Return the path of an example file in its plain form. Raise ValueError unless it is a file of the project."""
    if len(written) > MAX_PATH or not written.isprintable():
        raise ValueError(f"{written[:MAX_PATH]!r} is not the path of a file")
    path = posixpath.normpath(written.replace("\\", "/"))
    parts = path.lower().split("/")
    if parts[0] in ("", "~", "..") or ".git" in parts:
        raise ValueError(f"{written!r} is outside the project; name a file from the project's top")
    if path == "." or written.endswith("/"):
        raise ValueError(f"{written!r} is a folder; name a file")
    return path
