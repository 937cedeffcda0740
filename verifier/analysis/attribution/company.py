"""Who else was at work, from the transcripts that the host keeps beside the agent's own."""

import json
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from verifier.analysis.attribution.acts import Act, acts_of
from verifier.errors import CannotJudge
from verifier.hosts.claude_code.transcript import read_transcript
from verifier.model.transcript import ToolCall, Transcript

LONGEST_CALL_SECONDS = 900
"""A transcript that was silent for this long before the start has no call still under way."""


class Company:
    """Transcripts are read only when they are asked for."""

    def __init__(self, root: str, transcript: Transcript, main_transcript: str | None, since: float) -> None:
        self._root, self._transcript, self._since = root, transcript, since
        self._own, self._main = Path(transcript.path), main_transcript

    @cached_property
    def own(self) -> list[Act]:
        """The agent's acts, then its descendants'."""
        theirs = [call for path in self._descendants for call in self._calls(path)]
        return acts_of(self._transcript.calls, self._root, with_spawning=not theirs) + acts_of(theirs, self._root)

    @cached_property
    def rivals(self) -> list[Act]:
        """The acts of other agents, of the main thread, and of the project's other sessions."""
        paths = set(self._own.parent.glob("agent-*.jsonl"))
        if self._main:
            sessions = Path(self._main).parent
            paths |= {Path(self._main), *sessions.glob("*.jsonl"), *sessions.glob("*/subagents/agent-*.jsonl")}
        family = {path.resolve() for path in (self._own, *self._descendants)}
        # A fork's transcript repeats calls from the one that it was forked from.
        known = {(act.call.id, act.call.started) for act in self.own}
        calls = (call for path in self._recent(paths) if path.resolve() not in family for call in self._calls(path))
        return acts_of((call for call in calls if (call.id, call.started) not in known), self._root)

    @cached_property
    def _descendants(self) -> list[Path]:
        children: dict[str, list[Path]] = {}
        for path in self._recent(self._own.parent.glob("agent-*.jsonl")):
            children.setdefault(f"agent-{_parent_of(path)}", []).append(path)
        family = [self._own]
        for member in family:
            family += children.pop(member.stem, [])
        return family[1:]

    def _recent(self, paths: Iterable[Path]) -> Iterable[Path]:
        for path in paths:
            try:
                if path.stat().st_mtime >= self._since - LONGEST_CALL_SECONDS:
                    yield path
            except OSError:
                continue

    def _calls(self, path: Path) -> list[ToolCall]:
        try:
            return [call for call in read_transcript(path).calls if self._reaches_the_run(call)]
        except CannotJudge:
            # Whoever that was may have done anything, at any time.
            return [ToolCall(path.name, "unreadable", {}, started=self._since)]

    def _reaches_the_run(self, call: ToolCall) -> bool:
        if call.ended is None or call.background:
            return (call.started or 0) >= self._since - LONGEST_CALL_SECONDS
        return call.ended >= self._since


def _parent_of(transcript: Path) -> object:
    try:
        return json.loads(transcript.with_suffix(".meta.json").read_bytes())["parentAgentId"]
    except (OSError, ValueError, LookupError, TypeError):
        return None
