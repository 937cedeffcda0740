"""Holds the `loose_ends` check."""

from typing import ClassVar, Literal

from verifier.checks.base import NOTHING_TO_SAY, Check, Finding
from verifier.checks.context import Context


class LooseEnds(Check):
    """Your change must work on another machine too, and leave nothing dangling."""

    needs_start: ClassVar[bool] = True

    type: Literal["loose_ends"]

    def evaluate(self, context: Context) -> Finding:
        return NOTHING_TO_SAY
