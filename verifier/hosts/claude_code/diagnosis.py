"""Whether the hooks are registered, switched on, and able to run."""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from verifier.errors import ConfigError
from verifier.hosts.claude_code import settings_files
from verifier.hosts.claude_code.agents import user_config_folder
from verifier.hosts.claude_code.events import KINDS
from verifier.hosts.claude_code.hook_entries import entries
from verifier.hosts.claude_code.probe import ProbeFailed, send_false_claim
from verifier.hosts.claude_code.registration import hooks_in
from verifier.model.diagnosis import Diagnosis
from verifier.model.project import Project

Hooks = dict[str, list[dict[str, Any]]]

MANAGED = (
    Path("/etc/claude-code/managed-settings.json"),
    Path("/Library/Application Support/ClaudeCode/managed-settings.json"),
)
WAIT_FOR_CHECKS = ("SubagentStop", "PreToolUse", "PostToolUse", "UserPromptSubmit", "TaskCompleted", "TeammateIdle")
HOST_DEFAULT_TIMEOUT = 60
INIT = "Run `verifier init` again."


def diagnose_hooks(project: Project, budget: float) -> Iterator[Diagnosis]:
    root, host_folder = Path(project.root), Path(user_config_folder(os.environ))
    try:
        # The first file that has a setting decides it.
        paths = (*MANAGED, root / settings_files.LOCAL, root / settings_files.SHARED, host_folder / "settings.json")
        settings = {path: settings_files.read(path) for path in paths}
        source, hooks = _registered(root, settings)
    except ConfigError as error:
        yield Diagnosis("failed", str(error), "Mend the file. Claude Code ignores settings that it cannot read.")
        return
    if not hooks:
        fix = "Run `verifier init`. An Agent SDK program calls `Verifier(project).attach(options)` instead."
        yield Diagnosis("failed", f"The hooks are not registered in {root}.", fix)
        return
    found = [*_switches(settings), *_entries(source, hooks, budget), *_interpreters(source, hooks)]
    yield from found
    if found:
        return
    yield Diagnosis("passed", f"The hooks are registered in {source}, with time for the checks.")
    try:
        yield Diagnosis("passed", f"A false claim sent through them was caught: {send_false_claim(root, hooks)}")
    except ProbeFailed as error:
        yield Diagnosis("failed", f"A false claim sent through the hooks was not caught: {error}", INIT)


def _registered(root: Path, settings: dict[Path, dict[str, Any]]) -> tuple[str, Hooks]:
    for file in (settings_files.LOCAL, settings_files.SHARED):
        if hooks := hooks_in(root / file):
            return file, hooks
    plugins = [content["enabledPlugins"] for content in settings.values() if content.get("enabledPlugins")]
    if next((on for listed in plugins for name, on in listed.items() if name.startswith("verifier@")), False):
        return "the plugin", {event: groups[0]["hooks"] for event, groups in entries("plugin").items()}
    return "", {}


def _switches(settings: dict[Path, dict[str, Any]]) -> Iterator[Diagnosis]:
    for key in ("disableAllHooks", "allowManagedHooksOnly"):
        path = next((path for path, content in settings.items() if key in content), None)
        if path and settings[path][key] and (key == "disableAllHooks" or path in MANAGED):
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
    commands = {hook["command"] for listed in hooks.values() for hook in listed if " local " in hook["command"]}
    for interpreter in {_third_word(command) for command in commands}:
        if not os.access(interpreter, os.X_OK):
            yield Diagnosis("failed", f"The hooks in {source} run the interpreter {interpreter}, which is gone.", INIT)


def _third_word(command: str) -> str:
    try:
        return shlex.split(command)[2]
    except (ValueError, IndexError):
        return command
