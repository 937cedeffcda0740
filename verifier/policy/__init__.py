"""A contract's policy, applied to one tool call."""

from verifier.policy.deciding import decide, requires_audit
from verifier.policy.paths import Scope

__all__ = ["Scope", "decide", "requires_audit"]
