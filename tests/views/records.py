"""Runs and sealed verdicts, written with the store's own functions."""

import os
import time
from itertools import count

from verifier.model.public_verdict import Verdict
from verifier.store import evidence, verdicts
from verifier.store.project import Project
from verifier.store.runs import Run

HOSTILE = "[bold red]x[/nope] \x1b]0;title\x07 \u202e \ud800 \"'></dd><img src=x><script>document.title=1</script>"


def check(status="passed", name="tests", message="2 passed", claims=()):
    return {"type": "tests", "name": name, "status": status, "message": message, "claims": list(claims)}


class Records:
    def __init__(self, root, key_folder):
        root.mkdir()
        self.root = root
        self.project = Project(str(root))
        self._key_folder = str(key_folder)
        self._jobs = count(1000)

    def start(self, agent_id, agent_type="worker", *, parent=None, session="s1", mode="enforce"):
        contract = {"name": "work", "digest": "sha256:0", "version": 1, "mode": mode, "verifies": True}
        record = {"agent_type": agent_type, "parent_agent_id": parent, "session_id": session, "contract": "work"}
        record |= {"state": "running", "attempt": 0, "started_at": time.time(), "user_folder": self._key_folder}
        run = Run(self.project, agent_id, record, contract)
        self.project.prepare()
        os.mkdir(run.folder)
        run.create()
        evidence.record(run, "start", contract="work")
        return run

    def call(self, run, tool, summary, *, decision=None, reason="", call_id="t1"):
        decided = {"reason": reason, "enforced": run.enforced} if decision else {}
        evidence.record(run, "call", tool_use_id=call_id, tool=tool, summary=summary, decision=decision, **decided)

    def result(self, run, tool, call_id="t1"):
        evidence.record(run, "result", tool_use_id=call_id, tool=tool, result="ok", latency_ms=5, retries=0)

    def judge(self, run, *checks, final=True, reason=None, report=None):
        run.save(attempt=run["attempt"] + 1, job=str(next(self._jobs)))
        reason = reason or ("check_failed" if any(each["status"] == "failed" for each in checks) else None)
        outcome = {"status": "rejected" if reason else "verified", "reason": reason, "final": final}
        verdict = Verdict(**outcome, **verdicts.identity(run), checks=list(checks), report=report or {})
        verdicts.publish(run, verdict.model_dump())
        return run
