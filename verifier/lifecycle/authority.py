"""Only a parent or a person may steer an agent, and only a person may switch verifier off."""

from __future__ import annotations

from verifier.analysis.shell.model import UNKNOWN, Command, Unreadable, joined
from verifier.contract.projects import find_root
from verifier.errors import VerifierError
from verifier.store.runs import AgentRun, resolve_id

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.lifecycle.hook import Hook
    from verifier.model.tool_call import ToolCall

STEERING = ("pause", "resume", "redirect", "halt")
MANAGING = ("init", "uninstall", "gc", "restore", "hook", "worker")


def refusal(hook: Hook, call: ToolCall) -> str | None:
    """Return why a subagent may not make this call, or None if it may."""
    server, action = call.mcp or ("", "")
    if server.endswith("verifier") and action in STEERING:
        return _steering_refusal(hook, action, str(call.input.get("agent_id") or ""))
    line = call.command or call.powershell
    if not any(action in line for action in (*STEERING, *MANAGING, "$")):
        return None
    from verifier.analysis.shell.parsing import parse

    try:
        return next(filter(None, (_command_refusal(hook, command) for command in parse(line))), None)
    except Unreadable as error:
        if any(f"verifier {action}" in line for action in (*STEERING, *MANAGING)):
            return f"This line may steer or manage verifier, and cannot be judged: {error}."
        return None


def _command_refusal(hook: Hook, command: Command) -> str | None:
    from verifier.analysis.shell.options import Arguments
    from verifier.analysis.shell.own_commands import verifier_arguments

    words = verifier_arguments(command)
    arguments = Arguments(words, "-C")
    if not arguments.operands:
        return None
    action, *targets = arguments.operands
    if not (action in (*STEERING, *MANAGING) or UNKNOWN in action) or arguments.has("--help", "-h"):
        return None
    folder = joined(hook.event.cwd or hook.project.root, command.folder)
    for chosen in arguments.values("-C"):
        folder = joined(folder, chosen)
    if action == "hook":  # It goes by the variable, which the host has set.
        prefix = f"{hook.host.project_variable}="
        given = [text.removeprefix(prefix) for text in command.assignments if text.startswith(prefix)]
        folder = joined(folder, given[-1]) if given else hook.project.root
    if not folder.startswith(UNKNOWN) and find_root(folder) != hook.project.root:
        return None
    if action in STEERING:
        target = targets[0] if targets else ""
        return _steering_refusal(hook, action, target)
    named = "" if UNKNOWN in action else f" {action}"
    return f"A subagent may not run `verifier{named}` on the project that judges it. Say in your report what is needed."


def _steering_refusal(hook: Hook, action: str, prefix: str) -> str | None:
    try:
        agent_id: str | None = resolve_id(hook.project, prefix)
        seen = set()
        while agent_id and agent_id not in seen and (run := AgentRun.load(hook.project, agent_id)):
            seen.add(agent_id)
            agent_id = run.parent_agent_id
            if agent_id == hook.event.agent_id:
                return None
    except VerifierError:  # An id that names no one agent names no descendant.
        pass
    return f"Only a parent or a person may {action} an agent. Give the id of one that you spawned."
