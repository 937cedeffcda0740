"""Holds the `claims` check."""

from verifier.checks.claims.check import Claims

__all__ = ["Claims"]
