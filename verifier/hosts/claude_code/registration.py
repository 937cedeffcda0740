"""Adds our hooks and MCP server to a project's settings, and takes them out."""

import os
import sys
from pathlib import Path
from typing import Any

from verifier.hosts.claude_code import kept_settings, settings_files
from verifier.hosts.claude_code.hook_entries import entries
from verifier.hosts.claude_code.settings_files import LOCAL, MCP, SHARED, editing
from verifier.hosts.json_files import drop_if_empty, our_hooks, put_our_hooks, remove_our_hooks
from verifier.model.project import Project
from verifier.store.folders import prepare
from verifier.store.ignore_files import keep_out_of_git
from verifier.store.installation import write_launcher

SERVER = "verifier"


def keep_local_settings(project: Project) -> None:
    """Save a copy of the local settings while they hold our hooks."""
    local = Path(project.root, LOCAL)
    if not our_hooks(settings_files.read(local)):
        kept_settings.forget(project)
        return
    shared = our_hooks(settings_files.read(Path(project.root, SHARED)))
    if shared:
        # The host runs equal commands once, so the copy follows the team's.
        with editing(local) as settings:
            put_our_hooks(settings, shared)
    kept_settings.save(project, local.read_bytes())


def install(project: Project, *, shared: bool, mcp: bool, fail_closed: bool | None) -> list[str]:
    root = Path(project.root)
    files = [LOCAL, SHARED]
    if mcp:
        files.append(MCP)
    for file in files:
        settings_files.read(root / file)  # Nothing is written unless everything can be.
    prepare(project)
    file = register(root, shared=shared, fail_closed=fail_closed)
    done = [f"Registered the hooks in {os.path.relpath(root / file)}", *keep_out_of_git(root, LOCAL)]
    if file == SHARED:
        write_launcher(project)
    if mcp:
        register_server(root, file)
        done.append(f"Registered the MCP server in {os.path.relpath(root / MCP)}")
    keep_local_settings(project)
    return done


def hooks_in(path: Path) -> dict[str, list[dict[str, Any]]]:
    return our_hooks(settings_files.read(path))


def register(root: Path, *, shared: bool, fail_closed: bool | None = None) -> str:
    """Write the hooks, and return the file that holds them. With `fail_closed` None, the earlier choice stands."""
    earlier = {file: hooks_in(root / file) for file in (LOCAL, SHARED)}
    if fail_closed is None:
        before_tool = [*earlier[LOCAL].get("PreToolUse", []), *earlier[SHARED].get("PreToolUse", [])]
        fail_closed = any("onFailure" in hook for hook in before_tool)
    if shared or earlier[SHARED]:
        file, groups = SHARED, entries("shared", fail_closed=fail_closed)
    else:
        file, groups = LOCAL, entries("local", fail_closed=fail_closed)
    wanted = {event: group["hooks"] for event, [group] in groups.items()}
    # A team's hooks also go in the local file, which no stash or branch takes away. The host runs equal commands once.
    for name in dict.fromkeys((file, LOCAL)):
        with editing(root / name) as settings:
            put_our_hooks(settings, wanted)
    return file


def register_server(root: Path, file: str) -> None:
    if file == SHARED:
        command, args = "verifier", ["mcp"]
    else:
        # -P, or a folder named verifier in the project would shadow the package.
        command, args = sys.executable, ["-P", "-m", "verifier", "mcp"]
    with editing(root / MCP) as servers:
        servers.setdefault("mcpServers", {})[SERVER] = {"command": command, "args": args}
    with editing(root / file) as settings:
        if SERVER not in settings.setdefault("enabledMcpjsonServers", []):
            settings["enabledMcpjsonServers"].append(SERVER)


def unregister(project: Project) -> list[str]:
    """Remove our hooks and MCP server, and return the files that changed."""
    root = Path(project.root)
    before = {file: settings_files.read(root / file) for file in (LOCAL, SHARED, MCP)}
    kept_settings.forget(project)
    for file in (LOCAL, SHARED):
        with editing(root / file) as settings:
            remove_our_hooks(settings)
            if SERVER in settings.get("enabledMcpjsonServers", []):
                settings["enabledMcpjsonServers"].remove(SERVER)
                drop_if_empty(settings, "enabledMcpjsonServers")
    with editing(root / MCP) as servers:
        if servers.get("mcpServers", {}).pop(SERVER, None):
            drop_if_empty(servers, "mcpServers")
    return [file for file, content in before.items() if settings_files.read(root / file) != content]
