"""Holds the `original_tests` check."""

from verifier.checks.original_tests.check import OriginalTests

__all__ = ["OriginalTests"]
