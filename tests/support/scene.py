"""A temporary git project, an agent whose tool calls really happen, and a way to judge what it did.

scene = Scene(tmp_path, {"calc.py": "..."})
scene.write("calc.py", "...")
scene.sh("mv a.py b.py")
assert scene.check({"type": "changes", "claimed": "$.files[*]"}, files=["calc.py"]).status == "failed"
"""

import json
import os
import subprocess
import sys
import time
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from verifier.analysis.attribution.writing_calls import CLOCK_SLACK
from verifier.checks.context import Context
from verifier.engine import HandIn, Work, judge
from verifier.engine.work import local_executor
from verifier.hosts.claude_code.other_agents import NearbyTranscripts
from verifier.hosts.claude_code.transcript import read_transcript
from verifier.model.contract import CompiledContract
from verifier.model.project import Project
from verifier.model.public_verdict import Verdict
from verifier.workspace import Workspace

GENERATED = [".verifier", "verified", "rejected"]
_ids = count()


def environment():
    """This interpreter comes first, and git knows nothing of this machine's user."""
    clean = {key: value for key, value in os.environ.items() if not key.startswith(("GIT_", "PYTEST_"))}
    people = {f"GIT_{role}_{key}": "t@example.com" for role in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")}
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return clean | people | {"PATH": path, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


def shell(folder, line):
    """Run a line that must succeed, and give what it printed."""
    done = subprocess.run(["bash", "-c", line], cwd=folder, env=environment(), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def put(folder, files):
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


class Agent:
    """Does things in a folder, and writes them to a transcript as the host would."""

    def __init__(self, root, transcript):
        self.root, self.transcript = root, transcript
        transcript.parent.mkdir(parents=True, exist_ok=True)
        self._row("user", [{"type": "text", "text": "The task"}])

    def write(self, path, content):
        use = self.begin_call("Write", file_path=str(self.root / path))
        put(self.root, {path: content})
        self.end_call(use)

    def edit(self, path, old, new):
        text = (self.root / path).read_bytes().decode()
        assert old in text
        use = self.begin_call("Edit", file_path=str(self.root / path), old_string=old, new_string=new)
        put(self.root, {path: text.replace(old, new)})
        self.end_call(use)

    def sh(self, command):
        """Run a line as the Bash tool, and give its output. It may fail."""
        use = self.begin_call("Bash", command=command)
        done = subprocess.run(["bash", "-c", command], cwd=self.root, env=environment(), capture_output=True, text=True)
        self.end_call(use, done.stdout + done.stderr, failed=done.returncode != 0)
        return done.stdout.strip()

    def call(self, tool, output="", failed=False, **arguments):
        """Record a call without doing anything."""
        self.end_call(self.begin_call(tool, **arguments), output, failed)

    def begin_call(self, tool, **arguments):
        use = f"toolu_{next(_ids)}"
        self._row("assistant", [{"type": "tool_use", "id": use, "name": tool, "input": arguments}])
        return use

    def end_call(self, use, output="", failed=False):
        self._row("user", [{"type": "tool_result", "tool_use_id": use, "content": output, "is_error": failed}])

    def say(self, text):
        self._row("assistant", [{"type": "text", "text": text}])

    def _row(self, kind, content):
        message = {"id": f"msg_{next(_ids)}", "role": kind, "content": content}
        row = {"type": kind, "message": message, "timestamp": datetime.now(UTC).isoformat(), "cwd": str(self.root)}
        with self.transcript.open("a") as file:
            file.write(json.dumps(row) + "\n")


class Scene(Agent):
    """The agent under judgement. `files` are committed, `uncommitted` are laid over them, and then it starts."""

    def __init__(self, folder, files=None, *, uncommitted=None, git=True):
        self.folder = Path(folder).resolve()
        root = self.folder / "my project"
        root.mkdir(parents=True)
        put(root, files or {})
        if git:
            shell(root, "git init -qb main --template= && git add -A && git commit -qm start --allow-empty")
        put(root, uncommitted or {})
        self.main = Agent(root, self.folder / "host/session.jsonl")
        super().__init__(root, self.folder / "host/session/subagents/agent-self.jsonl")
        self.isolated = False
        self.begin()

    def begin(self):
        """Take the starting snapshot again, after more setting up."""
        time.sleep(CLOCK_SLACK)  # or the files just made would pass for changed since
        self.workspace = Workspace(str(self.root), str(self.folder / "store"), GENERATED)
        self.start = self.workspace.starting_snapshot()

    def agent(self, name, parent=None):
        """Another agent of the session. With `parent="self"`, the one under judgement spawned it."""
        path = self.transcript.with_name(f"agent-{name}.jsonl")
        path.with_suffix(".meta.json").write_text(json.dumps({"parentAgentId": parent} if parent else {}))
        return Agent(self.root, path)

    def person(self, line):
        """Run a line outside any tool call."""
        self.pause()
        output = shell(self.root, line)
        self.pause()
        return output

    def pause(self):
        """Let enough time pass for file times to tell what came before from what comes after."""
        time.sleep(0.05)

    def work(self):
        return Work(
            project=Project(str(self.root)),
            workspace=self.workspace,
            start=self.start,
            end=self.workspace.snapshot(),
            environment=environment(),
            others=NearbyTranscripts(str(self.transcript), str(self.main.transcript)),
            owns_every_change=self.isolated,
            logs=self.folder / "logs",
        )

    def context(self, report=None):
        work = self.work()
        return Context(
            report=report or {},
            transcript=read_transcript(self.transcript),
            workspace=self.workspace,
            start=work.start,
            end=work.end,
            executor=local_executor(work),
            owns_every_change=self.isolated,
            environment=environment(),
            code_root=self.root,
            others=work.others,
        )

    def judge(self, contract, work=None, /, **report):
        """The verdict on a report. The contract needs only its `checks`."""
        source = {"agents": ["worker"], "report": {"type": "object"}} | contract
        compiled = CompiledContract(
            name="work", file="contracts/work.json", digest="sha256:0", agents=[], source=source
        )
        verdict = judge(compiled, work or self.work(), HandIn(json.dumps(report)), read_transcript(self.transcript))
        return Verdict.model_validate(verdict)

    def check(self, check, **report):
        """The result of one check."""
        [result] = self.judge({"checks": [check]}, **report).checks
        return result
