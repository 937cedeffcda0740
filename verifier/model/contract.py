"""Describes a contract as hooks read it: checked once, and kept as plain JSON."""

from __future__ import annotations

from verifier.model.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from verifier.model.aliases import Json, Mode
    from verifier.model.policy import CompiledPolicy, CompiledTeam, CompiledTripwire


MAIN = "main"
"""This is the agent type by which a contract names the main thread."""
BRANCH = "branch"
"""This is the agent type in the verdict on a branch."""
STARTER = "starter"
"""This is the one value of `extends`."""


class CompiledContract(Record):
    """This is one compiled contract. The defaults are those of a contract that cannot be used."""

    name: str
    file: str
    """The path is relative to the project."""
    digest: str
    agents: list[str]
    version: int = 1
    mode: Mode = "enforce"
    verifies: bool = True
    """This is False if the contract holds only rules, so that its agents get no verdict."""
    judges_turns: bool = False
    """If this is set, each turn of the main agent gets a verdict."""
    max_attempts: int = 1
    budget: float = 0
    """The checks may take at most this many seconds."""
    schema: str = ""
    """This is the report's schema, as JSON text."""
    checked: Sequence[str] = ()
    """The agent's briefing shows these lines, one for each check."""
    runs_suite: bool = False
    asks_models: bool = False
    """A check gives the task's words to a model, so prompts are stored."""
    examines: bool = False
    """One of those checks is an examiner, which is started while the agent works."""
    task_required: bool = False
    show_answer: bool = False
    policy: CompiledPolicy | None = None
    policy_digest: str | None = None
    tripwires: Sequence[CompiledTripwire] = ()
    team: CompiledTeam = {}
    source: Json = {}
    resolved_from: Json | None = None
    """This is the file's own content, once `source` is the starter as it resolved for one snapshot."""
    binds_writers: bool = False
    """It extends the starter and names no agents, so `agents` holds those that can write."""
    code: Mapping[str, str] = {}
    """This holds the source of the `python` checks, by path relative to the project."""
    code_stamps: Sequence[str] = ()
    """These are the bytes of the files in `code`, by which the cache knows that they have changed."""
    problem: str | None = None
    """This says why the contract cannot be used. Its agents are then rejected."""
    policy_lost: bool = False
    """The contract cannot be used, and seems to hold a policy, so its agents' calls are refused."""
    team_lost: bool = False
    has_vanished: bool = False
    """The contract's folder is gone, and this is the contract as it was last seen."""

    @property
    def is_resolved(self) -> bool:
        return not self.source.get("extends")

    @property
    def extension(self) -> Json | None:
        """Return the file's own content, if it extends the starter."""
        return self.resolved_from if self.is_resolved else self.source

    def resolved_as(self, fields: Json) -> CompiledContract:
        """Return a copy with the fields that depend on a snapshot."""
        resolved = CompiledContract.from_json(self.to_json() | fields)
        resolved.resolved_from = self.extension
        return resolved

    @property
    def enforced(self) -> bool:
        return self.mode == "enforce"

    @property
    def replaces_prose(self) -> bool:
        return self.verifies and self.enforced
