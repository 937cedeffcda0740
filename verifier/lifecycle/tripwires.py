"""Applies the limits in a contract that redirect or halt an agent by themselves."""

from __future__ import annotations

import time

from verifier.analysis.globs import name_matches
from verifier.store import evidence

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.lifecycle.tally import Tally
    from verifier.model.policy import CompiledTripwire
    from verifier.store.runs import AgentRun


def trip(run: AgentRun, tally: Tally, tool: str) -> tuple[str | None, list[str]]:
    """Return why the agent must halt, and what it must be told. Each wire trips once."""
    if not run.contract:
        return None, []
    halt, messages = None, []
    for index, wire in enumerate(run.contract.tripwires):
        if index in tally.tripped or not (cause := _cause(wire, run, tally, tool)):
            continue
        tally.tripped.append(index)
        evidence.note(run, "tripwire", action=wire["action"], cause=cause, enforced=run.enforced)
        if wire["action"] == "halt":
            halt = f"it has {cause}. {wire['message'] or ''}".strip()
        else:
            messages.append(f"You have {cause}. {wire['message'] or 'Change your approach, or finish and report.'}")
    if not run.enforced:
        return None, []
    return halt, messages


def _cause(wire: CompiledTripwire, run: AgentRun, tally: Tally, tool: str) -> str | None:
    if wire["seconds"]:
        if time.time() - run.resumed_at > wire["seconds"]:
            return f"worked for more than {wire['seconds']:g} s"
        return None
    if wire["repeats"]:
        repeats = max(tally.unmended.values(), default=0)
        if repeats >= wire["repeats"]:
            return f"made the same failing call {repeats} times"
        return None
    if tally.calls <= (wire["calls"] or 0):
        return None
    if not wire["unused"]:
        return f"used up the {wire['calls']} tool calls allowed"
    if any(name_matches(wire["unused"], name) for name in (*tally.used, tool)):
        return None
    return f"made {wire['calls']} tool calls without using {wire['unused']}"
