"""Turns Copilot's hook payloads into events, and answers into the JSON that it reads."""

from __future__ import annotations

from zlib import crc32

from verifier.hosts.copilot.agents import await_log, last_words, session_log
from verifier.hosts.copilot.tools import arguments_of, new_call
from verifier.hosts.rows import string, table
from verifier.model.event import Event, HookOutput
from verifier.model.limits import CONTEXT_LIMIT
from verifier.store.files import encode
from verifier.store.folders import safe_name
from verifier.store.runs import AgentRun, load_all

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from verifier.model.aliases import EventKind, Json
    from verifier.model.event import Answer
    from verifier.model.project import Project

# A payload does not name its event, so each hook is registered with that name as its role.
KINDS: dict[str, EventKind] = {
    "sessionStart": "session_start",
    "subagentStart": "agent_start",
    "preToolUse": "before_tool",
    "postToolUse": "after_tool",
    "postToolUseFailure": "after_tool",
    "subagentStop": "agent_stop",
    "userPromptSubmitted": "prompt",
    "agentStop": "turn_end",
    "sessionEnd": "session_end",
}
LONGEST_WAIT_SECONDS = 600
_EXITED = " completed with exit code "


def parse(project: Project, payload: Json, environment: Mapping[str, str], role: str) -> Event | None:
    kind = KINDS.get(role)
    # Headless, a session is `complete` after each turn, while its background agents work on.
    if kind is None or (kind == "session_end" and payload.get("reason") == "complete"):
        return None
    event = Event(kind=kind, payload=payload, session_id=safe_name(payload.get("sessionId") or "unknown"))
    event.cwd = string(payload.get("cwd")) or None
    if payload.get("agentId"):
        _add_agent(project, event)
    event.main_transcript = string(payload.get("transcriptPath")) or session_log(event.session_id, environment)
    event.agent_transcript = event.main_transcript if event.agent_id else None
    if environment.get("COPILOT_VERIFIER_PID", "").isdecimal():
        event.host_pid = int(environment["COPILOT_VERIFIER_PID"])
    if kind in ("before_tool", "after_tool"):
        _add_call(event, has_failed=role == "postToolUseFailure")
    elif kind == "agent_stop":
        event.message, event.room = string(payload.get("response")), CONTEXT_LIMIT
    elif kind == "turn_end":
        await_log(event)
        event.message = last_words(event.main_transcript)
    elif kind == "prompt" and event.agent_id:
        # A follow-up fires no start.
        run = AgentRun.load(project, event.agent_id)
        if run is None or run.state != "finished":
            return None
        # Another hook's refusal of the stop comes as a prompt too, and only the parent's call tells them apart.
        if run.verifies and not run.messaged_at:
            return None
        event.kind = "agent_start"
    elif kind == "prompt":
        event.prompt = string(payload.get("prompt"))
        if event.prompt.lstrip().startswith("<system_notification>"):
            return None
    return event


def _add_agent(project: Project, event: Event) -> None:
    """Add the agent and its parent to the event. The payload names the parent, which is the session or an agent."""
    payload = event.payload
    event.agent_id = safe_name(payload["agentId"])
    event.agent_type = string(payload.get("agentType") or payload.get("agentName"))
    parent_id = safe_name(payload.get("parentAgentId") or event.session_id)
    event.session_id, event.depth = parent_id, 1
    for parent in load_all(project, [parent_id]):
        event.session_id, event.parent_agent_id, event.depth = parent.session_id, parent.id, parent.depth + 1


def _add_call(event: Event, *, has_failed: bool) -> None:
    name, arguments = string(event.payload.get("toolName")), arguments_of(event.payload.get("toolArgs"))
    # Hooks get no id, so one that is the same before and after the call is made up.
    unchanged = {key: value for key, value in arguments.items() if key != "initial_wait"}
    call = event.call = new_call(f"{crc32(encode([name, unchanged], sort_keys=True)):08x}", name, arguments, event.cwd)
    if event.kind == "after_tool":
        ending = _output(event).rpartition(_EXITED)[2].removesuffix(">")
        if call.kind == "shell" and ending.isdecimal() and _EXITED in _output(event):
            call.exit_status = int(ending)
        call.succeeded = not has_failed and not call.exit_status
        # Only the log says which agent has failed.
        if (name == "task" and has_failed) or name == "read_agent":
            await_log(event)


def _output(event: Event) -> str:
    return string(table(event.payload.get("toolResult")).get("textResultForLlm"))


def respond(event: Event, answer: Answer) -> HookOutput:
    body: Json = {"additionalContext": answer.context}
    if event.kind == "before_tool":
        body |= _before_tool(event, answer)
    elif event.kind == "after_tool":
        body["additionalContext"] = answer.halt or answer.context
        if answer.redact and (redacted := answer.redact(_output(event))) != _output(event):
            body["modifiedResult"] = table(event.payload.get("toolResult")) | {"textResultForLlm": redacted}
    elif answer.send_back:
        body |= {"decision": "block", "reason": answer.send_back}
    else:
        body["modifiedResponse"] = answer.replacement
    notices = []
    if answer.notice:
        # Such a line is the one thing that the host shows to the person.
        notices.append({"type": "progress", "message": answer.notice})
    return HookOutput(body={key: value for key, value in body.items() if value is not None}, preface=notices)


def _before_tool(event: Event, answer: Answer) -> Json:
    if answer.halt:
        return {"permissionDecision": "deny", "permissionDecisionReason": f"{answer.halt} Stop now."}
    if answer.send_back:
        return {"permissionDecision": "deny", "permissionDecisionReason": answer.send_back}
    decision = "ask" if answer.permission == "defer" else answer.permission
    fields: Json = {"permissionDecision": decision, "permissionDecisionReason": answer.reason}
    assert event.call
    if answer.path and "path" in event.call.input:
        fields["modifiedArgs"] = event.call.input | {"path": answer.path}
    elif answer.path:
        reason = f"The contract redirects this write. Make it again, to {answer.path}"
        return {"permissionDecision": "deny", "permissionDecisionReason": reason}
    elif answer.hiding:
        # A command that outlives its wait goes to the background, where no hook sees how its output ends.
        fields["modifiedArgs"] = event.call.input | {"initial_wait": LONGEST_WAIT_SECONDS}
    return fields
