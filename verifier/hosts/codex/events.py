"""Turns Codex's hook payloads into events, and answers into its JSON. One key that it does not know voids all."""

from __future__ import annotations

from verifier.hosts.codex.guard import guarded, unguarded
from verifier.hosts.codex.tools import new_call
from verifier.hosts.rows import string, table
from verifier.model.event import Event, HookOutput
from verifier.store.folders import safe_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from verifier.model.aliases import EventKind, Json
    from verifier.model.event import Answer

KINDS: dict[str, EventKind] = {
    "SessionStart": "session_start",
    "SubagentStart": "agent_start",
    "PreToolUse": "before_tool",
    "PostToolUse": "after_tool",
    "SubagentStop": "agent_stop",
    "UserPromptSubmit": "prompt",
    "Stop": "turn_end",
    "Interrupt": "agent_error",
    "SessionEnd": "session_end",
}


def parse(payload: Json, environment: Mapping[str, str]) -> Event | None:
    kind = KINDS.get(string(payload.get("hook_event_name")))
    if kind is None:
        return None
    event = Event(
        kind=kind,
        payload=payload,
        session_id=safe_name(payload.get("session_id") or "unknown"),
        agent_type=string(payload.get("agent_type")),
        cwd=string(payload.get("cwd")) or None,
        permission_mode=string(payload.get("permission_mode")) or None,
        message=string(payload.get("last_assistant_message")),
        prompt=string(payload.get("prompt")),
    )
    if kind == "agent_error":
        event.message = "it was interrupted"
    transcript = string(payload.get("agent_transcript_path") or payload.get("transcript_path")) or None
    if payload.get("agent_id"):
        event.agent_id, event.agent_transcript = safe_name(payload["agent_id"]), transcript
    else:
        event.main_transcript = transcript
    if environment.get("CODEX_VERIFIER_PID", "").isdecimal():
        event.host_pid = int(environment["CODEX_VERIFIER_PID"])
    if kind in ("before_tool", "after_tool"):
        name, arguments = string(payload.get("tool_name")), table(payload.get("tool_input"))
        if kind == "after_tool" and name == "Bash":
            arguments = arguments | {"command": unguarded(string(arguments.get("command")))}
        call = event.call = new_call(string(payload.get("tool_use_id")), name, arguments, event.cwd)
        if kind == "after_tool":
            call.succeeded = True
            event.ends_wait = call.name == "wait_agent"
        if kind == "after_tool" and call.kind == "shell":
            from verifier.hosts.codex.agents import exit_status

            call.exit_status = exit_status(transcript, call.id)
            call.succeeded = not call.exit_status
    return event


def respond(event: Event, answer: Answer) -> HookOutput:
    body: Json = {}
    if answer.notice:
        body["systemMessage"] = answer.notice
    specific: Json = {}
    context = answer.context
    if event.kind == "before_tool":
        if refusal := _refusal(answer):
            specific |= {"permissionDecision": "deny", "permissionDecisionReason": refusal}
        elif event.call and (answer.forbids_typing or answer.hiding):
            # Codex takes new input only beside `allow`, and still applies its own rules, approvals and sandbox.
            command = guarded(event.call.command, answer.hiding)
            specific |= {"permissionDecision": "allow", "updatedInput": {"command": command}}
    elif event.kind == "after_tool":
        context = answer.halt or context
        text = str(event.payload.get("tool_response"))
        if answer.redact and (redacted := answer.redact(text)) != text:
            # A block is the only way to replace a tool's output.
            body |= {"decision": "block", "reason": redacted}
    elif answer.send_back:
        body |= {"decision": "block", "reason": answer.send_back}
    if context:
        specific["additionalContext"] = context
    if specific:
        body["hookSpecificOutput"] = {"hookEventName": event.payload["hook_event_name"], **specific}
    return HookOutput(body=body)


def _refusal(answer: Answer) -> str | None:
    if answer.halt:
        return f"{answer.halt} No further call will run. Stop now."
    if answer.send_back or answer.permission == "deny":
        return answer.send_back or answer.reason
    if answer.permission in ("ask", "defer"):
        return f"{answer.reason} A hook cannot ask for approval here, so the call was not run. Tell the user."
    if answer.path:
        return f"The contract redirects this write. Make it again, to {answer.path}"
    return None
