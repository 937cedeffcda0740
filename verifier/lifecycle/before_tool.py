"""PreToolUse: steering, tripwires and policy. Hooks run in parallel, so each call is decided from its own input."""

from __future__ import annotations

import time

from verifier import policy
from verifier.analysis.redaction import redact
from verifier.contract.catalog import MAIN
from verifier.errors import ConfigError
from verifier.lifecycle import caller as governed
from verifier.lifecycle import runs as lifecycle
from verifier.lifecycle import tripwires
from verifier.lifecycle.tally import Tally
from verifier.model.limits import AGENT_TOOLS, HAND_BACK_TOOLS
from verifier.store import evidence, steering

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.lifecycle.hook import Invocation
    from verifier.store.codec import Json
    from verifier.store.runs import Run

MAX_SUMMARY = 200
_SUMMARY_KEYS = ("command", "file_path", "notebook_path", "url", "query", "pattern", "subagent_type", "subject")


def before_tool(hook: Invocation) -> Json:
    run = None
    try:
        run = governed.caller(hook)
        if hook.agent_id and run:
            if run["state"] == "finished" and not run["halted"]:
                lifecycle.reopen(hook, run)
            _introduce(hook, run)
        answer = _decide(hook, run)
    except Exception as error:
        if hook.abandoned() or not _fails_closed(hook, run):
            raise
        reason = f"verifier could not apply its policy, so this call is refused: {error}"
        # The main thread has a person to ask, and must stay able to mend the fault.
        decision = "deny" if hook.agent_id else "ask"
        return hook.answer(permissionDecision=decision, permissionDecisionReason=reason)
    return _placed(hook, answer) if hook.tool in AGENT_TOOLS else answer


def _introduce(hook: Invocation, run: Run) -> None:
    try:
        lifecycle.introduce(hook, run)
    except OSError:  # This is only logging.
        pass


def _decide(hook: Invocation, run: Run | None) -> Json:
    if hook.agent_id and "verifier" in f"{hook.tool} {hook.tool_input.get('command')}":
        from verifier.lifecycle.authority import refusal

        if reason := refusal(hook):
            return hook.deny(reason)
    if run is None:
        return {}
    if run["paused"] and not _wait_out_pause(hook, run):
        return hook.deny("You are paused, so this call was not run. Make it again: it will wait until you are resumed.")
    if run["halted"]:
        return _halt(hook, run)
    if hook.tool == "SubagentHandback":
        from verifier.lifecycle.stopping import hand_back

        return hand_back(hook, run)
    halt, messages = _count(hook, run)
    if halt:
        run.update(halted=halt)
        return _halt(hook, run)
    fields = _apply_policy(hook, run)
    if messages := messages + steering.take_messages(run):
        from verifier.views.wording.briefings import redirection

        fields["additionalContext"] = redirection(messages)
    return hook.answer(**fields)


def _count(hook: Invocation, run: Run) -> tuple[str | None, list[str]]:
    try:
        with Tally(run) as tally:
            tally.begin(str(hook.event.get("tool_use_id")))
            return (None, []) if hook.tool in HAND_BACK_TOOLS else tripwires.trip(run, tally, hook.tool)
    except OSError:
        return None, []


def _apply_policy(hook: Invocation, run: Run) -> Json:
    contract = run.contract or {}
    if contract.get("policy_lost") and hook.tool not in HAND_BACK_TOOLS:
        raise ConfigError(contract["problem"])
    rules = contract.get("policy")
    decided = policy.decide(rules, hook.event, governed.site(hook, run)) if contract else None
    call = {
        "tool_use_id": hook.event.get("tool_use_id"),
        "tool": hook.tool,
        "summary": _summary(hook.tool_input),
        "decision": decided.decision if decided else None,
        "policy_digest": contract.get("policy_digest"),
    }
    if decided and decided.decision:
        call |= {"reason": redact(decided.reason or ""), "enforced": run.enforced}
    try:
        evidence.record(run, "call", **call)
    except OSError as error:
        if run.enforced and policy.requires_audit(rules, hook.tool):
            reason = f"{hook.tool} needs an audit trail, which cannot be written: {error}"
            return {"permissionDecision": "deny", "permissionDecisionReason": reason}
    if decided is None or not run.enforced:
        return {}
    return {
        "permissionDecision": decided.decision,
        "permissionDecisionReason": decided.reason if decided.decision else None,
        "updatedInput": decided.updated_input,
    }


def _summary(tool_input: Json) -> str:
    text = next((str(tool_input[key]) for key in _SUMMARY_KEYS if key in tool_input), "")
    # Redact first: a secret that is cut in two is no longer recognised.
    return redact(text[: MAX_SUMMARY * 40])[:MAX_SUMMARY]


def _wait_out_pause(hook: Invocation, run: Run) -> bool:
    deadline = time.monotonic() + hook.project.settings["pause_seconds"]
    while run["paused"] and not run["halted"]:
        if time.monotonic() > deadline or hook.abandoned():
            return False
        time.sleep(0.05)
        run.refresh()
    return True


def _halt(hook: Invocation, run: Run) -> Json:
    from verifier.lifecycle.stopping import end_early

    reason = f"The agent was halted: {run['halted']}"
    try:
        end_early(hook, run, reason)
    except OSError:  # Delivery will end the run.
        pass
    return hook.deny(reason) | {"continue": False, "stopReason": reason}


def _placed(hook: Invocation, answer: Json) -> Json:
    from verifier.hosts.claude_code.teams import note_type
    from verifier.lifecycle.delivery import to_foreground

    fields = answer.get("hookSpecificOutput", {})
    if fields.get("permissionDecision") in ("deny", "defer"):
        return answer
    note_type(hook)
    moved = to_foreground(hook, fields.get("updatedInput") or hook.tool_input)
    return answer | hook.answer(**fields | {"updatedInput": moved}) if moved else answer


def _fails_closed(hook: Invocation, run: Run | None) -> bool:
    if hook.tool in HAND_BACK_TOOLS:
        return False
    contract = run.contract if run else hook.contract_for(hook.agent_type if hook.agent_id else MAIN)
    if not contract or contract["mode"] != "enforce":
        return False
    return bool(contract.get("policy_lost") or (contract["policy"] and contract["policy"]["on_error"] != "allow"))
