"""Checks that outlast the host's patience, and checks that are stopped."""

import json
import os
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.events import Subagent, closing, eventually, send
from tests.support.shop import DONE, FIX, VERIFIER
from verifier.hosts.claude_code.events import STALL_VARIABLE
from verifier.store import workers
from verifier.store.runs import AgentRun
from verifier.testing import PARENT, call, spawn

IMPATIENT = {STALL_VARIABLE: "30"}


class SlowCheck:
    """It notes each of its runs, and ends only once it is let go."""

    def __init__(self, shop, first="", **contract):
        self._runs, self._go = shop.folder / "runs", shop.folder / "go"
        self._runs.touch()
        script = f'{first}\necho $$ >> "$0"; until [ -e "$1" ]; do sleep 0.05; done; grep -qF "n * 2" price.py'
        check = {"type": "command", "name": "fixed", "run": ["sh", "-c", script, str(self._runs), str(self._go)]}
        shop.contract(checks=[check], **{"max_attempts": 2} | contract)

    @property
    def runs(self):
        return [int(pid) for pid in self._runs.read_text().split()]

    @property
    def is_running(self):
        return any(map(is_alive, self.runs))

    def let_go(self):
        self._go.touch()


def is_alive(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


def held(shop, *, is_fixed=True):
    agent = Subagent(shop, env=IMPATIENT)
    if is_fixed:
        agent.fix()
    assert "checks are still running" in agent.stop()["reason"]
    return agent


def told(answer):
    return answer["hookSpecificOutput"]["additionalContext"]


@pytest.mark.parametrize("way", ["hooks", "sdk"])
def test_an_agent_is_sent_back_by_checks_that_outlast_the_real_host(shop, way):
    slow = SlowCheck(shop)

    def wait(request):
        assert "checks are still running" in request.news
        threading.Timer(7, slow.let_go).start()
        return call("Bash", command="ls")

    run = shop.play(
        way, {PARENT: [spawn("child", "worker")], "child": [DONE, wait, FIX, DONE]}, env={STALL_VARIABLE: "6000"}
    )
    assert "fixed failed" in run.turns("child")[2].news
    assert "VERIFIED worker" in run.shown_to(PARENT)
    assert shop.verdict(run.agent_id("child"))["attempt"] == 2


def test_waiting_spends_no_attempt_and_no_second_run(shop):
    slow = SlowCheck(shop)
    agent = held(shop)
    assert "checks are still running" in agent.stop("I am waiting.")["reason"]
    slow.let_go()
    assert "checks have ended" in told(agent.use(command="ls"))
    assert agent.stop("Done.") == {}
    assert "Mended double" in agent.delivered()
    assert (agent.outcome, agent.verdict["attempt"], len(slow.runs)) == ("verified", 1, 1)


def test_a_change_after_the_wait_does_not_get_the_old_verdict(shop):
    slow = SlowCheck(shop)
    agent = held(shop)
    slow.let_go()
    agent.use("Write", file_path=str(shop.root / "price.py"))
    assert agent.verdict is None
    agent.write("price.py", "")
    agent.env = None
    assert "(attempt 1 of 2)" in agent.stop()["reason"]


def test_another_report_after_the_wait_is_judged_too(shop):
    slow = SlowCheck(shop)
    agent = held(shop)
    slow.let_go()
    agent.env = None
    assert "was not accepted" in agent.stop(files="no list")["reason"]


def test_an_agent_that_leaves_before_its_checks_end_gets_their_verdict(shop):
    slow = SlowCheck(shop)
    agent = held(shop, is_fixed=False)
    agent.say("I am waiting.")
    with ThreadPoolExecutor() as threads:
        delivery = threads.submit(agent.delivered)
        eventually(lambda: AgentRun.load(shop.project, agent.id).has_left)
        slow.let_go()
    assert "(check_failed)" in delivery.result()
    assert len(slow.runs) == 1


def test_a_parents_stop_does_not_wait_too_long_for_its_background_agent(shop):
    slow = SlowCheck(shop)
    parent = Subagent(shop, "p1", "planner", env=IMPATIENT)
    child = held(shop)
    parent.send("PostToolUse", tool_name="Agent", tool_input={}, tool_response={"agentId": child.id})
    assert f"PENDING worker {child.id}" in parent.send("SubagentStop", background_tasks=[])["reason"]
    slow.let_go()
    assert f"VERIFIED worker {child.id}" in told(parent.send("PostToolUse", tool_name="Read", tool_input={}))


def halt(shop, agent):
    assert shop.run("halt", agent.id).returncode == 0


def end_session(shop, _):
    send(shop, "SessionEnd")


def kill_agent(shop, agent):
    head = f"<task-id>{agent.id}</task-id><status>killed</status>"
    send(shop, "UserPromptSubmit", prompt=f"<task-notification>{head}</task-notification>")


@pytest.mark.parametrize("interrupt", [halt, end_session, kill_agent])
def test_a_running_check_is_stopped(shop, interrupt):
    slow = SlowCheck(shop)
    agent = held(shop)
    eventually(lambda: slow.runs)
    interrupt(shop, agent)
    assert eventually(lambda: agent.outcome) == "incomplete"
    assert agent.verdict["final"]
    assert (slow.is_running, len(slow.runs)) == (False, 1)


def test_what_a_stopped_check_wrote_is_undone_and_what_a_person_wrote_is_not(shop):
    slow = SlowCheck(shop, first="echo x >> test_price.py; echo x > made.txt")
    before = (shop.root / "test_price.py").read_text()
    agent = held(shop)
    eventually(lambda: slow.runs)
    shop.put({"notes.txt": "mine"})
    halt(shop, agent)
    assert eventually(lambda: agent.outcome) == "incomplete"
    assert (shop.root / "test_price.py").read_text() == before
    assert [path.name for path in shop.root.glob("*.txt")] == ["notes.txt"]
    assert not slow.is_running


def test_a_halt_stops_a_try(shop):
    slow = SlowCheck(shop)
    agent = Subagent(shop).fix()
    with ThreadPoolExecutor() as threads:
        tried = threads.submit(agent.send, "PostToolUse", tool_name="Bash", tool_input={"command": "verifier try"})
        eventually(lambda: slow.runs)
        halt(shop, agent)
    assert "The agent was halted" in told(tried.result())
    assert not slow.is_running


@pytest.mark.parametrize("asks_again", [Subagent.stop, Subagent.delivered])
@pytest.mark.parametrize("end", [lambda hook: hook.send_signal(signal.SIGKILL), lambda hook: hook.stdout.close()])
def test_a_hook_that_is_lost_stops_the_check_and_loses_no_verdict(shop, end, asks_again):
    slow = SlowCheck(shop)
    agent = Subagent(shop).fix()
    agent.say(closing())
    event = {"hook_event_name": "SubagentStop", "agent_id": agent.id, "agent_type": agent.type, "session_id": "s1"}
    event |= {"agent_transcript_path": str(agent.transcript), "last_assistant_message": closing()}
    with subprocess.Popen([VERIFIER, "hook"], cwd=shop.root, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as hook:
        hook.stdin.write(json.dumps(event).encode())
        hook.stdin.close()
        eventually(lambda: slow.runs)
        end(hook)
        assert eventually(lambda: agent.outcome) == "incomplete"
    assert not slow.is_running
    assert workers.is_alive(shop.project)
    slow.let_go()
    asks_again(agent)
    assert agent.outcome == "verified"
