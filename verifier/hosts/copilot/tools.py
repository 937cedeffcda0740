"""Copilot's tools, under the names and keys that contracts use."""

from __future__ import annotations

from verifier.hosts.rows import string
from verifier.model.tool_call import ToolCall

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.model.aliases import Json, ToolKind

_TOOLS: dict[str, tuple[ToolKind, str]] = {
    "bash": ("shell", "Bash"),
    "powershell": ("other", "PowerShell"),
    "create": ("write", "Write"),
    "edit": ("write", "Edit"),
    "view": ("read", "Read"),
    "grep": ("read", "Grep"),
    "rg": ("read", "Grep"),
    "glob": ("read", "Glob"),
    "skill": ("read", "Skill"),
    "ask_user": ("read", "AskUserQuestion"),
    "write_agent": ("read", "SendMessage"),
    "web_fetch": ("fetch", "WebFetch"),
    "web_search": ("fetch", "WebSearch"),
    "task": ("spawn", "Agent"),
}
_BOOKKEEPING = (
    *("report_intent", "update_todo", "sql", "task_complete", "read_agent", "list_agents"),
    *("read_bash", "list_bash", "stop_bash", "fetch_copilot_cli_documentation"),
)
_CONTRACT_KEYS = {
    "path": "file_path",
    "file_text": "content",
    "old_str": "old_string",
    "new_str": "new_string",
    "agent_type": "subagent_type",
}


def new_call(call_id: str, name: str, arguments: Json, cwd: str | None = None) -> ToolCall:
    kind, contract_name = _TOOLS.get(name, ("other", name))
    call = ToolCall(id=call_id, name=name, input=arguments, kind=kind, contract_name=contract_name, cwd=cwd)
    if name in _TOOLS:
        call.inputs = (arguments | {new: arguments[key] for key, new in _CONTRACT_KEYS.items() if key in arguments},)
    if name == "bash":
        call.command = string(arguments.get("command"))
        call.background = arguments.get("mode") == "async" or arguments.get("detach") is True
    elif name == "powershell":
        call.powershell = string(arguments.get("command"))
    elif name in ("create", "edit", "view"):
        call.paths = (string(arguments.get("path")),)
    elif name == "apply_patch":
        from verifier.hosts.patches import add_patch

        add_patch(call, string(arguments.get("command") or arguments.get("input") or arguments.get("patch")))
    elif name == "task":
        call.spawned_type = string(arguments.get("agent_type")) or "general-purpose"
        call.prompt, call.recipient = string(arguments.get("prompt")), string(arguments.get("name"))
    elif name == "write_agent":
        call.prompt, call.recipient = string(arguments.get("message")), string(arguments.get("agent_id"))
    elif name in _BOOKKEEPING:
        call.kind, call.is_bookkeeping = "read", True
    elif "-" in name:
        server, _, tool = name.rpartition("-")
        call.mcp, call.contract_name = (server, tool), f"mcp__{server}__{tool}"
    return call


def arguments_of(given: object) -> Json:
    """A tool that takes free text, as `apply_patch` does, has no object of arguments."""
    return given if isinstance(given, dict) else {"command": string(given)}
