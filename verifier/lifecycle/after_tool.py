"""PostToolUse and PostToolUseFailure: evidence, rules on output, and the delivery of a foreground agent."""

from __future__ import annotations

import time

from verifier import policy
from verifier.errors import VerifierError
from verifier.lifecycle import caller as governed
from verifier.lifecycle.tally import Tally, fingerprint
from verifier.model.limits import AGENT_TOOLS
from verifier.store import evidence

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.lifecycle.hook import Invocation
    from verifier.store.codec import Json
    from verifier.store.runs import Run


def after_tool(hook: Invocation) -> Json:
    delivered = _deliver(hook)
    try:
        run = governed.caller(hook)
    except (VerifierError, OSError):
        if delivered:  # A fault in the caller's record must not cost it a verdict.
            return delivered
        raise
    if run is None:
        return delivered
    rules = run.contract["policy"] if run.contract and run.enforced else None
    try:
        _record(hook, run)
    except (VerifierError, OSError) as error:
        if policy.requires_audit(rules, hook.tool):
            reason = f"{hook.tool} needs an audit trail, which cannot be written: {error}"
            return delivered | {"continue": False, "stopReason": reason}
    if run["helpers"]:
        delivered = _with_helpers(hook, run, delivered.get("hookSpecificOutput", {}))
    return _with_rules(hook, rules, delivered.get("hookSpecificOutput", {})) if rules else delivered


def _deliver(hook: Invocation) -> Json:
    if hook.tool not in (*AGENT_TOOLS, "Skill", "TaskOutput"):
        return {}
    from verifier.lifecycle import delivery

    if hook.name == "PostToolUseFailure":
        return delivery.after_failed_agent_call(hook) if hook.tool in AGENT_TOOLS else {}
    return delivery.after_task_output(hook) if hook.tool == "TaskOutput" else delivery.after_agent_call(hook)


def _with_helpers(hook: Invocation, run: Run, delivered: Json) -> Json:
    from verifier.lifecycle.delivery import from_helpers

    return hook.answer(**delivered | {"additionalContext": _context_with(delivered, from_helpers(hook, run))})


def _context_with(delivered: Json, more: str | None) -> str | None:
    return "\n\n".join(filter(None, (delivered.get("additionalContext"), more))) or None


def _record(hook: Invocation, run: Run) -> None:
    event, succeeded = hook.event, hook.name == "PostToolUse"
    call = fingerprint(hook.tool, hook.tool_input)
    with Tally(run) as tally:
        began, retries = tally.end(str(event.get("tool_use_id")), hook.tool, call, succeeded=succeeded)
    evidence.record(
        run,
        "result",
        tool_use_id=event.get("tool_use_id"),
        tool=hook.tool,
        result="ok" if succeeded else "interrupted" if event.get("is_interrupt") else "error",
        latency_ms=event.get("duration_ms", round((time.time() - began) * 1000) if began else None),
        retries=retries,
        policy_digest=run.contract["policy_digest"] if run.contract else None,
    )


def _with_rules(hook: Invocation, rules: Json, delivered: Json) -> Json:
    replaced = delivered.get("updatedToolOutput")
    context, output = policy.after(rules, hook.event | {"tool_response": replaced} if replaced else hook.event)
    return hook.answer(
        additionalContext=_context_with(delivered, context), updatedToolOutput=replaced if output is None else output
    )
