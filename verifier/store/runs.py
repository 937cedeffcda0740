"""Keeps run records on disk."""

from __future__ import annotations

import os
import time

from verifier.errors import CannotJudge, ConfigError
from verifier.model.contract import CompiledContract
from verifier.model.run import RunRecord
from verifier.store.files import Lock, append, names_in, read_bytes, read_json, remove, write_json
from verifier.store.folders import ids_in
from verifier.store.migrations import upgrade_contract

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from verifier.model.aliases import Json
    from verifier.model.project import Project

# The keys of format 1, where they differ from the fields' names.
_KEYS = {
    "contract_name": "contract",
    "spawn_call_id": "tool_use_id",
    "is_teammate": "teammate",
    "is_team_check": "gate",
    "is_for_lead": "for_the_lead",
    "rule_digests": "rules",
    "message_checksum": "said",
    "has_stale_notification": "late_notice",
    "background_agents": "helpers",
}
_FIELDS = {key: field for field, key in _KEYS.items()}


class AgentRun(RunRecord):
    """This is a record with its folder. Change its fields inside `with run.editing()`."""

    # Slots keep these out of `vars`, which is what is stored.
    __slots__ = ("contract", "folder", "id", "project")

    def __init__(self, project: Project, record: RunRecord, contract: CompiledContract | None) -> None:
        vars(self).update(vars(record))
        self.project = project
        self.id = record.agent_id
        self.folder = f"{project.runs}/{record.agent_id}"
        self.contract = contract
        """The contract was pinned when the agent first started."""

    @classmethod
    def load(cls, project: Project, agent_id: str) -> AgentRun | None:
        folder = f"{project.runs}/{agent_id}"
        record = _read_record(folder)
        if record is None:
            return None
        record.agent_id = agent_id
        if not record.contract_name:
            return cls(project, record, None)
        contract = read_json(f"{folder}/contract.json")
        if contract is None:
            raise CannotJudge(f"{folder}/contract.json is gone")
        return cls(project, record, CompiledContract.from_json(upgrade_contract(contract)))

    @property
    def verifies(self) -> bool:
        return self.contract is not None and self.contract.verifies

    @property
    def enforced(self) -> bool:
        return self.contract is not None and self.contract.enforced

    @property
    def asks_models(self) -> bool:
        return self.contract is not None and self.contract.asks_models and not self.is_team_check

    @property
    def replaces_prose(self) -> bool:
        return self.verifies and self.enforced

    @property
    def transcript_id(self) -> str | None:
        """Return the id that marks this run's part of a transcript, or None for the main thread."""
        return None if self.is_turn else self.id

    @property
    def environment_file(self) -> str:
        """Return the file with the variables of the agent's shell. They may be secret, so it goes when the run ends."""
        return f"{self.folder}/environment.json"

    @property
    def replies_folder(self) -> str:
        return f"{self.project.runs}/{self.replies_of or self.id}/replies"

    @property
    def examiner_marker(self) -> str:
        """Return the file that names the job which has started the examiner on the task as it now stands."""
        return f"{self.replies_folder}/started-{len(self.prompts)}"

    def lock(self) -> Lock:
        return Lock(f"{self.folder}/lock")

    def editing(self) -> _Edit:
        """Lock the record and read it afresh. What has changed by the end of the block is saved."""
        return _Edit(self)

    def refresh(self) -> None:
        record = _read_record(self.folder)
        if record is None:
            raise CannotJudge(f"the record of this run, in {self.folder}, was deleted")
        self.__dict__ = vars(record)

    def save(self) -> None:
        """Store the record, and update its markers. Call this under the lock, after `refresh`."""
        active = f"{self.project.active}/{self.id}"
        if self.state != "finished":
            append(active, b"")
        stored: Json = {"version": self.version, "contract": None}
        stored |= {_KEYS.get(field, field): value for field, value in self.to_json().items()}
        write_json(f"{self.folder}/run.json", stored)
        if self.is_polled:
            self._mark_undelivered()
        if self.state == "finished":
            remove(active)
            remove(self.environment_file)
            self.watch_calls()

    def _mark_undelivered(self) -> None:
        marker = f"{self.project.undelivered}/{self.session_id}.{self.id}"
        if self.state == "finished" and (self.delivered or not self.replaces_prose):
            remove(marker)
        else:
            os.makedirs(self.project.undelivered, 0o700, exist_ok=True)
            append(marker, b"")

    def create(self) -> None:
        """Store a new run with its contract, and list it in its session. Call this under the lock."""
        if self.contract:
            write_json(f"{self.folder}/contract.json", self.contract.to_json())
        append(f"{self.project.sessions}/{self.session_id}", f"{self.id}\n".encode())
        self.save()

    def finish(self) -> None:
        self.state = "finished"
        self.finished_at = time.time()

    def watch_calls(self) -> None:
        remove(f"{self.project.unwatched}/{self.id}")

    def unwatch_calls(self) -> None:
        """Let gate.sh pass this agent's tool calls without starting Python."""
        append(f"{self.project.unwatched}/{self.id}", b"")

    def last_active(self) -> float:
        paths = (f"{self.folder}/run.json", f"{self.folder}/evidence.jsonl", self.transcript)
        return max((os.path.getmtime(path) for path in paths if os.path.exists(path)), default=time.time())


class _Edit:
    def __init__(self, run: AgentRun) -> None:
        self._run, self._lock = run, run.lock()

    def __enter__(self) -> None:
        self._lock.acquire()
        try:
            self._run.refresh()
        except BaseException:
            self._lock.release()
            raise
        self._before = self._run.to_json()

    def __exit__(self, failure: object, *_: object) -> None:
        try:
            if failure is None and self._run.to_json() != self._before:
                self._run.save()
        finally:
            self._lock.release()


def _read_record(folder: str) -> RunRecord | None:
    stored = read_json(f"{folder}/run.json")
    if stored is None:
        return None
    if "contract" not in stored:
        raise CannotJudge(f"{folder}/run.json is damaged: it is not the record of a run")
    return RunRecord.from_json({_FIELDS.get(key, key): value for key, value in stored.items()})


def load_all(project: Project, agent_ids: Iterable[str]) -> list[AgentRun]:
    """Return the runs that can be read. One damaged record must not hide the others."""
    runs = []
    for agent_id in agent_ids:
        try:
            if run := AgentRun.load(project, agent_id):
                runs.append(run)
        except CannotJudge:
            continue
    return runs


def active_runs(project: Project) -> list[AgentRun]:
    return [run for run in load_all(project, names_in(project.active)) if run.state != "finished"]


def session_runs(project: Project, session_id: str) -> list[AgentRun]:
    listed = read_bytes(f"{project.sessions}/{session_id}") or b""
    return load_all(project, dict.fromkeys(listed.decode().split()))


def resolve_id(project: Project, prefix: str) -> str:
    """Return the one agent whose id is `prefix` or starts with it."""
    judged = ids_in(project.verified) + ids_in(project.rejected)
    matches = sorted({name for name in (*names_in(project.runs), *judged) if name.startswith(prefix)})
    if prefix in matches:
        return prefix
    if len(matches) > 1:
        raise ConfigError(f"{prefix!r} could be any of {len(matches)} agents, such as {', '.join(matches[:3])}")
    if not matches or not prefix:
        raise ConfigError(f"no agent in {project.root} has an id that starts with {prefix!r}; `verifier ls` lists them")
    return matches[0]
