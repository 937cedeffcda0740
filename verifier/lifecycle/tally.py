"""Keeps running counts of an agent's tool calls, so that no hook has to read the whole evidence log."""

from __future__ import annotations

import os
import time

from verifier.store.files import Lock, decode, encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.model.aliases import Json
    from verifier.model.tool_call import ToolCall
    from verifier.store.runs import AgentRun

MOST_REMEMBERED = 200


class Tally:
    """Counts an agent's tool calls, and starts again when the agent is resumed.

    As a context manager it is locked, and saved at the end. The file is its own lock and is rewritten in place, because
    replacing it would take a third of an SDK callback.
    """

    def __init__(self, run: AgentRun) -> None:
        self._round = run.resumed_at
        self._lock = Lock(f"{run.folder}/tally")

    @classmethod
    def read(cls, run: AgentRun) -> Tally:
        with cls(run) as tally:
            return tally

    def __enter__(self) -> Tally:
        self._file = self._lock.acquire()
        self._load()
        return self

    def __exit__(self, *_: object) -> None:
        counts = {key: value for key, value in vars(self).items() if not key.startswith("_")}
        try:
            os.pwrite(self._file, encode(counts | {"round": self._round}).ljust(self._size), 0)
        except OSError:  # Like the log, the counts are not worth stopping the agent for.
            pass
        self._lock.release()

    def _load(self) -> None:
        self._size = os.fstat(self._file).st_size
        try:
            stored = decode(os.pread(self._file, self._size, 0))
        except (ValueError, OSError):
            stored = {}
        if stored.get("round") != self._round:
            stored = {}
        self.calls: int = stored.get("calls", 0)
        self.writes: int = stored.get("writes", 0)
        """This many of those calls could write."""
        self.used: list[str] = stored.get("used", [])
        """These are the tools that have succeeded."""
        self.in_flight: dict[str, float] = stored.get("in_flight", {})
        self.failures: dict[str, int] = stored.get("failures", {})
        """This counts how often each call has failed since it last succeeded."""
        self.unmended: dict[str, int] = stored.get("unmended", {})
        """This counts how often each call has failed since a file was last edited."""
        self.tripped: list[int] = stored.get("tripped", [])
        self.last_call: str | None = stored.get("last_call")
        self.background: list[str] = stored.get("background", [])
        """These are the ids of the commands that the agent left running."""

    def begin(self, call: ToolCall) -> None:
        self.calls += 1
        self.writes += call.kind not in ("read", "fetch", "hand-back")
        self.in_flight = _latest(self.in_flight | {call.id: time.time()})

    def end(self, call: ToolCall, fingerprint: str) -> tuple[float | None, int]:
        """Count the call's end. Return when it began, and how many times one with its fingerprint had failed before."""
        self.last_call = call.id
        if call.background_id:
            self.background = [*self.background, call.background_id][-MOST_REMEMBERED:]
        retries = self.failures.pop(fingerprint, 0)
        repeats = self.unmended.pop(fingerprint, 0)
        if not call.succeeded:
            self.failures = _latest(self.failures | {fingerprint: retries + 1})
            self.unmended = _latest(self.unmended | {fingerprint: repeats + 1})
        else:
            self.used += [name for name in {call.name, call.contract_name} if name not in self.used]
        if call.succeeded and call.kind == "write":
            self.unmended = {}
        return self.in_flight.pop(call.id, None), retries


def _latest(entries: Json) -> Json:
    return dict(list(entries.items())[-MOST_REMEMBERED:])
