"""Run a real host against a scripted model, with no key and no network.

Only the model's replies are scripted. Tools, hooks, transcripts and delivery are the host's own.

    run = Host(project, home).headless({
        PARENT: [spawn("writer", run_in_background=False)],
        "writer": [call("Write", file_path="notes.md", content="Hello"), say("Done.")],
    })
    assert "Done." in run.shown_to(PARENT)

`Host` is Claude Code. `CodexHost` and `CopilotHost` play the same scripts with their own tools.
The scripts `examiner` and `reviewer` answer those checks: `[answer(findings=[])]`.
"""

from verifier.testing.codex import CodexHost
from verifier.testing.copilot import CopilotHost
from verifier.testing.host import Host
from verifier.testing.model import ScriptedModel
from verifier.testing.process import HostError
from verifier.testing.script import PARENT, Blocks, Reply, Request, Run, Scripts, answer, call, report, say, spawn

__all__ = [
    "PARENT",
    "Blocks",
    "CodexHost",
    "CopilotHost",
    "Host",
    "HostError",
    "Reply",
    "Request",
    "Run",
    "ScriptedModel",
    "Scripts",
    "answer",
    "call",
    "report",
    "say",
    "spawn",
]
