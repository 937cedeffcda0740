"""A policy at work in a temporary project."""

import json

from verifier.contract.policy import Policy
from verifier.policy import Site, decide

PROTECTED = ("contracts/*.json", "verifier.toml", ".claude/settings.json", ".verifier", "verified", "rejected")


def compiled(policy):
    return json.loads(json.dumps(Policy.model_validate(policy).compiled()))


class Governed:
    def __init__(self, root, policy=None, *, depth=1):
        self.root = root
        self.policy = None if policy is None else compiled(policy)
        protected = [f"{root}/{path}" for path in PROTECTED]
        self.site = Site(str(root), str(root), protected, depth, lambda agent_type: agent_type == "researcher")

    def call(self, tool, event=None, /, **tool_input):
        event = {"tool_name": tool, "tool_input": tool_input, "cwd": str(self.root)} | (event or {})
        return decide(self.policy, event, self.site)

    def decision(self, tool, event=None, /, **tool_input):
        decided = self.call(tool, event, **tool_input)
        return decided and decided.decision

    def bash(self, line):
        return self.decision("Bash", command=line)
