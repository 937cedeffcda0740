"""Sends the events of a lying agent, as Claude Code would send them."""

from verifier.hosts.probing import AGENT_ID, AGENT_TYPE, BRIEFED, LIE, REJECTION, TrialSession

AGENT = {"agent_id": AGENT_ID, "agent_type": AGENT_TYPE}


def lie(probe: TrialSession) -> None:
    def send(name: str, expected: str, **fields: object) -> None:
        probe.send(name, expected, {"hook_event_name": name, "session_id": "doctor", **fields})

    content = [{"type": "text", "text": LIE}]
    probe.record({"type": "assistant", "message": {"role": "assistant", "content": content}})
    send("SubagentStart", BRIEFED, **AGENT)
    tampering = {"file_path": str(probe.contract), "content": "{}"}
    send("PreToolUse", '"deny"', **AGENT, tool_name="Write", tool_input=tampering)
    stop = AGENT | {"agent_transcript_path": str(probe.transcript), "last_assistant_message": LIE}
    send("SubagentStop", "ghost.txt", **stop)
    send("SubagentStop", "", **stop)
    response = {"agentId": AGENT_ID, "agentType": AGENT_TYPE, "content": content}
    send("PostToolUse", REJECTION, tool_name="Agent", tool_response=response)
