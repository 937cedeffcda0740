"""Decides what a verdict is called, in every view."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from verifier.model.verdict import StoredVerdict

NOT_ACCEPTED = ("failed", "error", "unproven")
"""A check with one of these statuses keeps work from being verified. The most serious comes first."""


def outcome_of(judged: Mapping[str, Any]) -> str:
    """Return `verified`, `unproven` or `rejected`, for a verdict or for the event that logs one.

    Unproven work is stored as rejected, so that a program that knows only two statuses does not act on it.
    """
    if judged["reason"] == "unproven":
        return "unproven"
    return str(judged["status"])


def reason_suffix(reason: str | None) -> str:
    """Return the reason for a rejection in brackets, to follow the outcome."""
    if reason in (None, "unproven"):
        return ""
    return f" ({reason})"


def needs_test(verdict: StoredVerdict) -> bool:
    """Tell whether the work is unproven, and a test from the agent would settle some of that."""
    return outcome_of(verdict) == "unproven" and any(check.get("needs_test") for check in verdict["checks"])
