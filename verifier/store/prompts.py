"""Keeps what an agent is told, for the checks that ask a model."""

from __future__ import annotations

from verifier.redaction.patterns import redact

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


def as_stored(prompt: str) -> str:
    return redact(prompt).strip()


def with_prompt(prompts: Sequence[str], prompt: str) -> list[str]:
    """Return the prompts with one more, unless that says nothing new."""
    stored = as_stored(prompt)
    if not stored or stored in prompts[-1:]:
        return list(prompts)
    return [*prompts, stored]
