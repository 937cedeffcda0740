"""Holds the `lint` check."""

from verifier.checks.lint.check import Lint

__all__ = ["Lint"]
