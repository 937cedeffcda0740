"""Notices that a job's verdict is no longer wanted, so that its programs can be ended."""

import os
import threading
import time
from contextlib import suppress

from verifier import hosts
from verifier.errors import CannotJudge
from verifier.store import waiters
from verifier.store.runs import AgentRun

LOOK_SECONDS = 0.2
GRACE_SECONDS = 2
"""After a hook is killed, another has this long to wait for the same job, as the delivery of a result does."""


class Interruption:
    """This is a signal for `cancelled_by`. It looks only when a program asks, and stays set."""

    def __init__(self, run: AgentRun, job_id: str) -> None:
        self.cause: str | None = None
        self._run, self._job_id = AgentRun(run.project, run, run.contract), job_id
        self._lock = threading.Lock()
        self._next_look = 0.0
        self._last_wanted = time.monotonic()

    def is_set(self) -> bool:
        with self._lock, suppress(CannotJudge, OSError):
            if not self.cause and time.monotonic() >= self._next_look:
                self._next_look = time.monotonic() + LOOK_SECONDS
                self.cause = self._find_cause()
        return self.cause is not None

    def _find_cause(self) -> str | None:
        run = self._run
        run.refresh()
        if run.halted:
            return f"The agent was halted: {run.halted}"
        if run.interruption:
            return run.interruption
        # An observed agent is judged with nobody waiting, even after its session.
        if run.enforced and (cause := host_exit(run)):
            return cause
        if not waiters.was_killed(run, self._job_id):
            self._last_wanted = time.monotonic()
        elif time.monotonic() - self._last_wanted > GRACE_SECONDS:
            return waiters.HOOK_KILLED
        return None


def host_exit(run: AgentRun) -> str | None:
    """Return why the run ends if its host's process is gone."""
    if not run.host_pid:
        return None
    try:
        os.kill(run.host_pid, 0)
    except ProcessLookupError:
        return f"{hosts.named(run.host).title} exited before the agent finished."
    except PermissionError:
        return None
    return None
