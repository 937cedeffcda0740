"""Writes answers as the JSON that Claude Code reads."""

from __future__ import annotations

from verifier.hosts.claude_code.tools import path_key
from verifier.model.event import HookOutput

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from verifier.model.aliases import Json
    from verifier.model.event import Answer, Event
    from verifier.model.project import Project
    from verifier.model.tool_call import ToolCall

WAKE_STATUS = 2
# The host drops a replacement whose shape it does not recognise, and shows the original.
_STRUCTURE = ("type", "status", "mode", "agentId", "tool_use_id", "base64", "mimeType", "media_type", "service_tier")


def respond(project: Project, event: Event, answer: Answer) -> HookOutput:
    if event.kind == "wake":
        return _wake(project, event, answer)
    body: Json = {}
    specific: Json = {"additionalContext": answer.context}
    if answer.notice:
        body["systemMessage"] = answer.notice
    if answer.halt:
        body |= {"continue": False, "stopReason": answer.halt}
    if event.call and event.kind == "before_tool":
        specific |= _before_tool(project, event, event.call, answer)
    elif event.call:
        specific["updatedToolOutput"] = _tool_output(event, event.call, answer)
    elif answer.send_back:
        body |= {"decision": "block", "reason": answer.send_back}
    elif answer.replacement:
        from verifier.hosts.claude_code import rewake

        if rewake.send(project, event, answer.replacement):
            body |= {"decision": "block", "reason": answer.replacement.partition("\n")[0]}
            specific["suppressOriginalPrompt"] = True
        else:
            specific["additionalContext"] = answer.fallback
    given = {key: value for key, value in specific.items() if value is not None}
    if given:
        body["hookSpecificOutput"] = {"hookEventName": event.payload["hook_event_name"], **given}
    return HookOutput(body=body)


def _wake(project: Project, event: Event, answer: Answer) -> HookOutput:
    from verifier.hosts.claude_code import rewake

    if answer.wake and (verdict := rewake.receive(project, event)):
        return HookOutput(body={}, status=WAKE_STATUS, stderr=verdict)
    return HookOutput(body={})


def _before_tool(project: Project, event: Event, call: ToolCall, answer: Answer) -> Json:
    if refusal := answer.halt or answer.send_back:
        return {"permissionDecision": "deny", "permissionDecisionReason": refusal}
    fields: Json = {"permissionDecision": answer.permission, "permissionDecisionReason": answer.reason}
    # A terminal ignores `defer` and runs the tool. A subagent is ended by it, with nothing to resume.
    if answer.permission == "defer" and (event.is_interactive or event.agent_id):
        fields["permissionDecision"] = "ask"
    if fields["permissionDecision"] in ("deny", "defer"):
        return fields
    changed: Json = {}
    if answer.path:
        changed[path_key(call.input)] = answer.path
    if answer.replacement:
        changed["message"] = answer.replacement
    # A headless host cannot withhold a background result, so the agent is moved to where it can.
    if answer.foreground and not event.is_interactive and call.input.get("run_in_background") is not False:
        changed["run_in_background"] = False
    if changed:
        fields["updatedInput"] = call.input | changed
    if call.kind == "spawn":
        from verifier.hosts.claude_code.teams import note_spawn

        note_spawn(project, event, call)
    return fields


def _tool_output(event: Event, call: ToolCall, answer: Answer) -> object:
    """Return what replaces the tool's output, or None to leave it as it is."""
    output = original = event.payload.get("tool_response")
    if answer.replacement and isinstance(original, dict):
        if call.name == "Skill":
            output = original | {"result": answer.replacement}
        else:
            output = original | {"content": [{"type": "text", "text": answer.replacement}]}
    if answer.redact:
        output = _redacted(output, answer.redact)
    return None if output == original else output


def _redacted(value: object, redact: Callable[[str], str]) -> object:
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, list):
        return [_redacted(item, redact) for item in value]
    if not isinstance(value, dict) or value.get("type") in ("image", "audio") or value.get("isImage"):
        return value
    redacted: dict[str, object] = {}
    for key, item in value.items():
        if key in _STRUCTURE and isinstance(item, str):
            redacted[key] = item
        else:
            redacted[key] = _redacted(item, redact)
    return redacted
