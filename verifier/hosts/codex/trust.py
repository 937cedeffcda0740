"""Checks whether the user has approved our hooks. It only reads: approval is theirs to give."""

import json
import os
import shutil
import subprocess
import threading
import tomllib
from pathlib import Path
from subprocess import DEVNULL, PIPE

from verifier import __version__
from verifier.errors import CannotJudge
from verifier.hosts.codex.agents import user_config_folder
from verifier.hosts.codex.events import KINDS
from verifier.hosts.codex.registration import FILE, HOW_TO_TRUST
from verifier.hosts.commands import is_ours
from verifier.hosts.rows import table
from verifier.model.aliases import Json
from verifier.model.diagnosis import Diagnosis
from verifier.store.files import decode, read_bytes

ANSWER_SECONDS = 30
_SKIPS = "Codex skips an unapproved hook silently, and then nothing is verified."


def diagnose_trust(root: Path, start: Path) -> Diagnosis:
    try:
        ours = [hook for hook in listed_hooks(start) if is_ours(hook)]
    except CannotJudge as error:
        return _from_settings(root, str(error))
    if not ours:
        message = f"Codex does not load {FILE}: this folder is not trusted, or hooks are switched off."
        return Diagnosis("failed", message, HOW_TO_TRUST)
    skipped = [
        hook for hook in ours if hook.get("trustStatus") not in ("trusted", "managed") or not hook.get("enabled")
    ]
    if skipped:
        events = ", ".join(str(hook.get("eventName")) for hook in skipped)
        return Diagnosis("failed", f"These hooks are not trusted, or are disabled: {events}. {_SKIPS}", HOW_TO_TRUST)
    return Diagnosis("passed", f"Codex trusts all {len(ours)} hooks.")


def listed_hooks(start: Path) -> list[Json]:
    binary = os.environ.get("CODEX_BIN") or shutil.which("codex")
    if not binary:
        raise CannotJudge("codex is not on PATH")
    requests = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "verifier", "version": __version__}}},
        {"method": "initialized"},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [str(start)]}},
    ]
    try:
        server = subprocess.Popen(
            [binary, "app-server"], cwd=start, env=os.environ, stdin=PIPE, stdout=PIPE, stderr=DEVNULL
        )
    except OSError as error:
        raise CannotJudge(f"{binary} cannot start: {error.strerror}") from None
    assert server.stdin and server.stdout
    timer = threading.Timer(ANSWER_SECONDS, server.terminate)
    timer.start()
    try:
        with server:
            server.stdin.write("".join(json.dumps(request) + "\n" for request in requests).encode())
            server.stdin.flush()
            answer = next(message for message in map(decode, server.stdout) if message.get("id") == 2)
            hooks: list[Json] = answer["result"]["data"][0]["hooks"]
            return hooks
    except (OSError, ValueError, LookupError, StopIteration):
        raise CannotJudge("`codex app-server` did not list the hooks") from None
    finally:
        timer.cancel()


def _from_settings(root: Path, why: str) -> Diagnosis:
    """Judge the trust from config.toml. Only Codex can tell whether an approval is of the entry as it is now."""
    file = f"{user_config_folder(os.environ)}/config.toml"
    try:
        settings = tomllib.loads((read_bytes(file) or b"").decode("utf-8-sig"))
    except ValueError as error:
        return Diagnosis("failed", f"{file} cannot be read: {error}", "Mend the file.")
    states = table(table(settings.get("hooks")).get("state")).items()
    approved = {
        key.split(":")[-3]
        for key, state in states
        if key.startswith(f"{root / FILE}:") and table(state).get("trusted_hash")
    }
    if len(approved) < len(KINDS):
        return Diagnosis("failed", f"The hooks in {FILE} are not all trusted in {file}. {_SKIPS}", HOW_TO_TRUST)
    message = f"{file} has approvals for the hooks, but whether they still hold is not known: {why}."
    return Diagnosis("warned", message, "Run this again where `codex` works, or look in its /hooks.")
