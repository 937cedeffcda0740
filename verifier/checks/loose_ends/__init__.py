"""Holds the `loose_ends` check."""

from verifier.checks.loose_ends.check import LooseEnds

__all__ = ["LooseEnds"]
