"""Tells whether the hook that waited for a job was killed. It locks a file, and removes it when it leaves."""

from __future__ import annotations

import fcntl
import os

from verifier.store.files import remove, try_lock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.store.runs import AgentRun

HOOK_KILLED = "The agent was interrupted while its work was being checked."


class Waiter:
    """This shows that a hook waits for a job, from its making until `leave`."""

    def __init__(self, run: AgentRun, job_id: str) -> None:
        self._path = _path(run, job_id)
        self._lock: int | None = None
        try:
            self._lock = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
            fcntl.flock(self._lock, fcntl.LOCK_SH)
        except OSError:  # On a full disk it still has to wait.
            pass

    def leave(self, *, is_killed: bool) -> None:
        if self._lock is None:
            return
        try:
            if not is_killed:
                remove(self._path)
        finally:
            os.close(self._lock)


def was_killed(run: AgentRun, job_id: str) -> bool:
    """Tell whether a hook was killed while it waited for the job, and no other has taken its place."""
    try:
        lock = try_lock(_path(run, job_id), 0)
    except OSError:
        return False
    if lock is None:
        return False
    os.close(lock)
    return True


def _path(run: AgentRun, job_id: str) -> str:
    return f"{run.folder}/{job_id}.waiting"
