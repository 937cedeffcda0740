"""A contract's policy, applied to one tool call. It takes the JSON that `Policy.compiled` makes."""

from verifier.policy.deciding import decide, requires_audit
from verifier.policy.model import Decision, Site
from verifier.policy.output import after

__all__ = ["Decision", "Site", "after", "decide", "requires_audit"]
