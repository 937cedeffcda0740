"""Lets checks ask a model through a host, and keeps each reply in a folder so that it is paid for once."""

import fcntl
import os
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from hashlib import sha256

from verifier.execution import asking
from verifier.model.aliases import Json
from verifier.model.asking import NoReply, Question, Reply, Usage
from verifier.model.host import HostAdapter
from verifier.store.files import read_json, write_json

MOST_CALLS = 2
"""A question is put again only if the process that put it died, and no more often than this in all."""


@dataclass(frozen=True)
class HostModels:
    host: HostAdapter
    environment: Mapping[str, str]
    host_pid: int | None
    folder: str

    def ask(self, question: Question) -> Reply:
        return asking.ask(self.host, question, self.environment, self.host_pid)

    def once(self, key: str, ask: Callable[[], Reply]) -> Reply:
        os.makedirs(self.folder, mode=0o700, exist_ok=True)
        path = f"{self.folder}/{sha256(key.encode(errors='replace')).hexdigest()[:16]}.json"
        with open(f"{path}.lock", "wb") as lock:
            # The holder's call has a time limit, and the lock dies with its process.
            fcntl.flock(lock, fcntl.LOCK_EX)
            stored = read_json(path) or {"calls": 0}
            if "calls" in stored:
                if stored["calls"] >= MOST_CALLS:
                    raise NoReply(f"the call was broken off {MOST_CALLS} times")
                write_json(path, {"calls": stored["calls"] + 1})
                stored = _outcome(ask)
                write_json(path, stored)
        usage = Usage(**stored["usage"])
        if "problem" in stored:
            raise NoReply(stored["problem"], usage)
        return Reply(stored["output"], usage)


def _outcome(ask: Callable[[], Reply]) -> Json:
    try:
        return asdict(ask())
    except NoReply as error:
        return {"problem": str(error), "usage": asdict(error.usage)}
