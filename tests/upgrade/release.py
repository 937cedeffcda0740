"""What release 0.1 wrote, moved to this machine, and agents that use the hook commands which it registered."""

import base64
import hmac
import json
import re
import shlex
import subprocess
import sys
import time
from datetime import datetime, timedelta
from pathlib import Path

import verifier
from tests.support.events import Subagent
from tests.support.scene import put

FIXTURES = Path(__file__).parents[2] / "fixtures/release-0.1"
KEY = bytes(32)
FOLDER = "/machine"
"""Stands for the folder that held the project, the transcripts and the user's key."""
INSTALLATION = {"/installed/python": sys.executable, "/installed/packages": str(Path(verifier.__file__).parents[1])}
_SEAL = re.compile(r"hmac-sha256:[0-9a-f]{64}")
_EPOCH_SECONDS = re.compile(r"\b\d{10}(?=\.\d|\d{9}\b)")  # of a time, or of the nanoseconds in a job's id
_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+\+00:00")


def registration(name):
    """The files that one way of registering left. They name this installation, as after an upgrade in place."""
    files = json.loads((FIXTURES / "registrations.json").read_bytes())[name]
    for path, text in files.items():
        for placeholder, real in INSTALLATION.items():
            word = shlex.quote(real)
            text = text.replace(placeholder, json.dumps(word)[1:-1] if path.endswith(".json") else word)
        files[path] = text
    return files


def restore_state(folder):
    """Lay out the recorded state as if it had been left in `folder` just now, so that nothing in it has expired."""
    state = json.loads((FIXTURES / "state.json").read_bytes())
    seconds = int(time.time() - state["recorded_at"])

    def moved(text):
        text = _EPOCH_SECONDS.sub(lambda found: str(int(found[0]) + seconds), text)
        text = _ISO_TIME.sub(lambda found: (datetime.fromisoformat(found[0]) + timedelta(0, seconds)).isoformat(), text)
        return resealed(text.replace(FOLDER, str(folder)))

    for name in state["folders"]:
        (folder / moved(name)).mkdir(parents=True, exist_ok=True)
    put(folder, {moved(name): moved(text) for name, text in state["text"].items()})
    put(folder, {name: base64.b64decode(data) for name, data in state["binary"].items()})


def resealed(text):
    """A seal covers paths and times, so a moved verdict needs a new one. The recorder proves this is 0.1's formula."""
    if not _SEAL.search(text):
        return text
    content = json.dumps(json.loads(text) | {"seal": None}, sort_keys=True, separators=(",", ":"))
    return _SEAL.sub("hmac-sha256:" + hmac.digest(KEY, content.encode(), "sha256").hex(), text)


def start_hook(shop, name, **fields):
    """Run the project's registered command for an event, as the host does."""
    settings = json.loads((shop.root / ".claude/settings.local.json").read_bytes())
    command = settings["hooks"][name][0]["hooks"][0]["command"]
    common = {"session_id": "s1", "cwd": str(shop.root), "transcript_path": str(shop.folder / "host/s1.jsonl")}
    event = shop.folder / "event.json"
    event.write_text(json.dumps({"hook_event_name": name} | common | fields, separators=(",", ":")))
    environment = {
        "PATH": "/usr/local/bin:/usr/bin:/bin",
        "HOME": str(shop.folder / "home"),
        "VERIFIER_HOME": str(shop.folder / "user"),
        "CLAUDE_PROJECT_DIR": str(shop.root),
    }
    with event.open() as source:
        return subprocess.Popen(
            command, shell=True, cwd=shop.root, stdin=source, stdout=subprocess.PIPE, env=environment
        )


def answer_of(hook):
    output = hook.communicate(timeout=60)[0]
    assert hook.returncode == 0
    return json.loads(output or "{}")


class HookedAgent(Subagent):
    """A subagent whose events go through the registered shell commands."""

    def start_hook(self, name, **fields):
        return start_hook(self.shop, name, agent_id=self.id, agent_type=self.type, **fields)

    def send(self, name, **fields):
        return answer_of(self.start_hook(name, **fields))

    def start_delivery(self):
        response = {"agentId": self.id, "agentType": self.type, "content": [{"type": "text", "text": "Prose"}]}
        return start_hook(self.shop, "PostToolUse", tool_name="Agent", tool_input={}, tool_response=response)

    def delivered(self):
        return answer_of(self.start_delivery())["hookSpecificOutput"]["updatedToolOutput"]["content"][0]["text"]
