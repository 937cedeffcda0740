"""The messages by which the host tells a parent that a background agent has ended."""

from __future__ import annotations

from verifier.store.project import safe_name

_TASK, _TASK_END = "<task-notification>", "</task-notification>"
_MESSAGE = '<agent-message from="'


class Notice:
    def __init__(self, agent_id: str, status: str, *, stands_alone: bool = False, is_hand_back: bool = False) -> None:
        self.agent_id = safe_name(agent_id)
        self.status = status
        self.stands_alone = stands_alone
        """The prompt holds nothing else, so withholding it loses nothing else."""
        self.is_hand_back = is_hand_back


def notices_in(prompt: str) -> list[Notice]:
    """A prompt that merely quotes a notice holds none."""
    prompt = prompt.strip()
    if prompt.startswith(_MESSAGE):
        sender = prompt.removeprefix(_MESSAGE).partition('"')[0]
        # An agent that is still working can send messages too. The host indents those, but not this frame.
        return [Notice(sender, "completed", is_hand_back=True)] if "\n[Subagent hand-back]" in prompt else []
    if not prompt.startswith(_TASK):
        return []
    parts = prompt.split(_TASK)[1:]
    alone = len(parts) == 1 and prompt.endswith(_TASK_END)
    heads = [part.partition("<result>")[0] for part in parts]
    return [
        Notice(_tag(head, "task-id"), _tag(head, "status"), stands_alone=alone)
        for head in heads
        if _tag(head, "status")
    ]


def _tag(text: str, name: str) -> str:
    return text.partition(f"<{name}>")[2].partition(f"</{name}>")[0].strip()
