"""Rules on what an agent sees of a tool's output."""

from __future__ import annotations

import time

from verifier.analysis.patterns import PATTERN_SECONDS
from verifier.analysis.redaction import HIDDEN, redact
from verifier.errors import CannotJudge
from verifier.policy.matching import names_tool, satisfies
from verifier.policy.model import Call

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from verifier.store.codec import Json

MAX_CONTEXT = 4000
WITHHELD = f"[withheld: redacting this output took more than {PATTERN_SECONDS} s]"
# The host drops a replacement whose shape it does not recognise, and shows the original.
_STRUCTURE = ("type", "status", "mode", "agentId", "tool_use_id", "base64", "mimeType", "media_type", "service_tier")


def after(policy: Json, event: Json) -> tuple[str | None, object]:
    """The context to add, and the output to show in place of the tool's. Either may be None."""
    call = Call(event)
    rules = [rule for rule in policy["after"] if _applies(rule, call)]
    context = "\n".join(dict.fromkeys(rule["context"] for rule in rules if rule["context"]))[:MAX_CONTEXT] or None
    patterns = [pattern for rule in rules for pattern in rule["redact"]]
    secrets = any(rule["secrets"] for rule in rules)
    if "tool_response" not in event or not (patterns or secrets):
        return context, None
    deadline = time.monotonic() + PATTERN_SECONDS

    def clean(text: str) -> str:
        text = _hidden(text, patterns, deadline) if patterns and text else text
        return redact(text) if secrets else text

    output = _mapped(event["tool_response"], clean)
    return context, None if output == event["tool_response"] else output


def _applies(rule: Json, call: Call) -> bool:
    try:
        return names_tool(rule["tools"], call.tool) and satisfies(rule["input"], call.input)
    except CannotJudge:  # In doubt, hide.
        return True


def _hidden(text: str, patterns: list[str], deadline: float) -> str:
    import regex

    try:
        for pattern in patterns:
            if (left := deadline - time.monotonic()) <= 0:
                return WITHHELD
            text = regex.sub(pattern, lambda match: match[0] and HIDDEN, text, flags=regex.MULTILINE, timeout=left)
    except TimeoutError:
        return WITHHELD
    return text


def _mapped(value: object, clean: Callable[[str], str]) -> object:
    if isinstance(value, str):
        return clean(value)
    if isinstance(value, list):
        return [_mapped(item, clean) for item in value]
    if not isinstance(value, dict) or value.get("type") in ("image", "audio") or value.get("isImage"):
        return value
    return {
        key: item if key in _STRUCTURE and isinstance(item, str) else _mapped(item, clean)
        for key, item in value.items()
    }
