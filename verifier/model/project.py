"""Describes a user's project: its settings, and where our files for it lie."""

from __future__ import annotations

import os

from verifier.model.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from verifier.model.aliases import Json
    from verifier.model.contract import CompiledContract

STATE_NAME = ".verifier"
SETTINGS = "verifier.toml"
BROKER_VARIABLE = "VERIFIER_BROKER"


class Settings(Record):
    """These are the settings of `verifier.toml`, once it has been checked."""

    contracts: str = "contracts"
    verified: str = "verified"
    rejected: str = "rejected"
    foreground: bool = True
    remind: bool = False
    concurrency: int = 4
    reuse_seconds: float = 0
    retention_days: float = 30
    idle_seconds: float = 300
    pause_seconds: float = 3600
    abandon_seconds: float = 21_600
    remote: Json = {}
    """`execution.remote.settings` reads this, with the variables that override it."""


def user_folder(environment: Mapping[str, str]) -> str:
    """Return the per-user folder that holds the sealing key and each project's state."""
    if chosen := environment.get("VERIFIER_HOME"):
        return os.path.abspath(chosen)
    home = environment.get("HOME") or os.path.expanduser("~")
    state = environment.get("XDG_STATE_HOME") or f"{home}/.local/state"
    return os.path.abspath(f"{state}/verifier")


def state_folder(user_folder: str, root: str) -> str:
    """Return where a project's state lies. The path repeats the project's, so that a shell needs no program for it."""
    return f"{user_folder}/projects{root.rstrip('/')}/{STATE_NAME}"


class Project:
    def __init__(
        self,
        root: str,
        settings: Settings | None = None,
        problem: str | None = None,
        environment: Mapping[str, str] = os.environ,
    ) -> None:
        self.root = root
        self.settings = settings or Settings()
        self.problem = problem
        """This says what is wrong with verifier.toml. The settings are then the last good ones."""
        self.contracts = f"{root}/{self.settings.contracts}"
        self.verified = f"{root}/{self.settings.verified}"
        self.rejected = f"{root}/{self.settings.rejected}"
        self.user_folder = user_folder(environment)
        self.state = state_folder(self.user_folder, root)
        """The state lies outside the work tree, where no package takes it in and no `git clean` removes it."""
        self.default_contracts: Sequence[CompiledContract] = ()
        """These contracts bind agents while the project has none of its own."""
        self.compiled_contracts = f"{self.state}/contracts.json"
        self.compiled_settings = f"{self.state}/settings.json"
        """These two are caches, and stand in for files that git has taken away. gate.sh reads the first."""
        self.worker_log = f"{self.state}/worker.log"
        self.runs = f"{self.state}/runs"
        self.queue = f"{self.state}/queue"
        self.snapshots = f"{self.state}/snapshots"
        self.sessions = f"{self.state}/sessions"
        self.turns = f"{self.state}/prompts"
        """This holds a file for each session whose main agent is judged, with its latest turn. gate.sh reads it."""
        self.active = f"{self.state}/active"
        """This holds an empty file for each run that has not ended."""
        self.unwatched = f"{self.state}/free"
        """This holds an empty file for each agent whose tool calls need no Python. gate.sh reads it."""
        self.undelivered = f"{self.state}/undelivered"
        """This holds an empty file for each agent whose parent must be given its verdict later. gate.sh reads it."""
        self.untraced = f"{self.state}/untraced"
        """This holds an empty file for each run whose spans have yet to be exported."""
        self.workspace_locks = f"{self.state}/turns"
        """This holds a lock file for each workspace that a program has run in."""

    @property
    def generated(self) -> list[str]:
        """Return the folders of ours that lie in the project."""
        folders = [self.settings.verified, self.settings.rejected]
        if self.user_folder.startswith(f"{self.root}/"):
            folders.append(self.user_folder.removeprefix(f"{self.root}/"))
        return folders

    def has_broker(self, environment: Mapping[str, str]) -> bool:
        """Tell whether programs go to a pool. An empty variable overrides the file too."""
        return bool(environment.get(BROKER_VARIABLE, self.settings.remote.get("broker")))
