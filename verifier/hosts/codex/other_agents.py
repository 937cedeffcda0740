"""Reads what other agents did, from the rollouts that Codex keeps for all projects, in a folder for each day."""

from pathlib import Path

from verifier.hosts.codex.agents import meta_of
from verifier.hosts.codex.rollout import follow
from verifier.hosts.nearby import calls_since, descendants, may_share_files, recent
from verifier.hosts.rows import string
from verifier.model.aliases import Json
from verifier.model.tool_call import ToolCall


class NearbyRollouts:
    def __init__(self, rollout: str) -> None:
        self._own, self._meta = Path(rollout), meta_of(rollout)

    def descendant_calls(self, since: float) -> list[ToolCall]:
        found = self._recent(since)
        family = self._descendants(found)
        return _calls([path for path, meta in found.items() if meta.get("id") in family], since)

    def concurrent_calls(self, since: float) -> list[ToolCall]:
        found = self._recent(since)
        family = {self._meta.get("id"), *self._descendants(found)}
        others = [path for path, meta in found.items() if meta.get("id") not in family and self._is_near(meta)]
        return _calls(others, since)

    def session_calls(self, since: float) -> list[ToolCall]:
        parent = string(self._meta.get("parent_thread_id"))
        if not parent:
            return []
        found = self._recent(since)
        family = {self._meta.get("id"), *self._descendants(found)}
        relatives = {parent, *descendants(parent, _parents(found))} - family
        return _calls([path for path, meta in found.items() if meta.get("id") in relatives], since)

    def _recent(self, since: float) -> dict[Path, Json]:
        sessions = self._own.parent.parent.parent.parent
        if sessions.name != "sessions":
            return {}
        paths = sessions.glob("*/*/*/rollout-*.jsonl")
        return {path: meta_of(str(path)) for path in recent(paths, since)}

    def _descendants(self, found: dict[Path, Json]) -> set[str]:
        return descendants(string(self._meta.get("id")), _parents(found))

    def _is_near(self, meta: Json) -> bool:
        return may_share_files(string(self._meta.get("cwd")), string(meta.get("cwd")))


def _parents(found: dict[Path, Json]) -> dict[str, str]:
    return {string(meta.get("id")): meta["parent_thread_id"] for meta in found.values() if meta.get("parent_thread_id")}


def _calls(paths: list[Path], since: float) -> list[ToolCall]:
    calls = []
    for path in paths:
        calls += calls_since(path, lambda rollout: follow(rollout).catch_up().calls, since)
    return calls
