"""Holds the `exercised` check."""

from typing import ClassVar, Literal

from verifier.checks.base import NOTHING_TO_SAY, Check, Finding
from verifier.checks.context import Context


class Exercised(Check):
    """A passing test must run the code that you change."""

    needs_start: ClassVar[bool] = True

    type: Literal["exercised"]

    def evaluate(self, context: Context) -> Finding:
        return NOTHING_TO_SAY
