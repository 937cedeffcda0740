"""Checks whether the hooks are registered, switched on, and able to run."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from verifier.errors import ConfigError
from verifier.hosts.claude_code import managed_settings, settings_files
from verifier.hosts.claude_code.agents import user_config_folder
from verifier.hosts.claude_code.events import KINDS
from verifier.hosts.claude_code.hook_entries import BLOCK, entries
from verifier.hosts.claude_code.probe import lie
from verifier.hosts.claude_code.registration import hooks_in
from verifier.hosts.probing import send_false_claim
from verifier.model.diagnosis import Diagnosis
from verifier.model.project import Project

Hooks = dict[str, list[dict[str, Any]]]
Settings = dict[Path, dict[str, Any]]

PLUGIN = "the plugin"
WAIT_FOR_CHECKS = ("SubagentStop", "PreToolUse", "PostToolUse", "UserPromptSubmit", "TaskCompleted", "TeammateIdle")
HOST_DEFAULT_TIMEOUT = 60
INIT = "Run `verifier init` again."


def is_registered(root: Path) -> bool:
    return any(hooks_in(root / file) for file in (settings_files.LOCAL, settings_files.SHARED)) or _has_plugin(root)


def plugin_notice(root: Path) -> str:
    remove = "`/plugin uninstall verifier@subagent-verifier` in Claude Code"
    if _has_plugin(root):
        return f"The plugin is still enabled, and judges agents where there are contracts. Remove it with {remove}"
    return f"If you also installed the plugin, remove it with {remove}"


def _has_plugin(root: Path) -> bool:
    user_file = Path(user_config_folder(os.environ), "settings.json")
    files = (root / settings_files.LOCAL, root / settings_files.SHARED, user_file)
    return _enables_plugin({path: settings_files.read(path) for path in files})


def diagnose_hooks(project: Project, budget: float, start: Path) -> Iterator[Diagnosis]:
    root, user_file = Path(project.root), Path(user_config_folder(os.environ), "settings.json")
    try:
        managed, loaded = managed_settings.read(), _loaded_files(start)
        # The first file that has a setting decides it.
        settings = managed | {path: settings_files.read(path) for path in (*loaded, user_file)}
        lock = _plugin_only(managed)
        if lock:  # Hooks in settings files do not count then.
            loaded = []
        source, hooks = _registered(root, loaded, settings)
        if not hooks:
            yield _absence(root, start, lock)
            return
    except ConfigError as error:
        yield Diagnosis("failed", str(error), "Mend the file. Claude Code ignores settings that it cannot read.")
        return
    found = [*_switches(settings, managed, source), *_entries(source, hooks, budget), *_interpreters(source, hooks)]
    yield from found
    if found:
        return
    yield Diagnosis("passed", f"The hooks are registered in {source}, with time for the checks.")
    commands = {event: listed[0]["command"] for event, listed in hooks.items()}
    yield send_false_claim(root, commands, lie, "CLAUDE_PROJECT_DIR", INIT)
    if any("onFailure" in hook and BLOCK not in hook["command"] for hook in hooks["PreToolUse"]):
        yield Diagnosis("warned", f"{source} fails closed only through onFailure, which older hosts ignore.", INIT)


def _loaded_files(start: Path) -> list[Path]:
    """Return the files that a session reads: both of its starting folder, and the main checkout's local one."""
    files = [start / settings_files.LOCAL, start / settings_files.SHARED]
    if shutil.which("git"):
        asked = subprocess.run(["git", "rev-parse", "--git-common-dir"], cwd=start, capture_output=True)
        git_folder = (start / os.fsdecode(asked.stdout.rstrip(b"\n"))).resolve()
        if git_folder.name == ".git":
            files.insert(0, git_folder.parent / settings_files.LOCAL)
    return files


def _registered(root: Path, files: list[Path], settings: Settings) -> tuple[str, Hooks]:
    for file in files:
        if hooks := hooks_in(file):
            return os.path.relpath(file, root), hooks
    if _enables_plugin(settings):
        return PLUGIN, {event: groups[0]["hooks"] for event, groups in entries("plugin").items()}
    return "", {}


def _enables_plugin(settings: Settings) -> bool:
    plugins = [content["enabledPlugins"] for content in settings.values() if content.get("enabledPlugins")]
    for listed in plugins:
        for name, is_enabled in listed.items():
            if name.startswith("verifier@"):
                return bool(is_enabled)
    return False


def _absence(root: Path, start: Path, lock: Path | None) -> Diagnosis:
    if lock:
        message = f"Only plugins may add hooks: {lock} sets strictPluginOnlyCustomization."
        return Diagnosis("failed", message, "Install verifier's plugin.")
    for file in (root / settings_files.LOCAL, root / settings_files.SHARED):
        if hooks_in(file):
            message = f"Claude Code does not load the hooks in {file} when it is started in {start}."
            return Diagnosis("failed", message, f"Start it in {root}, or install verifier's plugin.")
    fix = "Run `verifier init`. An Agent SDK program calls `Verifier(project).attach(options)` instead."
    return Diagnosis("failed", f"The hooks are not registered in {root}.", fix)


def _plugin_only(managed: Settings) -> Path | None:
    """Return the file that lets only plugins add hooks. Lists from several files add up."""
    for path, content in managed.items():
        locked = content.get("strictPluginOnlyCustomization")
        if locked is True or (isinstance(locked, list) and "hooks" in locked):
            return path
        if locked is False:
            break
    return None


def _switches(settings: Settings, managed: Settings, source: str) -> Iterator[Diagnosis]:
    switches = {"disableAllHooks": settings}
    # The hooks of a plugin that the administrator enables count as managed.
    if not (source == PLUGIN and _enables_plugin(managed)):
        switches["allowManagedHooksOnly"] = managed
    for key, files in switches.items():
        path = next((path for path, content in files.items() if key in content), None)
        if path and files[path][key]:
            yield Diagnosis("failed", f"Hooks are disabled: {path} sets {key}.", f"Remove {key} from that file.")


def _entries(source: str, hooks: Hooks, budget: float) -> Iterator[Diagnosis]:
    if missing := [event for event in KINDS if event not in hooks]:
        yield Diagnosis("failed", f"{source} lacks our hooks for {', '.join(missing)}.", INIT)
    if narrowed := [event for event in hooks if any("matcher" in hook or hook.get("async") for hook in hooks[event])]:
        yield Diagnosis("failed", f"{source} gives our hooks for {', '.join(narrowed)} a matcher, or async.", INIT)
    timeouts = {
        event: hooks[event][0].get("timeout", HOST_DEFAULT_TIMEOUT) for event in WAIT_FOR_CHECKS if event in hooks
    }
    if short := [f"{event} ({timeout} s)" for event, timeout in timeouts.items() if timeout < budget + 10]:
        message = f"The timeout of {', '.join(short)} is too short for checks that may take {budget:.0f} s."
        yield Diagnosis("failed", f"{message} When a hook times out, the prose goes through.", INIT)


def _interpreters(source: str, hooks: Hooks) -> Iterator[Diagnosis]:
    commands: set[str] = set()
    for listed in hooks.values():
        commands.update(hook["command"] for hook in listed if " local " in hook["command"])
    for interpreter in {_interpreter(command) for command in commands}:
        if not os.access(interpreter, os.X_OK):
            yield Diagnosis("failed", f"The hooks in {source} run the interpreter {interpreter}, which is gone.", INIT)


def _interpreter(command: str) -> str:
    try:
        words = shlex.split(command)
        return words[words.index("--") + 1]
    except (ValueError, IndexError):
        return command
