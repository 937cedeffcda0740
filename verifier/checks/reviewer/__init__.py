"""Holds the `reviewer` check."""

from typing import Literal

from verifier.checks.support.models import ModelCheck


class Reviewer(ModelCheck):
    """A model looks at the task."""

    type: Literal["reviewer"]
