"""Describes what a scripted model says, and the record of what it was shown."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

PARENT = "parent"
"""This is the name of the main thread's script."""
EXAMINER, REVIEWER = "examiner", "reviewer"
"""These scripts answer the verifier's own questions. Their replies are used in order, over all the questions."""
SCRIPT_TAG = "Follow script "
ANSWER_TOOL = "StructuredOutput"

Blocks = list[dict[str, Any]]
"""Blocks are the content of one reply. Add two together to send both at once, such as parallel calls."""


@dataclass(frozen=True, slots=True)
class Request:
    """A request is one turn of one agent, as the model saw it."""

    script: str
    agent_id: str | None
    """This is None for the main thread, and for the verifier's own questions."""
    messages: list[dict[str, Any]]

    @property
    def text(self) -> str:
        """Return everything that the agent has been told so far: prompts, tool results and hook context."""
        return _told(self.messages)

    @property
    def news(self) -> str:
        """Return what the agent has been told since its last reply."""
        replies = [index for index, message in enumerate(self.messages) if message["role"] == "assistant"]
        return _told(self.messages[max(replies, default=0) :])


Reply = Blocks | int | Callable[[Request], Blocks | int]
"""A reply is content, an HTTP error status, or a function that chooses one of those."""
Scripts = Mapping[str, Sequence[Reply]]
"""Scripts hold replies by name. When they run out, the parent says goodbye and any other repeats its last."""


@dataclass(slots=True)
class Run:
    """A run records one conversation."""

    requests: list[Request] = field(default_factory=list)
    output: str = ""
    """This is what the host printed: JSON lines when headless, the raw screen on a terminal, stderr under the SDK."""

    def turns(self, script: str) -> list[Request]:
        return [request for request in self.requests if request.script == script]

    def shown_to(self, script: str) -> str:
        return "\n".join(request.news for request in self.turns(script))

    def agent_id(self, script: str) -> str:
        """Return the id of the first subagent that followed the script."""
        for request in self.turns(script):
            if request.agent_id:
                return request.agent_id
        raise LookupError(f"no subagent followed the script {script!r}")


def say(text: str) -> Blocks:
    return [{"type": "text", "text": text}]


def report(prose: str = "Done.", /, **claims: Any) -> Blocks:
    """Return a message that closes with a fenced JSON report."""
    return say(f"{prose}\n\n```json\n{json.dumps(claims, ensure_ascii=False)}\n```")


def call(tool: str, /, **arguments: Any) -> Blocks:
    return [{"type": "tool_use", "name": tool, "input": arguments}]


def answer(**fields: Any) -> Blocks:
    """Return the examiner's or the reviewer's answer."""
    return call(ANSWER_TOOL, **fields)


def spawn(script: str, agent_type: str = "general-purpose", **options: Any) -> Blocks:
    """Start a subagent that follows the script. Options go to the Agent tool: `run_in_background`, `isolation`."""
    prompt = SCRIPT_TAG + json.dumps(script)
    return call("Agent", **{"description": script, "prompt": prompt, "subagent_type": agent_type} | options)


def _told(messages: list[dict[str, Any]]) -> str:
    texts: list[str] = []
    for message in messages:
        if message["role"] != "assistant":
            texts.extend(_texts(message["content"]))
    return "\n".join(texts)


def _texts(content: str | Blocks) -> Iterator[str]:
    if isinstance(content, str):
        yield content
    else:
        for block in content:
            yield from _texts(block.get("text") or block.get("content") or [])
