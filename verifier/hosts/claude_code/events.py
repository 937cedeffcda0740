"""Turns Claude Code's hook payloads into events."""

from __future__ import annotations

from verifier.hosts.claude_code.tools import add_shell_response, new_call
from verifier.model.event import AgentResult, Event
from verifier.model.limits import CONTEXT_LIMIT, RESULT_LIMIT
from verifier.store.folders import safe_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from verifier.model.aliases import EventKind, Json
    from verifier.model.project import Project
    from verifier.model.tool_call import ToolCall

HOOK_AGENT = "hook-agent-"
STALL_SECONDS = 600
STALL_VARIABLE = "CLAUDE_ASYNC_AGENT_STALL_TIMEOUT_MS"
KINDS: dict[str, EventKind] = {
    "SessionStart": "session_start",
    "SubagentStart": "agent_start",
    "PreToolUse": "before_tool",
    "PostToolUse": "after_tool",
    "PostToolUseFailure": "after_tool",
    "SubagentStop": "agent_stop",
    "StopFailure": "agent_error",
    "UserPromptSubmit": "prompt",
    "TaskCreated": "task_created",
    "TaskCompleted": "task_completed",
    "TeammateIdle": "teammate_idle",
    "Stop": "turn_end",
    "SessionEnd": "session_end",
    "ConfigChange": "settings_change",
}


def parse(project: Project, payload: Json, environment: Mapping[str, str], role: str) -> Event | None:
    kind = KINDS.get(_text(payload, "hook_event_name"))
    # After /clear, background agents work on.
    if kind is None or (kind == "session_end" and payload.get("reason") in ("clear", "resume")):
        return None
    event = _common_fields(kind, payload, environment)
    if event.agent_id and event.agent_id.startswith(HOOK_AGENT):
        if kind == "after_tool":
            from verifier.hosts.claude_code.hook_agents import note_write

            _add_call(event)
            note_write(event, environment)
        return None
    if kind in ("before_tool", "after_tool"):
        _add_call(event)
    elif kind == "agent_stop":
        event.patience = _patience(environment)
    elif kind == "prompt":
        _add_notifications(event)
        if role == "rewake":
            event.kind = "wake"
    elif kind in ("agent_start", "task_created", "task_completed", "teammate_idle"):
        from verifier.hosts.claude_code.teams import add_team_fields

        add_team_fields(project, event)
    if event.call and event.call.name == "Workflow":
        from verifier.hosts.claude_code.workflows import note_launch

        note_launch(project, event)
    elif event.results and event.results[0].route in ("notification", "poll"):
        from verifier.hosts.claude_code.workflows import name_workflows

        name_workflows(project, event)
    return event


def was_interrupted(event: Event) -> bool:
    """Tell whether the last turn was broken off. No hook fires then, but the host adds a row after the last reply."""
    from verifier.hosts.tails import last_lines

    for line in last_lines(event.main_transcript):
        if line.startswith(b'{"type":"api-request'):
            continue
        if b'"text":"[Request interrupted by user' in line:
            return True
        if b'"role":"assistant"' in line:
            break
    return False


def _patience(environment: Mapping[str, str]) -> float:
    """Return how long a stop may wait. The host ends a subagent that is silent for too long outside a tool call."""
    written = environment.get(STALL_VARIABLE, "").strip()
    stall: float = STALL_SECONDS
    if written.isdecimal() and int(written):
        stall = int(written) / 1000
    return stall - min(stall / 3, 45)


def _common_fields(kind: EventKind, payload: Json, environment: Mapping[str, str]) -> Event:
    event = Event(
        kind=kind,
        payload=payload,
        session_id=safe_name(payload.get("session_id") or "unknown"),
        agent_type=_text(payload, "agent_type"),
        cwd=_text(payload, "cwd") or None,
        main_transcript=_text(payload, "transcript_path") or None,
        agent_transcript=_text(payload, "agent_transcript_path") or None,
        permission_mode=_text(payload, "permission_mode") or None,
        is_interactive=environment.get("CLAUDE_CODE_ENTRYPOINT") == "cli",
        message=_text(payload, "last_assistant_message"),
    )
    if payload.get("agent_id"):
        event.agent_id = safe_name(payload["agent_id"])
    if environment.get("CLAUDE_PID", "").isdecimal():
        event.host_pid = int(environment["CLAUDE_PID"])
    if isinstance(tasks := payload.get("background_tasks"), list):
        event.background_ids = [safe_name(task.get("id")) for task in tasks]
        event.awaits_agents = any(task.get("type") in ("subagent", "workflow") for task in tasks)
    return event


def _add_call(event: Event) -> None:
    payload = event.payload
    arguments = payload.get("tool_input")
    if not isinstance(arguments, dict):
        arguments = {}
    call = event.call = new_call(_text(payload, "tool_use_id"), _text(payload, "tool_name"), arguments, event.cwd)
    if event.kind == "before_tool":
        event.room = 0 if call.message is None else RESULT_LIMIT
        return
    call.succeeded = payload["hook_event_name"] == "PostToolUse"
    call.interrupted = bool(payload.get("is_interrupt"))
    event.duration_ms = payload.get("duration_ms")
    if call.kind == "shell" and isinstance(response := payload.get("tool_response"), dict):
        add_shell_response(call, response)
    if result := _agent_result(call, payload):
        event.results = (result,)
        event.room = RESULT_LIMIT if result.route == "call" else 0


def _agent_result(call: ToolCall, payload: Json) -> AgentResult | None:
    if not call.succeeded:
        if call.kind == "spawn":
            return _failed_spawn(call, _text(payload, "error"))
        return None
    if call.name == "TaskOutput":
        return AgentResult(route="poll", agent_id=safe_name(call.input.get("task_id")))
    # A skill that forks is an agent too.
    is_skill = call.name == "Skill"
    response = payload.get("tool_response")
    if not (call.kind == "spawn" or is_skill) or not isinstance(response, dict) or not response.get("agentId"):
        return None
    agent_id = safe_name(response["agentId"])
    prose_key = "result" if is_skill else "content"
    if response.get("background") or prose_key not in response:
        return AgentResult(route="launch", agent_id=agent_id, agent_type=call.spawned_type)
    agent_type = ""
    if not is_skill:
        agent_type = _text(response, "agentType") or call.spawned_type
    return AgentResult(route="call", agent_id=agent_id, agent_type=agent_type)


def _failed_spawn(call: ToolCall, error: str) -> AgentResult:
    cause = "It was interrupted." if call.interrupted else error.partition("\n")[0]
    quoted = tuple(error.split("'")[1:-1])
    failure = f"The agent's call failed. {cause}"
    return AgentResult(route="failed_call", failure=failure, was_interrupted=call.interrupted, mentioned_ids=quoted)


def _add_notifications(event: Event) -> None:
    from verifier.hosts.claude_code.notifications import is_one_notification, results_in

    prompt = _text(event.payload, "prompt")
    event.results = results_in(prompt)
    if not event.agent_id and not prompt.lstrip().startswith(("<task-notification>", "<agent-message", "<teammate-")):
        event.prompt = prompt or " "
    # Only the main thread of a terminal can be woken. Anywhere else, a blocked prompt leaves the parent with nothing.
    if event.is_interactive and not event.agent_id and is_one_notification(prompt):
        event.room = CONTEXT_LIMIT


def _text(payload: Json, key: str) -> str:
    return str(payload.get(key) or "")
