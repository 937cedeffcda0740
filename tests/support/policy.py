"""A policy at work in a temporary project."""

import json

from verifier.contract.policy import Policy
from verifier.hosts.claude_code.tools import new_call
from verifier.policy import AgentScope, decide

PROTECTED = ("contracts/*.json", "verifier.toml", ".claude/settings.json", ".verifier", "verified", "rejected")


def compiled(policy):
    return json.loads(json.dumps(Policy.model_validate(policy).compiled()))


class Governed:
    def __init__(self, root, policy=None, *, depth=1):
        self.root = root
        self.policy = None if policy is None else compiled(policy)
        protected = [f"{root}/{path}" for path in PROTECTED]
        self.scope = AgentScope(
            workspace=str(root), protected=protected, depth=depth, has_contract=lambda name: name == "researcher"
        )

    def call(self, tool, event=None, /, **tool_input):
        event = {"cwd": str(self.root)} | (event or {})
        return decide(
            self.policy, new_call("1", tool, tool_input, event["cwd"]), self.scope, event.get("permission_mode")
        )

    def decision(self, tool, event=None, /, **tool_input):
        return self.call(tool, event, **tool_input).permission

    def bash(self, line):
        return self.decision("Bash", command=line)
