"""Holds the `reviewer` check."""

from verifier.checks.reviewer.check import Reviewer

__all__ = ["Reviewer"]
