"""Reads the prompts by which the host tells a parent that a background agent has ended."""

from __future__ import annotations

from verifier.model.event import AgentResult
from verifier.store.folders import safe_name

_START, _END = "<task-notification>", "</task-notification>"
_MESSAGE = '<agent-message from="'


def results_in(prompt: str) -> tuple[AgentResult, ...]:
    """Return the agents' results that a prompt brings. A prompt that merely quotes a notification holds none."""
    prompt = prompt.strip()
    # An agent that is still working can send messages too. The host indents those, but not this frame.
    if prompt.startswith(_MESSAGE) and "\n[Subagent hand-back]" in prompt:
        sender = prompt.removeprefix(_MESSAGE).partition('"')[0]
        return (AgentResult(route="hand_back", agent_id=safe_name(sender)),)
    if not prompt.startswith(_START):
        return ()
    heads = (part.partition("<result>")[0] for part in prompt.split(_START)[1:])
    return tuple(_result(head) for head in heads if _tag(head, "status"))


def is_one_notification(prompt: str) -> bool:
    """Tell whether the prompt is one notification alone, so that withholding it loses nothing else."""
    prompt = prompt.strip()
    return prompt.startswith(_START) and prompt.endswith(_END) and prompt.count(_START) == 1


def _result(head: str) -> AgentResult:
    result = AgentResult(route="notification", agent_id=safe_name(_tag(head, "task-id")))
    status = _tag(head, "status")
    result.is_interim = '" is waiting on its own background' in _tag(head, "summary")
    if status != "completed":
        result.failure = f"The host reports the agent as {status}."
        result.was_interrupted = status != "failed"
    return result


def _tag(text: str, name: str) -> str:
    return text.partition(f"<{name}>")[2].partition(f"</{name}>")[0].strip()
