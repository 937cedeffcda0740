"""Reads the files in which hooks leave shell commands for the Bash tool, through CLAUDE_ENV_FILE."""

import os
from collections.abc import Mapping

from verifier.hosts.claude_code.agents import user_config_folder
from verifier.store.files import names_in, read_bytes

_EVENTS = ("setup", "sessionstart", "cwdchanged", "filechanged")


def shell_setup(session_id: str, environment: Mapping[str, str]) -> str:
    folder = f"{user_config_folder(environment)}/session-env/{session_id}"
    # Hooks run in parallel, so each has a numbered file of its own.
    ordered = []
    for name in names_in(folder):
        event, _, number = name.removesuffix(".sh").partition("-hook-")
        if event in _EVENTS and number.isdecimal():
            ordered.append((_EVENTS.index(event), int(number), f"{folder}/{name}"))
    paths = [path for *_, path in sorted(ordered)]
    if users_own := environment.get("CLAUDE_ENV_FILE"):
        paths.insert(0, users_own)
    return "\n".join(os.fsdecode(read_bytes(path) or b"") for path in paths).strip()
