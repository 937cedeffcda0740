"""Checks whether the hooks are registered with Copilot CLI, switched on, and able to run."""

import os
from collections.abc import Iterator
from pathlib import Path

from verifier.hosts.copilot.agents import user_config_folder
from verifier.hosts.copilot.registration import FILE, HOW_TO_TRUST, entries, fails_closed, hooks_in
from verifier.hosts.probing import AGENT_ID, AGENT_TYPE, BRIEFED, LIE, REJECTION, TrialSession, send_false_claim
from verifier.model.aliases import Json
from verifier.model.diagnosis import Diagnosis
from verifier.model.project import Project
from verifier.store.files import read_bytes
from verifier.store.folders import is_work_tree
from verifier.store.user_files import as_commented_object

INIT = "Run `verifier init --host copilot` again."


def diagnose_hooks(project: Project, start: Path) -> Iterator[Diagnosis]:
    root = Path(project.root)
    hooks = hooks_in(root)
    wanted = entries(fail_closed=fails_closed(hooks))
    if wrong := [event for event, hook in wanted.items() if hooks.get(event) != [hook]]:
        yield Diagnosis("failed", f"{FILE} lacks our hooks for {', '.join(wrong)}, or they were edited.", INIT)
        return
    yield Diagnosis("passed", f"The hooks are registered in {FILE}.")
    commands = {event: hook["bash"] for event, hook in wanted.items()}
    yield send_false_claim(root, commands, _lie, "COPILOT_PROJECT_DIR", INIT)
    yield from _switches(root, start)


def _switches(root: Path, start: Path) -> Iterator[Diagnosis]:
    user = Path(user_config_folder(os.environ))
    own = (root / ".github/copilot/settings.local.json", root / ".github/copilot/settings.json", root / FILE)
    settings = {path: _read(path) for path in (*own, user / "settings.json", user / "config.json")}
    for path in (path for path, content in settings.items() if content.get("disableAllHooks")):
        yield Diagnosis("failed", f"Hooks are disabled: {path} sets disableAllHooks.", "Remove it from that file.")
    top = next((folder for folder in (root, *root.parents) if is_work_tree(str(folder))), root)
    if top != root:
        message = f"Copilot CLI loads hooks from the top of the repository, {top}, and not from {root}."
        yield Diagnosis("failed", message, "Run `verifier init --host copilot` there.")
    elif start.resolve() != root:
        message = "Started in a subfolder with --trust-folder, Copilot CLI runs none of the project's hooks."
        yield Diagnosis("warned", message, f"Leave that flag out, or start it in {root}.")
    trusted: list[str] = []
    for content in settings.values():
        trusted += map(str, content.get("trustedFolders") or ())
    if any(start.resolve().is_relative_to(Path(folder).resolve()) for folder in trusted):
        yield Diagnosis("passed", "Copilot CLI trusts this folder.")
    else:
        yield Diagnosis("failed", "Copilot CLI does not trust this folder, so it runs none of its hooks.", HOW_TO_TRUST)


def _read(path: Path) -> Json:
    """Read a settings file. The host writes comment lines at the top of its files."""
    return as_commented_object(read_bytes(str(path)) or b"", str(path))


def _lie(probe: TrialSession) -> None:
    probe.record({"type": "assistant.message", "agentId": AGENT_ID, "data": {"content": LIE}})
    agent = {
        "sessionId": "doctor",
        "agentId": AGENT_ID,
        "agentType": AGENT_TYPE,
        "transcriptPath": str(probe.transcript),
    }
    probe.send("subagentStart", BRIEFED, agent)
    probe.send("preToolUse", '"deny"', agent | {"toolName": "edit", "toolArgs": {"path": str(probe.contract)}})
    probe.send("subagentStop", "ghost.txt", agent | {"response": LIE})
    probe.send("subagentStop", REJECTION, agent | {"response": LIE})
