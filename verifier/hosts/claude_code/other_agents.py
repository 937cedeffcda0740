"""Reads what other agents did, from the transcripts that the host keeps beside an agent's own."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

from verifier.hosts.claude_code.agents import info_beside
from verifier.hosts.claude_code.hook_agents import noted_writes
from verifier.hosts.claude_code.transcript import read_transcript
from verifier.hosts.nearby import calls_since, recent
from verifier.model.tool_call import ToolCall


class NearbyTranscripts:
    def __init__(self, transcript: str, main_transcript: str | None, *, is_main: bool = False) -> None:
        self._own, self._main, self._is_main = Path(transcript), main_transcript, is_main
        # A verdict asks several times, and each search reads a file for every recent agent of the session.
        self._descendants = cache(self._find_descendants)

    def descendant_calls(self, since: float) -> list[ToolCall]:
        return _calls(self._descendants(since), since)

    def concurrent_calls(self, since: float) -> list[ToolCall]:
        paths = self._of_session()
        if self._main:
            sessions = Path(self._main).parent
            paths |= {*sessions.glob("*.jsonl"), *sessions.glob("*/subagents/**/agent-*.jsonl")}
        return self._calls_of_others(paths, since) + noted_writes(self._main or str(self._own), since)

    def session_calls(self, since: float) -> list[ToolCall]:
        return self._calls_of_others(self._of_session(), since)

    def _of_session(self) -> set[Path]:
        paths = set(self._own.parent.glob("agent-*.jsonl"))
        if self._main:
            paths |= {Path(self._main), *Path(self._main).with_suffix("").glob("subagents/**/agent-*.jsonl")}
        return paths

    def _calls_of_others(self, paths: set[Path], since: float) -> list[ToolCall]:
        family = {path.resolve() for path in (self._own, *self._descendants(since))}
        return _calls((path for path in recent(paths, since) if path.resolve() not in family), since)

    def _find_descendants(self, since: float) -> list[Path]:
        if self._is_main:
            return list(recent(self._own.with_suffix("").glob("subagents/**/agent-*.jsonl"), since))
        children: dict[str, list[Path]] = {}
        for path in recent(self._own.parent.glob("agent-*.jsonl"), since):
            children.setdefault(f"agent-{info_beside(str(path)).parent_agent_id}", []).append(path)
        family = [self._own]
        for member in family:
            family += children.pop(member.stem, [])
        return family[1:]


def _calls(paths: Iterable[Path], since: float) -> list[ToolCall]:
    calls = []
    for path in paths:
        calls += calls_since(path, lambda transcript: read_transcript(transcript).calls, since)
    return calls
