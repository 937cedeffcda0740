"""Describes Copilot's tools, under the names and keys that contracts use."""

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
    *("read_powershell", "list_powershell", "stop_powershell"),
)
_READ_SHELLS = ("read_bash", "read_powershell", "stop_bash", "stop_powershell")
_TYPE_INTO_SHELLS = ("write_bash", "write_powershell")
# The host keeps a long output, and a detached command's, in a file.
_OUTPUT_FILES = ("copilot-tool-output", "copilot-detached")
_INSTEAD_OF_ASYNC = "Run it in sync mode. To leave it running, use `nohup COMMAND > FILE 2>&1 &`, and cat that file."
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
    call.types_input = name in _TYPE_INTO_SHELLS
    places = " ".join(str(arguments.get(key, "")) for key in ("path", "paths", "command"))
    call.reads_shell_output = call.types_input or name in _READ_SHELLS or any(part in places for part in _OUTPUT_FILES)
    # When a background command ends, the host shows the agent its output, and fires no hook.
    if name in ("bash", "powershell") and arguments.get("mode") == "async":
        call.instead_of_streaming = _INSTEAD_OF_ASYNC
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
    """Return the arguments as an object. A tool that takes free text, as `apply_patch` does, has none of its own."""
    if isinstance(given, dict):
        return given
    return {"command": string(given)}
