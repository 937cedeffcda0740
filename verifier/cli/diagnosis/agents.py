"""Whether a contract has agents, and whether their definitions let them meet it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import yaml

from verifier.analysis.selectors import is_selector
from verifier.checks.tool_used import ToolUsed
from verifier.contract.catalog import MAIN, choose
from verifier.contract.model import Contract
from verifier.contract.problems import as_text, suggest
from verifier.errors import ConfigError
from verifier.model.diagnosis import Finding
from verifier.model.strict import as_list
from verifier.store.project import Project
from verifier.views.overview import standings

BUILT_IN = (MAIN, "general-purpose", "Explore", "Plan", "claude", "claude-code-guide", "fork", "statusline-setup")
WRITERS = ("Write", "Edit", "Bash")
NEEDS_ONE_OF = {
    "commands_ran": ("Bash",),
    "commit": ("Bash",),
    "fails_before": WRITERS,
    "urls_fetched": ("WebFetch", "WebSearch", "mcp__*"),
}
RECENT_RUNS = 500


@dataclass(frozen=True)
class Definition:
    file: Path
    tools: list[str] | None
    """None gives the agent every tool."""
    disallowed: list[str]
    mode: str | None


def definitions(root: Path, host_folder: Path) -> tuple[dict[str, Definition], list[Finding]]:
    """Each agent's definition by its name, and a finding for each file that cannot be read."""
    found, unreadable = {}, []
    for file in [*sorted(host_folder.glob("agents/**/*.md")), *sorted(root.glob(".claude/agents/**/*.md"))]:
        try:
            fields = _frontmatter(file)
        except (ConfigError, OSError, yaml.YAMLError) as error:
            cause = " ".join(str(error).split())
            unreadable.append(Finding("warned", f"{file} cannot be read: {cause}", "Quote values that hold a colon."))
            fields = {"name": file.stem}
        if "name" in fields:
            tools, disallowed = _names(fields.get("tools")), _names(fields.get("disallowedTools"))
            found[str(fields["name"])] = Definition(file, tools, disallowed or [], fields.get("permissionMode"))
    return found, unreadable


def examine(
    compiled: dict[str, Any],
    contract: Contract,
    everyone: list[dict[str, Any]],
    defined: dict[str, Definition],
    project: Project,
) -> Iterator[Finding]:
    # Agents of plugins and SDK programs are known only once they have run.
    known = {*BUILT_IN, *defined, *(standing.agent_type for standing in standings(project, limit=RECENT_RUNS))}
    unmatched = [glob for glob in contract.agents if not any(fnmatchcase(name, glob) for name in known)]
    for glob in unmatched:
        is_sure = unmatched == contract.agents and ":" not in glob
        fix = f"Define it in .claude/agents/, or correct the name: {suggest(glob, known)}"
        yield Finding("failed" if is_sure else "warned", f"{glob!r} matches no agent that is defined or has run.", fix)
    for chosen in filter(None, (choose(everyone, name) for name in sorted(known) if name not in contract.agents)):
        if chosen["problem"] and chosen["file"] == compiled["file"]:
            yield Finding("failed", f"{chosen['problem']}.", "An exact name beats a glob.")
    policy = compiled["source"].get("policy") or {}
    for why, tools in _needs(contract):
        if not _has_one(tools, policy.get("tools"), policy.get("deny_tools", [])):
            message = f"{why} needs {' or '.join(tools)}, which the policy denies."
            yield Finding("failed", message, "Permit the tool in `policy`.")
    for name, definition in defined.items():
        if (choose(everyone, name) or {}).get("file") == compiled["file"]:
            yield from _conflicts(contract, policy, definition)


def _conflicts(contract: Contract, policy: dict[str, Any], agent: Definition) -> Iterator[Finding]:
    for why, tools in _needs(contract):
        if not _has_one(tools, agent.tools, agent.disallowed):
            key = "disallowedTools" if _has_one(tools, agent.tools, []) else "tools"
            message = f"{why} needs {' or '.join(tools)}, which `{key}` in {agent.file} withholds."
            yield Finding("failed", message, f"Change `{key}` there, or drop the check.")
        elif agent.mode == "plan" and tools == WRITERS:
            message = f"{why} needs files to change, which permissionMode plan in {agent.file} forbids."
            yield Finding("failed", message, "Remove `permissionMode` there, or drop the check.")
    if denied := [
        t for t in agent.tools or () if not _has_one((t,), policy.get("tools"), policy.get("deny_tools", []))
    ]:
        message = f"the policy denies {', '.join(denied)}, which `tools` in {agent.file} offers."
        yield Finding("warned", message, "Remove it from `tools` there, so that the agent wastes no turn on it.")
    if withheld := [t for t in policy.get("tools") or () if not _has_one((t,), agent.tools, agent.disallowed)]:
        message = f"the policy permits {', '.join(withheld)}, which {agent.file} withholds."
        yield Finding("warned", message, "Change `tools` or `disallowedTools` there, or the policy's `tools`.")
    if agent.mode in policy.get("deny_modes", ()):
        message = f"the policy refuses permissionMode {agent.mode}, which {agent.file} sets."
        yield Finding("failed", message, "Change `permissionMode` there, or `deny_modes` in the policy.")
    elif agent.mode in ("bypassPermissions", "dontAsk") and policy:
        message = (
            f"permissionMode {agent.mode} in {agent.file} means that nobody is asked about what the policy lets by."
        )
        yield Finding("warned", message, "Remove `permissionMode` there.")


def _needs(contract: Contract) -> Iterator[tuple[str, tuple[str, ...]]]:
    for check in contract.checks:
        if isinstance(check, ToolUsed):
            yield from ((check.label, (glob,)) for glob in as_list(check.tool) if not is_selector(glob))
        elif check.type in NEEDS_ONE_OF:
            yield check.label, NEEDS_ONE_OF[check.type]
        elif check.type == "changes" and check.selectors and check.when == "always":
            yield check.label, WRITERS
    yield from (("a tripwire", (wire.unused,)) for wire in contract.tripwires if wire.unused)


def _has_one(wanted: tuple[str, ...], given: list[str] | None, withheld: list[str]) -> bool:
    def is_given(tool: str) -> bool:
        return given is None or any(fnmatchcase(tool, name) or fnmatchcase(name, tool) for name in map(_glob, given))

    return any(is_given(tool) and not any(fnmatchcase(tool, _glob(name)) for name in withheld) for tool in wanted)


def _glob(name: str) -> str:
    """`Task` is `Agent`, and `mcp__docs` is every tool of that server."""
    return "Agent" if name == "Task" else f"{name}__*" if name.count("__") == 1 and "*" not in name else name


def _frontmatter(file: Path) -> dict[str, Any]:
    first, *lines = as_text(file.read_bytes(), file.name).splitlines() or [""]
    ends = [index for index, line in enumerate(lines) if line.strip() == "---"]
    fields = yaml.safe_load("\n".join(lines[: ends[0]])) if first.strip() == "---" and ends else None
    return fields if isinstance(fields, dict) else {}


def _names(value: object) -> list[str] | None:
    if value is None:
        return None
    text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
    return re.sub(r"\([^)]*\)", "", text).replace(",", " ").split()
