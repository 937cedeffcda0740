"""Defines what done means for one delegation: the `done-when` block of its prompt."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, StringConstraints, model_validator

from verifier.model.strict import Strict

MAX_ENTRIES = 100

RequirementResult = tuple[Literal["met", "met_by_own_test", "claimed", "unmet", "unchecked"], str]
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

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if not (self.tests or self.red or self.change or self.commands or self.items) and self.within is None:
            raise ValueError("it requires nothing; fill in a key, or leave the block out")
        if both := set(self.tests) & set(self.red):
            raise ValueError(f"{min(both)!r} cannot both pass (tests) and fail (red)")
        if self.change and self.within == []:
            raise ValueError('"within": [] allows no change, and "change" asks for one')
        return self
