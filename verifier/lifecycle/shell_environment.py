"""Checks get the variables that the host sets up for an agent's shell, such as an activated environment.

The set-up runs when the agent starts, so that nothing which the agent then edits can change them.
"""

from __future__ import annotations

import os

from verifier import hosts
from verifier.errors import CannotJudge
from verifier.store.files import read_json, write_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from verifier.lifecycle.hook import Hook
    from verifier.store.runs import AgentRun

SETUP_SECONDS = 15
_SHELLS_OWN = ("_", "SHLVL", "PWD", "OLDPWD")
_PRINT_ENVIRONMENT = 'eval "$1" </dev/null >/dev/null 2>&1; exec /usr/bin/env -0'


def pin(hook: Hook, run: AgentRun) -> None:
    """Store what the shell's set-up changes in the environment. Call this while the run is being written."""
    try:
        if changes := _changes(run, hook.environment, _folder(hook)):
            write_json(run.environment_file, dict(changes))
    except CannotJudge as error:
        run.fault = str(error)


def for_checks(hook: Hook, run: AgentRun) -> dict[str, str]:
    if run.is_team_check:  # It has no start at which to pin them.
        return set_up(run, hook.environment, _folder(hook))
    return _changed(hook.environment, read_json(run.environment_file) or {})


def set_up(run: AgentRun, environment: Mapping[str, str], folder: str) -> dict[str, str]:
    """Return the variables as the set-up leaves them now, for a run that has not pinned them."""
    return _changed(environment, _changes(run, environment, folder))


def _folder(hook: Hook) -> str:
    return hook.event.cwd or hook.project.root


def _changed(environment: Mapping[str, str], changes: Mapping[str, str | None]) -> dict[str, str]:
    return {name: value for name, value in {**environment, **changes}.items() if value is not None}


def _changes(run: AgentRun, before: Mapping[str, str], folder: str) -> dict[str, str | None]:
    """Return the variables that the shell's set-up changes, with None for each that it removes."""
    host = hosts.named(run.host)
    script = host.shell_setup(run.session_id, before)
    if not script:
        return {}
    after = _run(script, before, folder, host.title)
    names = (name for name in {*before, *after} if name not in _SHELLS_OWN)
    return {name: after.get(name) for name in names if before.get(name) != after.get(name)}


def _run(script: str, environment: Mapping[str, str], folder: str, host_title: str) -> dict[str, str]:
    import subprocess

    shell = environment.get("SHELL", "")
    if os.path.basename(shell) not in ("bash", "zsh"):
        shell = "bash"
    what = f"the commands that set up the shell of {host_title}"
    try:
        printed = subprocess.run(
            [shell, "-c", _PRINT_ENVIRONMENT, shell, script],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=SETUP_SECONDS,
        ).stdout
    except subprocess.TimeoutExpired:
        raise CannotJudge(f"{what} took more than {SETUP_SECONDS} s") from None
    except (OSError, ValueError) as error:
        raise CannotJudge(f"{what} could not be run: {error}") from None
    if not printed:
        raise CannotJudge(f"{what} ended that shell")
    entries = (entry.partition("=") for entry in os.fsdecode(printed).split("\0") if entry)
    return {name: value for name, _, value in entries}
