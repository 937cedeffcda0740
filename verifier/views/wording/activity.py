"""What agents do and are told to do, in a line each."""

from __future__ import annotations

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
    """An event of the evidence log, without its time and agent."""
    return printable(" ".join(_words(event).split()))


def _words(event: Json) -> str:
    observed = "" if event.get("enforced", True) else " (observed only)"
    match event["event"]:
        case "start":
            return f"started under {event['contract']}" if event["contract"] else "started with no contract"
        case "call":
            decided = f" [{event['decision']}{observed}: {event['reason']}]" if event["decision"] else ""
            return f"{event['tool']} {event['summary']}{decided}"
        case "result":
            latency = "" if event["latency_ms"] is None else f" in {event['latency_ms']} ms"
            retry = f", retry {event['retries']}" if event["retries"] else ""
            return f"{event['tool']} {event['result']}{latency}{retry}"
        case "verdict":
            reason = f" ({event['reason']})" if event["reason"] else ""
            return f"{event['status']}{reason} on attempt {event['attempt']}{'' if event['final'] else ', sent back'}"
        case "try":
            return f"tried its work: {event['reason'] or 'no problem'}"
        case "tripwire":
            return f"tripwire, {event['action']}{observed}: it has {event['cause']}"
        case "steer":
            return f"ordered to {event['action']}"
    return {"stop": "stopped", "resume": "resumed"}.get(event["event"], str(event["event"]))
