"""Holds the `examiner` check."""

from typing import Literal

from verifier.checks.support.models import ModelCheck


class Examiner(ModelCheck):
    """A model looks at the task."""

    type: Literal["examiner"]
