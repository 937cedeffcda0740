"""Whatever breaks, the parent gets a clear rejection: never a pass, and never a hang."""

import errno
import os
import shutil
import signal
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.events import Subagent, closing, eventually
from tests.support.shop import FILES_EXIST
from verifier.store import queue, verdicts, workers
from verifier.store.folders import prepare
from verifier.store.installation import PACKAGE
from verifier.store.runs import AgentRun
from verifier.suite.sharing import SharedRuns
from verifier.worker.jobs import work_on


def command(line, **keys):
    return {"type": "command", "run": ["sh", "-c", line], **keys}


def kill_worker(shop):
    os.kill(eventually(lambda: workers.pid(shop.project)), signal.SIGKILL)


def assert_error(agent, words):
    assert agent.delivered().startswith(f"REJECTED worker {agent.id} (error)")
    assert words in agent.delivered()
    assert not list(agent.root.glob("verified/*.json"))


def test_a_worker_killed_mid_check_costs_a_retry(shop):
    shop.contract(checks=[command("[ -e ../began ] || { touch ../began; sleep 60; }")])
    agent = Subagent(shop)
    with ThreadPoolExecutor() as threads:
        threads.submit(agent.stop)
        eventually((shop.folder / "began").exists)
        kill_worker(shop)
    assert (agent.outcome, agent.verdict["attempt"]) == ("verified", 1)


def test_a_job_that_keeps_killing_its_worker_ends_as_an_error(shop):
    agent = Subagent(shop).fix()
    workers.stop(shop.project)
    job_id = queue.submit(AgentRun.load(shop.project, "a1"), "stop", os.environ, message=closing())
    for _ in range(6):
        queue.count_try(shop.project, job_id)
    assert_error(agent, "The worker died 6 times")


def test_suspect_jobs_take_turns_in_the_workspace_and_outlive_the_worker(shop):
    shop.contract(checks=[command("mkdir ../busy && echo >> ../runs && sleep .4 && rmdir ../busy")])
    agents = [Subagent(shop, f"a{number}") for number in range(3)]
    workers.stop(shop.project)
    for agent in agents:
        agent.say(closing())
        job_id = queue.submit(AgentRun.load(shop.project, agent.id), "stop", os.environ, message=closing())
        queue.count_try(shop.project, job_id)
        queue.count_try(shop.project, job_id)
    workers.ensure(shop.project, os.environ)
    eventually((shop.folder / "runs").exists)
    kill_worker(shop)
    assert [agent.delivered().split()[0] for agent in agents] == ["VERIFIED"] * 3
    assert (shop.folder / "runs").read_text() == "\n" * 3


def test_an_agent_whose_record_was_deleted_is_judged_from_the_last_commit(shop):
    honest, liar = Subagent(shop, "a1").fix(), Subagent(shop, "a2")
    workers.stop(shop.project)
    shutil.rmtree(shop.state)
    honest.stop()
    liar.stop(files=["ghost.py"])
    assert (honest.outcome, liar.outcome) == ("verified", "check_failed")


def test_a_state_folder_deleted_while_a_hook_waits(shop):
    shop.contract(checks=[command(f"rm -rf '{shop.state}'")])
    agent = Subagent(shop)
    assert "decision" not in agent.stop()
    assert_error(agent, "was deleted")


def test_a_state_folder_that_cannot_be_made(shop):
    shop.state.parent.mkdir(parents=True)
    shop.state.write_text("a file in the way")
    agent = Subagent(shop).fix()
    assert str(shop.state) in agent.briefing["systemMessage"]
    agent.stop()
    assert_error(agent, str(shop.state))


def test_a_full_disk(shop, monkeypatch):
    def full(path, *_, **__):
        raise OSError(errno.ENOSPC, "No space left on device", path)

    agent = Subagent(shop).fix()
    agent.say(closing())
    workers.stop(shop.project)
    job_id = queue.submit(AgentRun.load(shop.project, "a1"), "stop", os.environ, message=closing())
    monkeypatch.setattr(verdicts, "write_bytes", full)
    work_on(shop.project, job_id, queue.claim(shop.project, job_id), SharedRuns(1, 0, shop.project.workspace_locks))
    monkeypatch.setattr(workers, "ensure", lambda *_: False)
    assert_error(agent, "could not be stored")


def test_a_removed_worktree(shop):
    worktree = shop.root / ".claude/worktrees/agent-a1"
    subprocess.run(["git", "worktree", "add", "-q", worktree], cwd=shop.root, check=True)
    agent = Subagent(shop, cwd=str(worktree))
    shutil.rmtree(worktree)
    agent.stop()
    assert_error(agent, "is gone")


def test_a_missing_transcript_that_a_check_needs(shop):
    shop.contract(checks=[{"type": "tool_used", "tool": "Write"}])
    agent = Subagent(shop).fix()
    agent.transcript.unlink()
    agent.send("SubagentStop", agent_transcript_path=str(agent.transcript), last_assistant_message=closing())
    assert_error(agent, "is missing")


def test_an_agent_whose_host_died_ends_as_incomplete(shop):
    with subprocess.Popen(["sleep", "60"]) as host:
        agent = Subagent(shop, env={"CLAUDE_PID": str(host.pid)})
        host.kill()
    assert eventually(lambda: agent.outcome) == "incomplete"


def test_an_upgrade_ends_the_worker(shop, tmp_path, monkeypatch):
    package = shutil.copytree(PACKAGE, tmp_path / "site/verifier")
    launch = workers.command("verifier-worker", str(shop.root))
    launch[3:5] = [launch[3].replace("append(", "insert(0, "), str(package.parent)]
    prepare(shop.project)
    with monkeypatch.context() as patch:
        patch.setattr(workers, "command", lambda *_: launch)
        agent = Subagent(shop).fix()
    old = eventually(lambda: workers.pid(shop.project))
    (package / "__init__.py").touch()
    eventually(lambda: workers.pid(shop.project) != old)
    agent.stop()
    assert agent.outcome == "verified"


def test_a_slow_check_holds_up_no_other_verdict(shop):
    shop.contract("slow", agents=["slow"], checks=[command("touch ../began; until [ -e ../go ]; do sleep .05; done")])
    shop.contract(checks=[FILES_EXIST])
    slow, quick = Subagent(shop, "a1", "slow"), Subagent(shop, "a2")
    with ThreadPoolExecutor() as threads:
        threads.submit(slow.stop)
        eventually((shop.folder / "began").exists)
        quick.stop()
        outcomes = (slow.outcome, quick.outcome)
        (shop.folder / "go").touch()
    assert outcomes == (None, "verified")


def test_eight_agents_on_one_tree_share_a_run(shop):
    shop.contract(checks=[{"type": "tests", "run": ["sh", "-c", "echo >> ../runs; sleep .5"]}])
    agents = [Subagent(shop, f"a{number}") for number in range(8)]
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(Subagent.stop, agents))
    assert {agent.outcome for agent in agents} == {"verified"}
    assert (shop.folder / "runs").read_text() == "\n"


def test_checks_get_the_hooks_environment_which_is_not_left_on_disk(shop):
    shop.contract(checks=[command('[ "${#SECRET}" = 12 ]')])
    agent = Subagent(shop)
    agent.env = {"SECRET": "open sesame!"}
    agent.stop()
    assert agent.outcome == "verified"
    eventually(lambda: not queue.pending(shop.project))
    assert not any(b"sesame" in path.read_bytes() for path in shop.state.rglob("*") if path.is_file())
    assert stat.S_IMODE(shop.state.stat().st_mode) == 0o700


@pytest.mark.parametrize("summary", ["[" * 5000 + "]" * 5000, '"' + "x" * 20_000_000 + '"'], ids=["deep", "large"])
def test_a_report_past_a_limit_is_refused(shop, summary):
    agent = Subagent(shop).fix()
    agent.stop(f'```json\n{{"files": [], "summary": {summary}}}\n```')
    assert agent.outcome == "no_report"
    assert " than " in agent.verdict["message"]


def test_a_stuck_worker_costs_one_verdict_and_is_replaced(shop, monkeypatch):
    agent = Subagent(shop).fix()
    os.kill(eventually(lambda: workers.pid(shop.project)), signal.SIGSTOP)
    with monkeypatch.context() as patch:
        patch.setattr(workers, "SILENT_SECONDS", 0.3)
        agent.stop()
    assert_error(agent, "silent")
    later = Subagent(shop, "a2")
    later.stop()
    assert later.outcome == "verified"
