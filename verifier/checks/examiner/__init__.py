"""Holds the `examiner` check."""

from verifier.checks.examiner.check import Examiner

__all__ = ["Examiner"]
