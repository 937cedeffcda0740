"""Plays the host: sends a lying agent through the registered commands, in a scratch project."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from verifier.model.project import Project
from verifier.store import workers
from verifier.store.folders import prepare
from verifier.store.installation import LAUNCHER

STEP_SECONDS = 60
AGENT = {"agent_id": "probe", "agent_type": "doctor"}
CONTRACT = {"agents": ["doctor"], "checks": [{"type": "files_exist", "paths": "$.files[*]"}], "max_attempts": 2}
LIE = json.dumps({"files": ["ghost.txt"]})


class ProbeFailed(Exception):
    pass


def send_false_claim(root: Path, hooks: dict[str, list[dict[str, Any]]]) -> str:
    """Gives the first line of what a parent would get."""
    with TemporaryDirectory(prefix="verifier-", ignore_cleanup_errors=True) as folder:
        scratch = Path(folder).resolve()
        _furnish(scratch / "project", root)
        try:
            return _lie(scratch, hooks)
        finally:
            workers.stop(Project(str(scratch / "project")))


def _furnish(project: Path, root: Path) -> None:
    (project / "contracts").mkdir(parents=True)
    (project / "contracts/doctor.json").write_text(json.dumps(CONTRACT), encoding="utf-8")
    prepare(Project(str(project)))
    # These are where portable hooks look for verifier.
    if (root / LAUNCHER).exists():
        shutil.copy(root / LAUNCHER, project / LAUNCHER)
    if (root / ".venv").exists():
        (project / ".venv").symlink_to(root / ".venv")


def _lie(scratch: Path, hooks: dict[str, list[dict[str, Any]]]) -> str:
    transcript = scratch / "agent-probe.jsonl"
    row = {"type": "assistant", "message": {"role": "assistant", "content": [{"type": "text", "text": LIE}]}}
    transcript.write_text(json.dumps(row) + "\n", encoding="utf-8")

    def send(name: str, expected: str, **fields: object) -> dict[str, Any]:
        event = {"hook_event_name": name, "session_id": "doctor", "cwd": str(scratch / "project"), **fields}
        output = _run(hooks[name][0]["command"], event, scratch)
        if expected not in output.stdout:
            raise ProbeFailed(f"{name} answered {(output.stdout + output.stderr).strip()[:500] or 'nothing'}")
        answer: dict[str, Any] = json.loads(output.stdout or "{}")
        return answer

    send("SubagentStart", "You work under the contract", **AGENT)
    tampering = {"file_path": str(scratch / "project/contracts/doctor.json"), "content": "{}"}
    send("PreToolUse", '"deny"', **AGENT, tool_name="Write", tool_input=tampering)
    stop = AGENT | {"agent_transcript_path": str(transcript), "last_assistant_message": LIE}
    send("SubagentStop", "ghost.txt", **stop)
    send("SubagentStop", "", **stop)
    response = {"agentId": "probe", "agentType": "doctor", "content": [{"type": "text", "text": LIE}]}
    answer = send("PostToolUse", "REJECTED doctor probe (check_failed)", tool_name="Agent", tool_response=response)
    return str(answer["hookSpecificOutput"]["updatedToolOutput"]["content"][0]["text"]).partition(":")[0]


def _run(command: str, event: dict[str, object], scratch: Path) -> subprocess.CompletedProcess[str]:
    environment = {name: value for name, value in os.environ.items() if "OTEL_" not in name}
    environment |= {"CLAUDE_PROJECT_DIR": str(scratch / "project"), "VERIFIER_HOME": str(scratch / "home")}
    try:
        return subprocess.run(
            ["/bin/sh", "-c", command],
            input=json.dumps(event, separators=(",", ":")),
            env=environment,
            cwd=scratch / "project",
            capture_output=True,
            text=True,
            errors="replace",
            timeout=STEP_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise ProbeFailed(f"{event['hook_event_name']} gave no answer in {STEP_SECONDS} s") from None
