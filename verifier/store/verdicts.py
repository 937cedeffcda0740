"""Keeps verdict files, and the seal that tells ours from a forgery."""

from __future__ import annotations

import json
import os
import time

from verifier.errors import CannotJudge
from verifier.store import evidence
from verifier.store.files import Lock, encode, names_in, read_bytes, read_json, remove, write_bytes
from verifier.store.folders import make_generated
from verifier.store.migrations import upgrade_verdict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import TypeGuard

    from verifier.model.aliases import Json
    from verifier.model.project import Project
    from verifier.model.verdict import Reason, StoredVerdict
    from verifier.redaction.redactor import Redactor
    from verifier.store.runs import AgentRun

KEY_BYTES = 32


class Sealer:
    def __init__(self, user_folder: str) -> None:
        self._folder = user_folder
        self._key = read_bytes(f"{user_folder}/key")

    def seal(self, verdict: StoredVerdict) -> StoredVerdict:
        if self._key is None:
            self._key = self._make_key()
        if len(self._key) != KEY_BYTES:
            raise CannotJudge(f"the sealing key {self._folder}/key is damaged; delete it to get a new one")
        return verdict | {"seal": _mac(self._key, verdict)}

    def is_authentic(self, verdict: Json) -> TypeGuard[StoredVerdict]:
        from hmac import compare_digest

        self._key = self._key or read_bytes(f"{self._folder}/key")
        if not self._key:
            return False
        return compare_digest(encode(verdict.get("seal")), encode(_mac(self._key, verdict)))

    def _make_key(self) -> bytes:
        os.makedirs(self._folder, 0o700, exist_ok=True)
        with Lock(f"{self._folder}/key.lock"):
            key = read_bytes(f"{self._folder}/key")
            if key is None:
                key = os.urandom(KEY_BYTES)
                write_bytes(f"{self._folder}/key", key, durable=True)
        return key


def _mac(key: bytes, verdict: Mapping[str, object]) -> str:
    from hmac import digest

    return "hmac-sha256:" + digest(key, encode({**verdict, "seal": None}, sort_keys=True), "sha256").hex()


def path_of(project: Project, agent_id: str, status: str) -> str:
    folder = project.verified if status == "verified" else project.rejected
    return f"{folder}/{agent_id}.json"


def assign(verdict: StoredVerdict, run: AgentRun) -> StoredVerdict:
    """Fill in whose verdict it is."""
    verdict["agent_id"] = run.id
    verdict["agent_type"] = run.agent_type
    verdict["host"] = run.host
    verdict["session_id"] = run.session_id
    verdict["parent_agent_id"] = run.parent_agent_id
    verdict["attempt"] = run.attempt or 1
    verdict["job"] = run.job or None
    verdict["started_at"] = run.started_at or None
    verdict["judged_at"] = time.time()
    verdict["evidence"]["permission_mode"] = run.permission_mode
    return verdict


def unjudged(run: AgentRun, reason: Reason, message: str) -> StoredVerdict:
    """Return a rejection for a run that never reached the checks."""
    from verifier.model.verdict import new_verdict

    verdict = new_verdict(run.contract, reason, message)
    verdict["evidence"]["transcript"] = run.transcript or None
    verdict["evidence"]["workspace"] = run.workspace or None
    return assign(verdict, run)


def publish(run: AgentRun, verdict: StoredVerdict) -> None:
    """Seal the verdict, make it the agent's current one, and move the run on. Call this under the run's lock."""
    sealed = _redact_and_seal(run, verdict)
    data = json.dumps(sealed, indent=2, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"
    path = path_of(run.project, run.id, verdict["status"])
    os.makedirs(f"{run.folder}/attempts", exist_ok=True)
    write_bytes(f"{run.folder}/attempts/{run.job}.json", data)
    make_generated(os.path.dirname(path), run.project.root)
    other_status = "rejected" if verdict["status"] == "verified" else "verified"
    remove(path_of(run.project, run.id, other_status))
    write_bytes(path, data, durable=True)
    outcome = {"status": verdict["status"], "reason": verdict["reason"]}
    evidence.note(run, "verdict", **outcome, attempt=verdict["attempt"], final=verdict["final"])
    run.check = None
    if verdict["final"]:
        run.finish()
    else:
        run.state = "running"
    run.save()


def keep_try(run: AgentRun, verdict: StoredVerdict) -> None:
    """Seal and store the verdict of a try, which is no attempt, and let the run go on. Call this under its lock."""
    write_bytes(f"{run.folder}/try.json", encode(_redact_and_seal(run, verdict)))
    run.state, run.check = "running", None
    run.save()


def redactor_of(run: AgentRun) -> Redactor:
    """Return a redactor that also knows the agent's variables and last message, while the run has a job."""
    from verifier.redaction.redactor import Redactor

    try:
        job = read_json(f"{run.project.queue}/{run.job}.json") or {}
    except CannotJudge:  # The verdict is then about that damage.
        job = {}
    environment = {**os.environ, **job.get("environment", {})}
    return Redactor(environment, run.project.root, run.workspace).knowing(job.get("message"))


def _redact_and_seal(run: AgentRun, verdict: StoredVerdict) -> StoredVerdict:
    """Redact and seal a verdict. Every one that is stored passes here, after the checks have seen the true report."""
    redactor = redactor_of(run)
    last_words = verdict["evidence"]["message"]
    if last_words and (words := read_bytes(last_words)):
        write_bytes(last_words, redactor.text(words.decode(errors="replace")).encode())
    return Sealer(run.user_folder).seal(redactor.verdict(verdict))


def withdraw(project: Project, agent_id: str) -> None:
    for status in ("verified", "rejected"):
        remove(path_of(project, agent_id, status))


def of_job(run: AgentRun, job: str) -> StoredVerdict:
    path = f"{run.folder}/attempts/{job}.json"
    if run.is_trying:
        path = f"{run.folder}/try.json"
    verdict = read_json(path)
    if verdict is None or verdict.get("job") != job or not Sealer(run.user_folder).is_authentic(verdict):
        raise CannotJudge(f"{path} is missing, or was not sealed by verifier")
    return _upgraded(run.project, verdict, Sealer(run.user_folder))


def attempts(project: Project, agent_id: str, sealer: Sealer) -> list[StoredVerdict]:
    """Return the agent's authentic verdicts, oldest first."""
    folder = f"{project.runs}/{agent_id}/attempts"
    found = (read_json(f"{folder}/{name}") for name in names_in(folder))
    return [_upgraded(project, verdict, sealer) for verdict in found if verdict and sealer.is_authentic(verdict)]


def attempts_of(run: AgentRun) -> list[StoredVerdict]:
    return attempts(run.project, run.id, Sealer(run.user_folder))


def current(project: Project, agent_id: str, sealer: Sealer) -> StoredVerdict | None:
    """Return the agent's verdict, if it has one. Raise CannotJudge for a file that is unsealed, altered or moved."""
    for status in ("rejected", "verified"):
        path = path_of(project, agent_id, status)
        if (verdict := read_json(path)) is None:
            continue
        if not sealer.is_authentic(verdict) or (verdict["agent_id"], verdict["status"]) != (agent_id, status):
            raise CannotJudge(f"{path} is not authentic: it was altered, moved, or not sealed with this user's key")
        return _upgraded(project, verdict, sealer)
    return None


def _upgraded(project: Project, authentic: StoredVerdict, sealer: Sealer) -> StoredVerdict:
    if upgrade_verdict(project, authentic):
        return sealer.seal(authentic)
    return authentic
