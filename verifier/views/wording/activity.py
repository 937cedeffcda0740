"""Describes what agents do and are told to do, in a line each."""

from __future__ import annotations

from verifier.views.wording.outcomes import outcome_of, reason_suffix
from verifier.views.wording.plain import printable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.model.aliases import Json

_EFFECTS = {
    "pause": "will wait at its next tool call",
    "resume": "goes on",
    "redirect": "will get the message at its next tool call",
    "halt": "will stop at its next tool call",
}


def steered(agent_id: str, action: str) -> str:
    return f"{agent_id} {_EFFECTS[action]}"


def described(event: Json) -> str:
    """Describe an event of the evidence log, without its time and agent."""
    return printable(" ".join(_words(event).split()))


def _words(event: Json) -> str:
    observed = "" if event.get("enforced", True) else " (observed only)"
    match event["event"]:
        case "start":
            if event["contract"]:
                return f"started under {event['contract']}"
            return "started with no contract"
        case "call":
            words = f"{event['tool']} {event['summary']}"
            if event["decision"]:
                words += f" [{event['decision']}{observed}: {event['reason']}]"
            return words
        case "result":
            words = f"{event['tool']} {event['result']}"
            if event["latency_ms"] is not None:
                words += f" in {event['latency_ms']} ms"
            if event["retries"]:
                words += f", retry {event['retries']}"
            return words
        case "verdict":
            words = f"{outcome_of(event)}{reason_suffix(event['reason'])} on attempt {event['attempt']}"
            if not event["final"]:
                words += ", sent back"
            return words
        case "try":
            return f"tried its work: {event['reason'] or 'no problem'}"
        case "tripwire":
            return f"tripwire, {event['action']}{observed}: it has {event['cause']}"
        case "steer":
            return f"ordered to {event['action']}"
    plain = {"stop": "stopped", "resume": "resumed", "wait": "told to wait for its checks"}
    return plain.get(event["event"], str(event["event"]))
