"""Decides what a verdict and its requirements are called, in every view."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from verifier.model.verdict import RequirementStatus, StoredRequirement, StoredVerdict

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


def status_of(requirement: StoredRequirement) -> RequirementStatus:
    """Return a requirement's status. Earlier releases stored an item that the agent claimed as `met`."""
    if requirement["key"] == "items" and requirement["status"] == "met":
        return "claimed"
    return requirement["status"]


def requirement_in_words(requirement: StoredRequirement) -> str:
    if status_of(requirement) == "claimed":
        return "claimed by the agent"
    if requirement.get("own_test"):
        return "met by the agent's own test"
    return requirement["status"]
