"""Redacts stored verdicts and events before people see them.

An earlier release sealed verdicts with their secrets, and a tool hook has no time to look for `.env` files.
"""

from __future__ import annotations

import os
import time
from functools import lru_cache

from verifier.store.evidence import Follower

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.model.aliases import Json
    from verifier.model.project import Project
    from verifier.model.verdict import StoredVerdict
    from verifier.redaction.redactor import Redactor

REREAD_SECONDS = 15
_TEXTS_OF_EVENTS = ("summary", "reason")


def shown(project: Project, verdict: StoredVerdict) -> StoredVerdict:
    if verdict.get("redacted"):
        return verdict
    return _redactor(project).verdict(verdict)


class RedactingFollower(Follower):
    def read(self, agent_ids: list[str] | None = None) -> list[Json]:
        events = super().read(agent_ids)
        for event in events:
            for key in _TEXTS_OF_EVENTS:
                if isinstance(event.get(key), str):
                    event[key] = _redactor(self._project).text(event[key])
        return events


def _redactor(project: Project) -> Redactor:
    return _redactor_in_period(project.root, time.monotonic() // REREAD_SECONDS)


@lru_cache(maxsize=1)
def _redactor_in_period(root: str, period: float) -> Redactor:
    from verifier.redaction.redactor import Redactor

    return Redactor(os.environ, root)
