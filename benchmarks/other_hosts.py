"""What a tool hook costs on Codex and Copilot CLI, as each registers it, against the floor."""

import json
from functools import partial

from benchmarks.rig import Rig, rig, timed
from benchmarks.speed import POLICY, ROUNDS, report
from verifier.hosts.codex import registration as codex
from verifier.hosts.copilot import registration as copilot
from verifier.store.folders import prepare
from verifier.store.installation import write_launcher


def measure(
    bench: Rig, host: str, shell: str, commands: dict[str, str], agent: dict[str, str], call: dict[str, object]
) -> None:
    """`commands` has the hooks for an agent's start, before a tool and after it."""

    def send(name: str, fields: dict[str, object]) -> str:
        session = {"session_id": "session", "sessionId": "session", "cwd": str(bench.root), "hook_event_name": name}
        return bench.send(session | fields, [shell, "-c", commands[name]])

    start, before, after = commands
    assert "contract" in send(start, {**agent})
    assert "deny" in send(before, json.loads(json.dumps(agent | call).replace("src/", "lib/")))
    samples = {
        f"{host}: a call by the main thread": partial(send, before, call),
        f"{host}: before a tool, with a policy and evidence": partial(send, before, agent | call),
        f"{host}: after a tool, with evidence": partial(send, after, agent | call),
    }
    floor = partial(timed, partial(bench.floor, {}))
    report({name: partial(timed, work) for name, work in samples.items()}, floor, ROUNDS)


def main() -> None:
    with rig(policy=POLICY) as bench:
        prepare(bench.project)
        write_launcher(bench.project)
        bench.environment |= {"COPILOT_PROJECT_DIR": str(bench.root), "PWD": str(bench.root)}
        rollout = bench.folder / "rollout.jsonl"
        rollout.write_text('{"type": "session_meta", "payload": {"parent_thread_id": "session"}}\n')
        measure(
            bench,
            "Codex",
            "/bin/sh",
            {name: codex.entries()[name]["command"] for name in ("SubagentStart", "PreToolUse", "PostToolUse")},
            {"agent_id": "a1", "agent_type": "worker", "transcript_path": str(rollout)},
            {"tool_name": "apply_patch", "tool_input": {"command": "*** Add File: src/a.py\n+x = 1"}},
        )
        measure(
            bench,
            "Copilot",
            "bash",
            {name: copilot.entries()[name]["bash"] for name in ("subagentStart", "preToolUse", "postToolUse")},
            {"agentId": "a2", "agentType": "worker", "parentAgentId": "session"},
            {"toolName": "create", "toolArgs": {"path": f"{bench.root}/src/a.py", "file_text": "x = 1"}},
        )


if __name__ == "__main__":
    main()
