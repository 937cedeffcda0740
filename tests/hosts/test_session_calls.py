"""Which calls count as those of an agent's own session."""

import json
import time
from datetime import UTC, datetime

from verifier.hosts.codex.other_agents import NearbyRollouts


def test_codex_counts_the_parent_and_its_other_agents(tmp_path):
    folder = tmp_path / "sessions/2026/01/01"
    folder.mkdir(parents=True)
    now = datetime.now(UTC).isoformat()
    parents = {"main": None, "self": "main", "child": "self", "sibling": "main", "stranger": None}
    for name, parent in parents.items():
        rows = [
            {"type": "session_meta", "payload": {"id": name, "parent_thread_id": parent, "cwd": str(tmp_path)}},
            {"type": "response_item", "payload": {"type": "function_call", "name": "tool", "call_id": name}},
        ]
        lines = (json.dumps(row | {"timestamp": now}) + "\n" for row in rows)
        (folder / f"rollout-{name}.jsonl").write_text("".join(lines))
    others, since = NearbyRollouts(str(folder / "rollout-self.jsonl")), time.time() - 60
    assert {call.id for call in others.session_calls(since)} == {"main", "sibling"}
    assert {call.id for call in others.concurrent_calls(since)} == {"main", "sibling", "stranger"}
