"""Reads what other agents did, from this session's log and those of the sessions beside it."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from verifier.hosts.copilot.session_log import MAIN_AGENT, SessionLog, read_session
from verifier.hosts.nearby import calls_since, descendants, may_share_files, recent
from verifier.hosts.rows import string, table
from verifier.hosts.tails import first_row
from verifier.model.tool_call import ToolCall


class NearbySessions:
    def __init__(self, log: str, agent_id: str | None) -> None:
        self._path, self._agent_id = Path(log), agent_id or MAIN_AGENT

    def descendant_calls(self, since: float) -> list[ToolCall]:
        return self._in_session(lambda agent_id: agent_id in self._descendants, since)

    def concurrent_calls(self, since: float) -> list[ToolCall]:
        calls = self.session_calls(since)
        folder = _folder(self._path)
        for path in recent(self._path.parent.parent.glob("*/events.jsonl"), since):
            if path != self._path and may_share_files(folder, _folder(path)):
                calls += calls_since(path, lambda log: _calls_of(read_session(log), lambda _: True), since)
        return calls

    def session_calls(self, since: float) -> list[ToolCall]:
        return self._in_session(lambda agent_id: agent_id not in (self._agent_id, *self._descendants), since)

    def _in_session(self, is_wanted: Callable[[str], bool], since: float) -> list[ToolCall]:
        if not self._path.is_file():
            return []
        return calls_since(self._path, lambda _: _calls_of(self._log, is_wanted), since)

    @cached_property
    def _log(self) -> SessionLog:
        return read_session(self._path)

    @cached_property
    def _descendants(self) -> set[str]:
        return descendants(self._agent_id, self._log.parents)


def _calls_of(log: SessionLog, is_wanted: Callable[[str], bool]) -> list[ToolCall]:
    calls = []
    for agent_id, transcript in log.agents.items():
        if is_wanted(agent_id):
            calls += transcript.calls
    return calls


def _folder(log: Path) -> str:
    return string(table(table(first_row(str(log)).get("data")).get("context")).get("cwd"))
