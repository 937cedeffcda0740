"""Running counts of an agent's tool calls, so that no hook has to read the whole evidence log."""

from __future__ import annotations

import os
import time
from zlib import crc32

from verifier.model.limits import FILE_TOOLS
from verifier.store.codec import decode, encode
from verifier.store.files import Lock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.store.codec import Json
    from verifier.store.runs import Run

MOST_REMEMBERED = 200


class Tally:
    """Counts start again when the agent is resumed. As a context manager it is locked, and saved at the end.

    The file is its own lock and is rewritten in place, because replacing it would take a third of an SDK callback.
    """

    def __init__(self, run: Run) -> None:
        self._round = run["resumed_at"]
        self._lock = Lock(f"{run.folder}/tally")

    @classmethod
    def read(cls, run: Run) -> Tally:
        with cls(run) as tally:
            return tally

    def __enter__(self) -> Tally:
        self._file = self._lock.__enter__()
        self._load()
        return self

    def __exit__(self, *_: object) -> None:
        counts = {key: value for key, value in vars(self).items() if key[0] != "_"} | {"round": self._round}
        try:
            os.pwrite(self._file, encode(counts).ljust(self._size), 0)
        except OSError:  # Like the log, the counts are not worth stopping the agent for.
            pass
        self._lock.__exit__()

    def _load(self) -> None:
        self._size = os.fstat(self._file).st_size
        try:
            stored = decode(os.pread(self._file, self._size, 0))
        except (ValueError, OSError):
            stored = {}
        if stored.get("round") != self._round:
            stored = {}
        self.calls: int = stored.get("calls", 0)
        self.used: list[str] = stored.get("used", [])
        """The tools that have succeeded."""
        self.in_flight: dict[str, float] = stored.get("in_flight", {})
        self.failures: dict[str, int] = stored.get("failures", {})
        """How often each call has failed since it last succeeded."""
        self.unmended: dict[str, int] = stored.get("unmended", {})
        """How often each call has failed since a file was last edited."""
        self.tripped: list[int] = stored.get("tripped", [])
        self.last_call: str | None = stored.get("last_call")

    def begin(self, tool_use_id: str) -> None:
        self.calls += 1
        self.in_flight = _latest(self.in_flight | {tool_use_id: time.time()})

    def end(self, tool_use_id: str, tool: str, call: str, *, succeeded: bool) -> tuple[float | None, int]:
        """When the call began, and how many times it had failed before."""
        self.last_call = tool_use_id
        retries = self.failures.pop(call, 0)
        repeats = self.unmended.pop(call, 0)
        if not succeeded:
            self.failures = _latest(self.failures | {call: retries + 1})
            self.unmended = _latest(self.unmended | {call: repeats + 1})
        elif tool not in self.used:
            self.used.append(tool)
        if succeeded and tool in FILE_TOOLS:
            self.unmended = {}
        return self.in_flight.pop(tool_use_id, None), retries


def fingerprint(tool: str, tool_input: Json) -> str:
    """The same for two calls that differ only in how the agent describes them."""
    essence = {key: value for key, value in tool_input.items() if key not in ("description", "timeout")}
    return f"{crc32(encode([tool, essence], sort_keys=True)):08x}"


def _latest(entries: Json) -> Json:
    return dict(list(entries.items())[-MOST_REMEMBERED:])
