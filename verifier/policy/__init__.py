"""Applies a contract's policy to one tool call."""

from verifier.policy.deciding import decide, requires_audit, spawn_refusal
from verifier.policy.paths import AgentScope

__all__ = ["AgentScope", "decide", "requires_audit", "spawn_refusal"]
