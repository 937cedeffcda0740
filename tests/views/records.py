"""Runs and sealed verdicts, written with the store's own functions."""

import os
import time
from itertools import count

from verifier.model.contract import CompiledContract
from verifier.model.project import Project
from verifier.model.run import RunRecord
from verifier.model.verdict import new_check, new_verdict
from verifier.store import evidence, verdicts
from verifier.store.folders import prepare
from verifier.store.runs import AgentRun

HOSTILE = "[bold red]x[/nope] \x1b]0;title\x07 \u202e \ud800 \"'></dd><img src=x><script>document.title=1</script>"


def check(status="passed", name="tests", message="2 passed", claims=()):
    return new_check("tests", status, message, name=name) | {"claims": list(claims)}


class Records:
    def __init__(self, root, key_folder):
        root.mkdir()
        self.root = root
        self.project = Project(str(root))
        self._key_folder = str(key_folder)
        self._jobs = count(1000)

    def start(self, agent_id, agent_type="worker", *, parent=None, session="s1", mode="enforce"):
        contract = CompiledContract(name="work", file="work.json", digest="sha256:0", agents=[agent_type], mode=mode)
        record = RunRecord(
            agent_id=agent_id,
            agent_type=agent_type,
            parent_agent_id=parent,
            session_id=session,
            contract_name="work",
            started_at=time.time(),
            user_folder=self._key_folder,
        )
        run = AgentRun(self.project, record, contract)
        prepare(self.project)
        os.mkdir(run.folder)
        run.create()
        evidence.record(run, "start", contract="work")
        return run

    def call(self, run, tool, summary, *, decision=None, reason="", call_id="t1"):
        decided = {"reason": reason, "enforced": run.enforced} if decision else {}
        evidence.record(run, "call", tool_use_id=call_id, tool=tool, summary=summary, decision=decision, **decided)

    def result(self, run, tool, call_id="t1"):
        evidence.record(run, "result", tool_use_id=call_id, tool=tool, result="ok", latency_ms=5, retries=0)

    def begin_check(self, run, name):
        with run.editing():
            run.state, run.check = "judging", name

    def judge(self, run, *checks, final=True, reason=None, report=None, task=None):
        run.attempt, run.job = run.attempt + 1, str(next(self._jobs))
        reason = reason or ("check_failed" if any(each["status"] == "failed" for each in checks) else None)
        verdict = new_verdict(run.contract, reason, report=report or {}, checks=checks) | {"final": final, "task": task}
        verdicts.publish(run, verdicts.assign(verdict, run))
        return run
