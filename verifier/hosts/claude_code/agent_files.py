"""Reads the files that define agents, and checks that they let those agents meet a contract."""

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from verifier.hosts.claude_code.agents import user_config_folder
from verifier.hosts.claude_code.tools import may_write
from verifier.hosts.frontmatter import names_in_field, read_frontmatter
from verifier.model.aliases import Json
from verifier.model.contract import MAIN
from verifier.model.diagnosis import Diagnosis, ToolNeed
from verifier.model.policy import CompiledPolicy

BUILT_IN_WRITERS = ("general-purpose", "claude", "fork", "workflow-subagent")
# The first three have a shell, but no tool that edits. The last edits only the user's settings.
BUILT_IN = (*BUILT_IN_WRITERS, "Explore", "Plan", "claude-code-guide", "statusline-setup")
_TOOLS_FOR = {"shell": ("Bash",), "write": ("Write", "Edit", "Bash"), "fetch": ("WebFetch", "WebSearch", "mcp__*")}


@dataclass(frozen=True)
class Definition:
    file: Path
    tools: list[str] | None
    """None gives the agent every tool."""
    disallowed: list[str]
    mode: str | None
    has_memory: bool
    """With a memory, the host adds Write and Edit to the agent's tools."""

    @property
    def can_write(self) -> bool:
        if self.has_memory:
            return True
        offered = _TOOLS_FOR["write"] if self.tools is None else self.tools
        return _has_one(tuple(filter(may_write, map(_glob, offered))), None, self.disallowed)

    @property
    def key_against_shell(self) -> str | None:
        """Return the key that withholds the shell, if one does."""
        if _has_one(_TOOLS_FOR["shell"], self.tools, self.disallowed):
            return None
        if _has_one(_TOOLS_FOR["shell"], self.tools, []):
            return "disallowedTools"
        return "tools"


def agent_types(root: Path) -> tuple[set[str], list[Diagnosis]]:
    defined, unreadable = definitions(root, os.environ)
    return {*BUILT_IN, *defined}, unreadable


def writing_agents(root: Path, *, personal: bool) -> list[str]:
    environment = os.environ if personal else None
    defined, _ = definitions(root, environment)
    built_in = [name for name in BUILT_IN_WRITERS if name not in defined or defined[name].can_write]
    # In a contract, that name would mean the main thread.
    own = [name for name, agent in defined.items() if agent.can_write and name not in (*built_in, MAIN)]
    return [*built_in, *sorted(own)]


def definitions(root: Path, environment: Mapping[str, str] | None) -> tuple[dict[str, Definition], list[Diagnosis]]:
    """Return each agent's definition by its name, and a diagnosis for each file that cannot be read.

    The user's own are included if there is an `environment` to find them by.
    """
    files = sorted(root.glob(".claude/agents/**/*.md"))
    if environment is not None:
        files = [*sorted(Path(user_config_folder(environment)).glob("agents/**/*.md")), *files]
    found, unreadable = {}, []
    for file in files:
        fields = read_frontmatter(file)
        if isinstance(fields, Diagnosis):
            unreadable.append(fields)
            fields = {"name": file.stem}
        if fields.get("name"):
            found[str(fields["name"])] = definition_of(file, fields)
    return found, unreadable


def definition_of(file: Path, fields: Json) -> Definition:
    tools = None
    if "tools" in fields:
        tools = names_in_field(fields["tools"])
    return Definition(
        file,
        tools=tools,
        disallowed=names_in_field(fields.get("disallowedTools")),
        mode=fields.get("permissionMode"),
        has_memory=bool(fields.get("memory")),
    )


def diagnose_agents(
    root: Path, is_bound: Callable[[str], bool], needs: list[ToolNeed], policy: CompiledPolicy | None
) -> Iterator[Diagnosis]:
    for need in needs:
        if policy and not _has_one(_tools_for(need), policy["tools"], policy["deny_tools"]):
            message = f"{need.needed_by} needs {' or '.join(_tools_for(need))}, which the policy denies."
            yield Diagnosis("failed", message, "Permit the tool in `policy`.")
    for name, agent in definitions(root, os.environ)[0].items():
        if is_bound(name):
            yield from _unmet_needs(needs, agent)
            if policy:
                yield from _policy_conflicts(policy, agent)


def _unmet_needs(needs: list[ToolNeed], agent: Definition) -> Iterator[Diagnosis]:
    for need in needs:
        tools = _tools_for(need)
        if not _has_one(tools, agent.tools, agent.disallowed):
            key = "disallowedTools" if _has_one(tools, agent.tools, []) else "tools"
            message = f"{need.needed_by} needs {' or '.join(tools)}, which `{key}` in {agent.file} withholds."
            yield Diagnosis("failed", message, f"Change `{key}` there, or drop the check.")
        elif agent.mode == "plan" and need.kind == "write":
            message = f"{need.needed_by} needs files to change, which permissionMode plan in {agent.file} forbids."
            yield Diagnosis("failed", message, "Remove `permissionMode` there, or drop the check.")


def _policy_conflicts(policy: CompiledPolicy, agent: Definition) -> Iterator[Diagnosis]:
    denied = [tool for tool in agent.tools or () if not _has_one((tool,), policy["tools"], policy["deny_tools"])]
    if denied:
        message = f"the policy denies {', '.join(denied)}, which `tools` in {agent.file} offers."
        yield Diagnosis("warned", message, "Remove it from `tools` there, so that the agent wastes no turn on it.")
    withheld = [tool for tool in policy["tools"] or () if not _has_one((tool,), agent.tools, agent.disallowed)]
    if withheld:
        message = f"the policy permits {', '.join(withheld)}, which {agent.file} withholds."
        yield Diagnosis("warned", message, "Change `tools` or `disallowedTools` there, or the policy's `tools`.")
    if agent.mode in policy["deny_modes"]:
        message = f"the policy refuses permissionMode {agent.mode}, which {agent.file} sets."
        yield Diagnosis("failed", message, "Change `permissionMode` there, or `deny_modes` in the policy.")
    elif agent.mode in ("bypassPermissions", "dontAsk"):
        mode = f"permissionMode {agent.mode} in {agent.file}"
        message = f"{mode} means that nobody is asked about what the policy lets by."
        yield Diagnosis("warned", message, "Remove `permissionMode` there.")


def _tools_for(need: ToolNeed) -> tuple[str, ...]:
    return _TOOLS_FOR[need.kind] if need.kind else (need.glob,)


def _has_one(wanted: tuple[str, ...], given: list[str] | None, withheld: list[str]) -> bool:
    def is_given(tool: str) -> bool:
        return given is None or any(fnmatchcase(tool, name) or fnmatchcase(name, tool) for name in map(_glob, given))

    return any(is_given(tool) and not any(fnmatchcase(tool, _glob(name)) for name in withheld) for tool in wanted)


def _glob(name: str) -> str:
    """Return the glob for a tool's name: `Task` is `Agent`, and `mcp__docs` is every tool of that server."""
    if name == "Task":
        return "Agent"
    if name.count("__") == 1 and "*" not in name:
        return f"{name}__*"
    return name
