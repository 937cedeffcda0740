"""Checks whether the hooks are registered with Codex, trusted, and able to run."""

from collections.abc import Iterator
from pathlib import Path

from verifier.hosts.codex.registration import FILE, entries, fails_closed, hooks_in
from verifier.hosts.codex.trust import diagnose_trust
from verifier.hosts.probing import AGENT_ID, AGENT_TYPE, BRIEFED, LIE, REJECTION, TrialSession, send_false_claim
from verifier.model.diagnosis import Diagnosis
from verifier.model.project import Project

INIT = "Run `verifier init --host codex` again."


def diagnose_hooks(project: Project, start: Path) -> Iterator[Diagnosis]:
    root = Path(project.root)
    hooks = hooks_in(root)
    wanted = entries(fail_closed=fails_closed(hooks))
    if wrong := [event for event, hook in wanted.items() if hooks.get(event) != [hook]]:
        yield Diagnosis("failed", f"{FILE} lacks our hooks for {', '.join(wrong)}, or they were edited.", INIT)
        return
    yield Diagnosis("passed", f"The hooks are registered in {FILE}.")
    yield send_false_claim(root, {event: hook["command"] for event, hook in wanted.items()}, _lie, "", INIT)
    yield diagnose_trust(root, start)


def _lie(probe: TrialSession) -> None:
    def send(name: str, expected: str, **fields: object) -> None:
        probe.send(name, expected, {"hook_event_name": name, "session_id": "doctor", **fields})

    probe.record(
        {"type": "session_meta", "payload": {"id": AGENT_ID, "parent_thread_id": "doctor"}},
        {"type": "event_msg", "payload": {"type": "item_completed", "item": {"type": "AgentMessage", "content": LIE}}},
    )
    agent = {"agent_id": AGENT_ID, "agent_type": AGENT_TYPE, "transcript_path": str(probe.transcript)}
    send("SubagentStart", BRIEFED, **agent)
    tampering = {"command": f"*** Begin Patch\n*** Delete File: {probe.contract}\n*** End Patch"}
    send("PreToolUse", '"deny"', **agent, tool_name="apply_patch", tool_input=tampering)
    send("SubagentStop", "ghost.txt", **agent, last_assistant_message=LIE)
    send("SubagentStop", "", **agent, last_assistant_message=LIE)
    send("PostToolUse", REJECTION, tool_name="collaborationwait_agent")
