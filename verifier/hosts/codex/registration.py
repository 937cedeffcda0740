"""Keeps our hooks in `.codex/hooks.json`. Codex trusts each entry by its content and place, so neither may change."""

import os
from pathlib import Path

from verifier.hosts import commands, json_files
from verifier.hosts.codex.events import KINDS
from verifier.model.aliases import Json
from verifier.model.limits import HOOK_TIMEOUT
from verifier.model.project import Project
from verifier.store.folders import prepare
from verifier.store.installation import write_launcher

FILE = ".codex/hooks.json"
HOW_TO_TRUST = (
    "Start `codex` here, trust the folder, and approve the hooks that end in `# subagent-verifier` when it asks,"
    " or in /hooks."
)
# Codex allows these events no more than a few seconds.
_BRIEF = {"SessionEnd": 3, "Interrupt": 3}
# When verifier is gone, it is said at these events.
_TELLING_EVENTS = {"SessionStart": "", "PostToolUse": '"tool_name": ?"[a-z_0-9]*(spawn|wait)_agent"'}


def entries(*, fail_closed: bool = False) -> dict[str, Json]:
    return {event: _entry(event, fails_closed=fail_closed and event == "PreToolUse") for event in KINDS}


def hooks_in(root: Path) -> dict[str, list[Json]]:
    return json_files.our_hooks(json_files.read_with_hook_groups(root / FILE))


def fails_closed(hooks: dict[str, list[Json]]) -> bool:
    return any("onFailure" in hook for hook in hooks.get("PreToolUse", []))


def install(project: Project, *, mcp: bool, fail_closed: bool | None) -> list[str]:
    root = Path(project.root)
    earlier = hooks_in(root)
    if fail_closed is None:
        fail_closed = fails_closed(earlier)
    wanted = entries(fail_closed=fail_closed)
    prepare(project)
    write_launcher(project)
    changed = [event for event, hook in wanted.items() if earlier.get(event) != [hook]]
    with json_files.editing(root / FILE, json_files.read_with_hook_groups) as content:
        for event in changed:
            _put(content.setdefault("hooks", {}).setdefault(event, []), wanted[event])
    done = [f"Registered the hooks in {os.path.relpath(root / FILE)}"]
    if changed:
        done.append(f"Codex skips them, silently, until you approve them. {HOW_TO_TRUST}")
    if mcp:
        done.append("To give Codex the MCP server, run: codex mcp add verifier -- verifier mcp")
    return done


def uninstall(project: Project) -> list[str]:
    root = Path(project.root)
    was_registered = bool(hooks_in(root))
    with json_files.editing(root / FILE, json_files.read_with_hook_groups) as content:
        json_files.remove_our_hooks(content)
    return [FILE] if was_registered else []


def _put(groups: list[Json], hook: Json) -> None:
    """Put the hook in the place of our old group, so that the user's own hooks keep theirs, and stay trusted."""
    places = [
        index for index, group in enumerate(groups) if group.get("hooks") and all(map(commands.is_ours, group["hooks"]))
    ]
    for group in groups:
        group["hooks"] = [entry for entry in group.get("hooks", []) if not commands.is_ours(entry)]
    if places:
        groups[places[0]] = {"hooks": [hook]}
    else:
        groups.append({"hooks": [hook]})


def _entry(event: str, *, fails_closed: bool) -> Json:
    if_missing = "exit 1" if fails_closed else "exit 0"
    if event in _TELLING_EVENTS:
        if_missing = commands.tell_of_absence(event, _TELLING_EVENTS[event])
    script = commands.portable("codex", event, "PWD", if_missing=if_missing)
    hook = {"type": "command", "command": commands.in_posix_shell(script), "timeout": _BRIEF.get(event, HOOK_TIMEOUT)}
    if fails_closed:
        hook["onFailure"] = "block"
    return hook
