"""Describes Codex's tools, under the names and keys that contracts use."""

from __future__ import annotations

from verifier.hosts.rows import string
from verifier.model.tool_call import ToolCall

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.model.aliases import Json

# Hooks join a tool's namespace to its name.
_NAMESPACES = ("collaboration", "multi_agent_v1")
_MESSAGES = ("followup_task", "send_message", "send_input")
_HARMLESS = (
    *("wait", "wait_agent", "list_agents", "interrupt_agent", "close_agent", "resume_agent", "update_plan"),
    *("request_user_input", "tool_search", "list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource"),
    *("request_user_input_async", "message_userrequest_user_input", "send_message_to_user_async", "list_agent_models"),
    *("clockcurr_time", "clocksleep", "wait_for_environment", "get_context_remaining", "new_context"),
    *("goalscreate_goal", "goalsget_goal", "goalsupdate_goal", "create_goal", "get_goal", "update_goal"),
)
_OPAQUE_LENGTH = 80


def new_call(call_id: str, name: str, arguments: Json, cwd: str | None = None) -> ToolCall:
    for namespace in _NAMESPACES:
        name = name.removeprefix(namespace)
    call = ToolCall(id=call_id, name=name, input=arguments, contract_name=name, cwd=cwd)
    if name == "Bash":
        call.kind, call.command = "shell", string(arguments.get("command"))
    elif name == "apply_patch":
        from verifier.hosts.patches import add_patch

        add_patch(call, string(arguments.get("command")))
    elif name == "spawn_agent":
        _add_spawn(call)
    elif name in _MESSAGES:
        call.kind, call.contract_name, call.prompt = "read", "SendMessage", string(arguments.get("message"))
        call.recipient = string(arguments.get("target") or arguments.get("id")).rpartition("/")[2]
    elif name == "view_image":
        call.kind, call.contract_name, call.paths = "read", "Read", (string(arguments.get("path")),)
    elif name in _HARMLESS:
        call.kind, call.is_bookkeeping = "read", True
    elif name.startswith("mcp__"):
        server, _, tool = name.removeprefix("mcp__").rpartition("__")
        call.mcp = server, tool
        call.kind = "read" if server == "verifier" else "other"
    call.prompt_is_hidden = len(call.prompt) > _OPAQUE_LENGTH and len(call.prompt.split()) == 1
    return call


def _add_spawn(call: ToolCall) -> None:
    call.kind, call.contract_name = "spawn", "Agent"
    call.spawned_type = string(call.input.get("agent_type")) or "default"
    call.prompt, call.recipient = string(call.input.get("message")), string(call.input.get("task_name"))
    call.inputs = (call.input | {"subagent_type": call.spawned_type, "prompt": call.prompt},)
