"""Holds the `tests_intact` check."""

from verifier.checks.tests_intact.check import TestsIntact

__all__ = ["TestsIntact"]
