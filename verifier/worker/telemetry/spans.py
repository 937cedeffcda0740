"""Builds the spans of one run.

Their ids follow from the session and the agent, so runs can be exported in any order.
"""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from verifier.model.verdict import StoredVerdict
from verifier.store import verdicts
from verifier.store.evidence import Follower
from verifier.store.runs import AgentRun
from verifier.views.wording.outcomes import outcome_of


@dataclass(frozen=True)
class Span:
    name: str
    key: str
    parent_key: str | None
    start: float
    end: float
    attributes: dict[str, Any]
    failed: bool = False


def number(key: str, size: int) -> int:
    return int.from_bytes(hashlib.sha256(key.encode(errors="replace")).digest()[:size])


def spans_of(run: AgentRun) -> Iterator[Span]:
    """Yield the spans since the run last started or was resumed. A resumed run's span lies under its first."""
    since = run.resumed_at
    events = Follower(run.project, run.id).read()
    key, parent_key = run.id, run.parent_agent_id
    if any(event["event"] == "resume" for event in events):
        key, parent_key = f"{run.id}@{since}", run.id
    who = {
        "agent_id": run.id,
        "agent_type": run.agent_type,
        "parent_agent_id": run.parent_agent_id,
        "session_id": run.session_id,
    }
    attempts = verdicts.attempts_of(run)
    attempts = [attempt for attempt in attempts if attempt["judged_at"] >= since]
    outcome: dict[str, Any] = {}
    if attempts:
        last = attempts[-1]
        outcome = {"status": last["status"], "reason": last["reason"], "attempt": last["attempt"]}
        outcome["outcome"] = outcome_of(last)
    yield Span(
        f"run {run.agent_type}",
        key,
        parent_key,
        since,
        run.finished_at or since,
        who | outcome | {"contract": run.contract_name},
        outcome.get("outcome") == "rejected",
    )
    yield from _tool_calls([event for event in events if event["time"] >= since], key, who)
    for attempt in attempts:
        yield from _checks(attempt, key, who)


def _tool_calls(events: list[dict[str, Any]], parent: str, who: dict[str, Any]) -> Iterator[Span]:
    results = {event["tool_use_id"]: event for event in events if event["event"] == "result"}
    for call in (event for event in events if event["event"] == "call"):
        result = results.get(call["tool_use_id"], {})
        facts = {name: call[name] for name in ("tool", "tool_use_id", "decision", "policy_digest")}
        facts |= {name: result.get(name) for name in ("result", "retries")}
        key, end = f"{parent}/{call['tool_use_id']}", result.get("time", call["time"])
        yield Span(f"tool {call['tool']}", key, parent, call["time"], end, who | facts, result.get("result") != "ok")


def _checks(verdict: StoredVerdict, parent: str, who: dict[str, Any]) -> Iterator[Span]:
    for index, check in enumerate(verdict["checks"]):
        start = check["started_at"] or verdict["judged_at"]
        facts = {"check": check["type"], "status": check["status"], "ran_on": check["ran_on"]}
        attributes = who | facts | {"attempt": verdict["attempt"], **check.get("usage", {})}
        if examples := check.get("examples"):
            attributes["examples"] = len(examples)
            attributes["examples_passed"] = sum(example["status"] == "passed" for example in examples)
        key, failed = f"{verdict['job']}/{index}", check["status"] in ("failed", "error")
        yield Span(f"check {check['name']}", key, parent, start, start + check["seconds"], attributes, failed)
