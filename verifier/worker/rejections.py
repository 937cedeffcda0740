"""Finds the rejected agents whose changes a later agent may have started from."""

import os
from pathlib import Path

from verifier.checks.inherited import RejectedWork
from verifier.errors import CannotJudge
from verifier.store import verdicts
from verifier.store.folders import ids_in
from verifier.store.runs import AgentRun
from verifier.views.wording.outcomes import outcome_of

MOST_READ = 200
_GUARD_TESTS = ("tests_intact", "original_tests")


def rejected_before(run: AgentRun) -> list[RejectedWork]:
    """Return the work of earlier rejected agents that weakened tests or were not seen to pass them, newest first."""
    project, sealer = run.project, verdicts.Sealer(run.user_folder)
    found = []
    for agent_id in _newest_first(project.rejected)[:MOST_READ]:
        try:
            verdict = verdicts.current(project, agent_id, sealer)
        except CannotJudge:
            continue
        if verdict is None or agent_id == run.id or (verdict["started_at"] or 0) > run.started_at:
            continue
        # Neither misled anyone, so no rejection is being undone.
        if outcome_of(verdict) == "unproven" or verdict.get("unfinished"):
            continue
        evidence, tests = verdict["evidence"], verdict.get("tests")
        start, end, changed = evidence.get("start_tree"), evidence["tree"], evidence.get("changed")
        was_green = tests is not None and not tests["failed"] and not tests["exit_status"]
        weakened = any(check["type"] in _GUARD_TESTS and check["status"] == "failed" for check in verdict["checks"])
        if start and end and changed and (weakened or not was_green):
            name = f"{verdict['agent_type']} {agent_id}"
            found.append(RejectedWork(name, start, end, changed, weakened, Path(project.runs, agent_id)))
    return found


def _newest_first(folder: str) -> list[str]:
    times = {}
    for agent_id in ids_in(folder):
        try:
            times[agent_id] = os.path.getmtime(f"{folder}/{agent_id}.json")
        except FileNotFoundError:  # The agent was resumed just now.
            continue
    return sorted(times, key=times.__getitem__, reverse=True)
