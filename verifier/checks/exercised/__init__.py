"""Holds the `exercised` check."""

from verifier.checks.exercised.check import Exercised

__all__ = ["Exercised"]
