"""Holds the one function that makes a verdict. The worker, team checks and `verifier check` all call it."""

from verifier.engine.judging import judge
from verifier.engine.work import HandIn, Work

__all__ = ["HandIn", "Work", "judge"]
