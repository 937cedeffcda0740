"""Describes Claude Code's tools, and what their arguments mean."""

from __future__ import annotations

from verifier.model.tool_call import ToolCall
from verifier.store.folders import safe_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.model.aliases import Json, ToolKind

POWERSHELL = "PowerShell"
HAND_BACK = "SubagentHandback"
STRUCTURED_OUTPUT = "StructuredOutput"

_TOOLS: dict[ToolKind, tuple[str, ...]] = {
    "shell": ("Bash", "Monitor"),
    "write": ("Write", "Edit", "MultiEdit", "NotebookEdit"),
    "read": ("Read", "Grep", "Glob", "LS", "LSP", "NotebookRead", "Skill", "SendMessage"),
    "fetch": ("WebFetch", "WebSearch"),
    "spawn": ("Agent", "Task"),
    "hand-back": (HAND_BACK, STRUCTURED_OUTPUT),
}
_KINDS = {name: kind for kind, names in _TOOLS.items() for name in names}
# Without `ToolSearch`, an agent cannot load a deferred tool that it is allowed.
_BOOKKEEPING = (
    *("ToolSearch", "TodoWrite", "TaskCreate", "TaskGet", "TaskList", "TaskUpdate", "ListAgents", "CronList"),
    *("TaskOutput", "TaskStop", "BashOutput", "KillShell"),
)
_INSTEAD_OF_MONITOR = "Run it with Bash, in the background, and read its output file."
_READING_PREFIXES = ("Todo", "Task", "Bash", "Kill", "AskUser", "mcp__verifier__")


def new_call(call_id: str, name: str, arguments: Json, cwd: str | None = None) -> ToolCall:
    call = ToolCall(
        id=call_id, name=name, input=arguments, kind=_kind(name), contract_name=contract_name(name), cwd=cwd
    )
    call.is_bookkeeping = name in _BOOKKEEPING
    if name.startswith("mcp__"):
        server, _, tool = name.removeprefix("mcp__").rpartition("__")
        call.mcp = server, tool
    if isinstance(path := arguments.get(path_key(arguments)), str):
        call.paths = (path,)
    if arguments.get("run_in_background") is True or name == "Monitor":
        call.background = True
    if name == "Monitor":
        call.instead_of_streaming = _INSTEAD_OF_MONITOR
    call.reads_shell_output = name in ("TaskOutput", "BashOutput") or _names_an_output_file(arguments)
    if call.kind == "shell":
        call.command = str(arguments.get("command") or "")
    elif name == POWERSHELL:
        call.powershell = str(arguments.get("command") or "")
    elif call.kind == "spawn":
        call.spawned_type = str(arguments.get("subagent_type") or "general-purpose")
        call.prompt, call.recipient = str(arguments.get("prompt") or ""), str(arguments.get("name") or "")
    elif name == "SendMessage":
        call.recipient = str(arguments.get("to") or "")
        if isinstance(message := arguments.get("message"), str):  # A team's request to shut down is an object.
            call.prompt = message
    elif name == HAND_BACK:
        call.message = str(arguments.get("message") or "")
    return call


def add_shell_response(call: ToolCall, response: Json) -> None:
    """Add what a shell's response says to the call. Hooks get this response, but a subagent's transcript lacks it."""
    if task := response.get("backgroundTaskId") or response.get("taskId"):
        call.background, call.background_id = True, safe_name(task)
    elif call.succeeded and "stdout" in response and not (call.background or response.get("interrupted")):
        # The host explains a status that it forgives.
        call.exit_status = 1 if response.get("returnCodeInterpretation") else 0


def may_write(tool: str) -> bool:
    """Tell whether the tool may write. One that we do not know, such as an MCP server's, may."""
    return _kind(tool) in ("shell", "write", "other")


def _names_an_output_file(arguments: Json) -> bool:
    """Tell whether the arguments name a file in which the host keeps a background command's output, or a long one."""
    places = ""
    for key in ("file_path", "path", "glob", "command"):
        if key in arguments:
            places += f" {arguments[key]}"
    return "/tool-results" in places or ("/tasks" in places and (".output" in places or "/claude-" in places))


def _kind(name: str) -> ToolKind:
    if name in _KINDS:
        return _KINDS[name]
    is_reading = name.startswith(_READING_PREFIXES) or name.endswith("PlanMode") or "McpResource" in name
    return "read" if is_reading or name in _BOOKKEEPING else "other"


def path_key(arguments: Json) -> str:
    return "notebook_path" if "notebook_path" in arguments else "file_path"


def contract_name(tool: str) -> str:
    """Return the name by which contracts know the tool. Before 2.1.63, `Agent` was called `Task`."""
    return "Agent" if tool == "Task" else tool
