"""Reproduces Codex's sandbox. A rollout records each turn's permission profile, and `codex sandbox` applies one."""

import json
import os
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from verifier.hosts.processes import program_of
from verifier.hosts.rows import string, table
from verifier.hosts.tails import last_row_anywhere
from verifier.model.aliases import Json
from verifier.model.permissions import Sandbox, SandboxedRun
from verifier.model.run import RunRecord

_NO_PROFILE = "Its rules are read from the session's rollout, which has none. Leave out --ephemeral, or update Codex"
_NO_TOOL = "That takes `codex sandbox`, and `codex` was not found. Put it on PATH"


def sandbox_of(
    run: RunRecord, environment: Mapping[str, str], *, is_turned_off: bool, has_proxy: bool
) -> Sandbox | None:
    """Return the sandbox that the run is in, if any.

    `is_turned_off` is what the configuration says, which counts only if there is no rollout.
    """
    turn = table(last_row_anywhere(run.transcript or run.main_transcript, b'"type":"turn_context"').get("payload"))
    profile = table(turn.get("permission_profile"))
    if not profile and is_turned_off:
        return None
    if not run.agent_id:
        profile = _default_profile()
    if not profile:
        return Sandbox(host="codex", problem=_NO_PROFILE)
    if profile.get("type") in ("disabled", "external"):
        return None
    tool = _binary(run.host_pid, environment)
    if tool is None:
        if not run.agent_id:
            # Outside a session that says nothing, since a session brings its own binary.
            return None
        return Sandbox(host="codex", problem=_NO_TOOL)
    if has_proxy or turn.get("network"):
        # The proxy that limits the domains belongs to the session, and without it the whole network would be open.
        profile = profile | {"network": "restricted"}
    cwd = string(turn.get("cwd")) or run.workspace
    rules = {"profile": profile, "cwd": cwd}
    return Sandbox(host="codex", tool=tool, rules=rules, writable=_writable(profile, cwd), hides_files=_hides(profile))


def sandbox_command(sandbox: Sandbox, run: SandboxedRun) -> list[str]:
    profile, cwd = sandbox.rules["profile"], sandbox.rules["cwd"]
    files = table(profile.get("file_system"))
    if files.get("type") == "restricted":
        entries = files.get("entries", [])
        added = [_entry(folder, "write") for folder in run.writable]
        for entry in entries:
            added += _counterparts(entry, cwd, run)
        if _hides(profile):
            added += [_entry(folder, "deny") for folder in run.hidden]
        profile = profile | {"file_system": files | {"entries": [*entries, *added]}}
    state = {"permissionProfile": profile, "sandboxCwd": Path(cwd).as_uri()}
    return [sandbox.tool, "sandbox", "--sandbox-state-json", json.dumps(state), "--"]


def _hides(profile: Json) -> bool:
    return any(entry.get("access") == "deny" for entry in table(profile.get("file_system")).get("entries", []))


def _entry(folder: str, access: str) -> Json:
    return {"path": {"type": "path", "path": folder}, "access": access}


def _writable(profile: Json, cwd: str) -> list[str]:
    files = table(profile.get("file_system"))
    if files.get("type") != "restricted":
        return ["/"]
    special = {"root": "/", "slash_tmp": "/tmp", "project_roots": cwd}
    folders = []
    for entry in files.get("entries", []):
        target = table(entry.get("path"))
        folder = target.get("path") or special.get(string(table(target.get("value")).get("kind")))
        if folder and entry.get("access") == "write":
            folders.append(folder)
    return folders


def _counterparts(entry: Json, cwd: str, run: SandboxedRun) -> Iterator[Json]:
    target = table(entry.get("path"))
    if subpath := string(table(target.get("value")).get("subpath")):
        target = {"type": "path", "path": subpath}
    for key in ("path", "pattern"):
        if key in target:
            for twin in run.counterparts(os.path.join(cwd, target[key])):
                yield entry | {"path": target | {key: twin}}


def _default_profile() -> Json:
    """Return a profile to try the tool with, where no session has one."""
    everything = {"path": {"type": "special", "value": {"kind": "root"}}, "access": "read"}
    return {"type": "managed", "file_system": {"type": "restricted", "entries": [everything]}, "network": "restricted"}


def _binary(host_pid: int | None, environment: Mapping[str, str]) -> str | None:
    """Return Codex's binary. The session's comes first: an editor or an app has its own, which is not on PATH."""
    running = program_of(host_pid)
    if os.path.basename(running).startswith("codex") and os.path.isabs(running) and os.access(running, os.X_OK):
        return running
    return shutil.which(environment.get("CODEX_BIN") or "codex", path=environment.get("PATH"))
