"""Checks get the variables that the host sets up for an agent's shell, such as an activated environment.

The set-up runs when the agent starts, so that nothing which the agent then edits can change them.
"""

from __future__ import annotations

import os

from verifier.errors import CannotJudge
from verifier.store.files import read_json, write_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.lifecycle.hook import Hook
    from verifier.store.runs import AgentRun

SETUP_SECONDS = 15
_SHELLS_OWN = ("_", "SHLVL", "PWD", "OLDPWD")
_PRINT_ENVIRONMENT = 'eval "$1" </dev/null >/dev/null 2>&1; exec /usr/bin/env -0'


def pin(hook: Hook, run: AgentRun) -> None:
    """Store what the shell's set-up changes in the environment. Call this while the run is being written."""
    try:
        if changes := _changes(hook):
            write_json(run.environment_file, dict(changes))
    except CannotJudge as error:
        run.fault = str(error)


def for_checks(hook: Hook, run: AgentRun) -> dict[str, str]:
    # A team check has no start at which to pin them.
    changes = _changes(hook) if run.is_team_check else read_json(run.environment_file)
    environment = {**hook.environment, **(changes or {})}
    return {name: value for name, value in environment.items() if value is not None}


def _changes(hook: Hook) -> dict[str, str | None]:
    """Return the variables that the shell's set-up changes, with None for each that it removes."""
    script = hook.host.shell_setup(hook.event.session_id, hook.environment)
    if not script:
        return {}
    before, after = hook.environment, _run(hook, script)
    names = (name for name in {*before, *after} if name not in _SHELLS_OWN)
    return {name: after.get(name) for name in names if before.get(name) != after.get(name)}


def _run(hook: Hook, script: str) -> dict[str, str]:
    import subprocess

    shell = hook.environment.get("SHELL", "")
    if os.path.basename(shell) not in ("bash", "zsh"):
        shell = "bash"
    what = f"the commands that set up the shell of {hook.host.title}"
    try:
        printed = subprocess.run(
            [shell, "-c", _PRINT_ENVIRONMENT, shell, script],
            cwd=hook.event.cwd or hook.project.root,
            env=hook.environment,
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
