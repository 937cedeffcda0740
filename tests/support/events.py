"""Host events sent straight to the hooks, for the faults and orderings that the real host cannot be made to give."""

import json
import os
import time

from tests.support.scene import Agent
from tests.support.shop import CLAIMS, PROSE
from verifier.hooks.dispatch import handle


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.02)
    return value


def closing(**claims):
    return f"{PROSE}\n```json\n{json.dumps(CLAIMS | claims)}\n```"


def send(shop, name, env=None, **fields):
    common = {"session_id": "s1", "cwd": str(shop.root), "transcript_path": str(shop.folder / "host/s1.jsonl")}
    return handle(str(shop.root), {"hook_event_name": name} | common | fields, os.environ | (env or {})).body


class Subagent(Agent):
    def __init__(self, shop, agent_id="a1", agent_type="worker", *, start=True, env=None, **fields):
        super().__init__(shop.root, shop.folder / f"host/s1/subagents/agent-{agent_id.replace('/', '_')}.jsonl")
        self.shop, self.id, self.type, self.env, self.fields = shop, agent_id, agent_type, env, fields
        self.briefing = self.send("SubagentStart") if start else None

    def send(self, name, **fields):
        return send(self.shop, name, self.env, agent_id=self.id, agent_type=self.type, **self.fields | fields)

    def fix(self):
        self.write("price.py", "def double(n):\n    return n * 2\n")
        return self

    def stop(self, text=None, **claims):
        text = closing(**claims) if text is None else text
        self.say(text)
        return self.send("SubagentStop", agent_transcript_path=str(self.transcript), last_assistant_message=text)

    def use(self, tool="Bash", *, fails=False, **arguments):
        """A whole tool call. Gives the answer to PreToolUse."""
        call = {"tool_name": tool, "tool_input": arguments, "tool_use_id": self.begin_call(tool, **arguments)}
        answer = self.send("PreToolUse", **call)
        self.end_call(call["tool_use_id"], failed=fails)
        if answer.get("hookSpecificOutput", {}).get("permissionDecision") != "deny":
            self.send("PostToolUseFailure" if fails else "PostToolUse", **call, tool_response={})
        return answer

    def delivered(self):
        """What the parent of a foreground agent gets."""
        response = {"agentId": self.id, "agentType": self.type, "content": [{"type": "text", "text": PROSE}]}
        answer = send(self.shop, "PostToolUse", self.env, tool_name="Agent", tool_input={}, tool_response=response)
        return answer.get("hookSpecificOutput", {}).get("updatedToolOutput", response)["content"][0]["text"]

    @property
    def outcome(self):
        return self.shop.outcome(self.id)

    @property
    def verdict(self):
        return self.shop.verdict(self.id)
