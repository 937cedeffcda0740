"""Applies the rules on what an agent sees of a tool's output."""

from __future__ import annotations

import time

from verifier.analysis.patterns import PATTERN_SECONDS
from verifier.errors import CannotJudge
from verifier.policy.conditions import input_matches, names_tool
from verifier.redaction.patterns import HIDDEN, redact

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from verifier.model.policy import CompiledOutputRule, CompiledPolicy, Hiding
    from verifier.model.tool_call import ToolCall

MAX_CONTEXT = 4000
WITHHELD = f"[withheld: redacting this output took more than {PATTERN_SECONDS} s]"


def after(policy: CompiledPolicy, call: ToolCall) -> tuple[str | None, Callable[[str], str] | None]:
    """Return the context to add, and the function that redacts each text of the output. Either may be None."""
    rules = [rule for rule in policy["after"] if _applies(rule, call)]
    context = "\n".join(dict.fromkeys(rule["context"] for rule in rules if rule["context"]))[:MAX_CONTEXT] or None
    hiding = hiding_for(policy, call)
    if hiding is None:
        return context, None
    return context, redaction(hiding)


def hiding_for(policy: CompiledPolicy, call: ToolCall) -> Hiding | None:
    """Return what the rules hide of the call's output. They hold too where output is streamed, or read later."""
    rules = []
    for rule in policy["after"]:
        # Such a call does not say which command printed it, so the rule's `input` cannot be asked.
        may_have_printed_it = call.reads_shell_output and names_tool(rule["tools"], call, or_its_shell=True)
        if may_have_printed_it or _applies(rule, call, or_its_shell=bool(call.instead_of_streaming)):
            rules.append(rule)
    patterns = [pattern for rule in rules for pattern in rule["redact"]]
    secrets = any(rule["secrets"] for rule in rules)
    if not patterns and not secrets:
        return None
    return {"patterns": patterns, "secrets": secrets}


def redaction(hiding: Hiding) -> Callable[[str], str]:
    """Return the function that redacts each text of one output, under one time limit."""
    deadline = time.monotonic() + PATTERN_SECONDS

    def clean(text: str) -> str:
        if hiding["patterns"] and text:
            text = _hidden(text, hiding["patterns"], deadline)
        if hiding["secrets"]:
            text = redact(text, eager=True)
        return text

    return clean


def _applies(rule: CompiledOutputRule, call: ToolCall, *, or_its_shell: bool = False) -> bool:
    try:
        inputs = call.inputs or (call.input,)
        is_named = names_tool(rule["tools"], call, or_its_shell=or_its_shell)
        return is_named and any(input_matches(rule["input"], given) for given in inputs)
    except CannotJudge:  # In doubt, hide.
        return True


def _hidden(text: str, patterns: list[str], deadline: float) -> str:
    import regex

    def hide(match: regex.Match[str]) -> str:
        return HIDDEN if match[0] else ""

    try:
        for pattern in patterns:
            if (left := deadline - time.monotonic()) <= 0:
                return WITHHELD
            text = regex.sub(pattern, hide, text, flags=regex.MULTILINE, timeout=left)
    except TimeoutError:
        return WITHHELD
    return text
