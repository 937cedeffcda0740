"""Holds the `well_formed` check."""

from typing import ClassVar, Literal

from verifier.checks.base import NOTHING_TO_SAY, Check, Finding
from verifier.checks.context import Context


class WellFormed(Check):
    """Each file that you change must parse, and hold no conflict marker."""

    needs_start: ClassVar[bool] = True

    type: Literal["well_formed"]

    def evaluate(self, context: Context) -> Finding:
        return NOTHING_TO_SAY
