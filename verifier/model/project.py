"""A user's project: its settings, and where our files lie in it."""

from __future__ import annotations

from verifier.model.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from verifier.model.aliases import Json

STATE = ".verifier"
SETTINGS = "verifier.toml"
BROKER_VARIABLE = "VERIFIER_BROKER"


class Settings(Record):
    """`verifier.toml`, once it has been checked."""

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
    """Read by `execution.remote.settings`, with the variables that override it."""


class Project:
    def __init__(self, root: str, settings: Settings | None = None, problem: str | None = None) -> None:
        self.root = root
        self.settings = settings or Settings()
        self.problem = problem
        """What is wrong with verifier.toml. The settings are then the last good ones."""
        self.contracts = f"{root}/{self.settings.contracts}"
        self.verified = f"{root}/{self.settings.verified}"
        self.rejected = f"{root}/{self.settings.rejected}"
        self.state = f"{root}/{STATE}"
        self.runs = f"{self.state}/runs"
        self.queue = f"{self.state}/queue"
        self.snapshots = f"{self.state}/snapshots"
        self.sessions = f"{self.state}/sessions"
        self.turns = f"{self.state}/prompts"
        """A file for each session whose main agent is judged, with its latest turn. gate.sh reads it."""
        self.active = f"{self.state}/active"
        """An empty file for each run that has not ended."""
        self.unwatched = f"{self.state}/free"
        """An empty file for each agent whose tool calls need no Python. gate.sh reads it."""
        self.undelivered = f"{self.state}/undelivered"
        """An empty file for each agent whose parent must be given its verdict at some later event. gate.sh reads it."""
        self.untraced = f"{self.state}/untraced"
        """An empty file for each run whose spans have yet to be exported."""
        self.workspace_locks = f"{self.state}/turns"
        """A lock file for each workspace that a program has run in."""

    @property
    def generated(self) -> list[str]:
        return [STATE, self.settings.verified, self.settings.rejected]

    def has_broker(self, environment: Mapping[str, str]) -> bool:
        """Whether programs go to a pool. An empty variable overrides the file too."""
        return bool(environment.get(BROKER_VARIABLE, self.settings.remote.get("broker")))
