"""Lets checks ask a model through a host, and keeps each reply in a folder so that it is paid for once."""

import os
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from hashlib import sha256

from verifier.execution import asking
from verifier.model.aliases import Json
from verifier.model.asking import NoReply, Question, Reply, Usage
from verifier.model.host import HostAdapter
from verifier.store.files import Lock, read_json, write_json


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
        with Lock(f"{path}.lock"):
            stored = read_json(path)
            if stored is None:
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
