"""The starter is resolved from each kind of start, and pinned."""

import json
import sys

import pytest

from tests.hooks.test_command import CALL, through_the_shell
from tests.support.events import Subagent, send
from tests.support.scene import shell
from verifier.store.runs import AgentRun

BLOCK = '```done-when\n{"tests": ["test_double"]}\n```'


@pytest.fixture(autouse=True)
def starter(shop):
    shop.put({"contracts/work.json": '{"extends": "starter", "max_attempts": 1}'})
    shell(shop.root, "git commit -qam starter")


def passed(verdict):
    return verdict["status"], verdict["tests"]["passed"]


def spawn(shop, agent_type="worker"):
    call = {"subagent_type": agent_type, "prompt": BLOCK}
    return json.dumps(send(shop, "PreToolUse", tool_name="Agent", tool_input=call, tool_use_id="t1"))


def loaded_by(shop, event):
    shop.put({"../python": f'#!/bin/sh\nexec {sys.executable} -X importtime "$@"\n'})
    (shop.folder / "python").chmod(0o755)
    done = through_the_shell(shop, event, str(shop.folder / "python"))
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_an_agent_is_briefed_and_judged_by_its_start(shop):
    agent = Subagent(shop)
    assert "How many pytest tests passed" in json.dumps(agent.briefing)
    assert AgentRun.load(shop.project, "a1").contract.is_resolved
    agent.fix().stop(tests_passed=1)
    assert passed(agent.verdict) == ("verified", 1)


def test_an_adopted_agent_is_judged_by_the_last_commit(shop):
    agent = Subagent(shop, start=False).fix()
    agent.use(command="true")
    agent.stop(tests_passed=1)
    assert passed(agent.verdict) == ("verified", 1)


def test_a_worktree_agent_is_judged_by_its_own_worktree(shop):
    shell(shop.root, "git worktree add -q .claude/worktrees/agent-a1 && git rm -q test_price.py")
    worktree = shop.root / ".claude/worktrees/agent-a1"
    agent = Subagent(shop, cwd=str(worktree))
    agent.root = worktree
    agent.fix().stop(tests_passed=1)
    assert passed(agent.verdict) == ("verified", 1)


def test_a_team_check_runs_the_starters_checks(shop):
    lead = {"extends": "starter", "agents": ["main"], "team": {"completed": True}}
    shop.put({"contracts/main.json": json.dumps(lead), "test_new.py": "def test_new():\n    assert 0\n"})
    send(shop, "TaskCompleted", task_id="1", task_subject="Mend it")
    assert "test_new" in shop.cli("show", "task-1-s1").output


def test_an_agent_that_is_defined_during_a_session_is_covered(shop):
    send(shop, "SessionStart")
    shop.agent(name="late")
    assert "deny" not in spawn(shop, "late")
    shop.agent(name="later")
    assert "You work under the contract" in json.dumps(Subagent(shop, agent_type="later").briefing)


def test_a_block_that_names_tests_needs_a_suite_here(shop):
    assert "deny" not in spawn(shop)
    shell(shop.root, "git rm -q test_price.py")
    assert "runs no suite" in spawn(shop)


def test_a_manifest_that_stays_unreadable_is_an_error_that_names_it(shop):
    shop.put({"package.json": "{"})
    agent = Subagent(shop).fix()
    agent.stop()
    assert (agent.outcome, "package.json" in agent.verdict["message"]) == ("error", True)


def test_a_branch_is_judged_by_what_its_base_holds(shop):
    shell(shop.root, "git checkout -qb work && sed -i 's/n + 2/n * 2/' price.py")
    for options in ([], ["--contract", "contracts/work.json"]):
        assert passed(json.loads(shop.cli("check", "--base", "main", "--json", *options).stdout)) == ("verified", 1)


def test_a_start_that_hits_the_cache_loads_no_model(shop):
    start = {"hook_event_name": "SubagentStart", "agent_type": "worker", "cwd": str(shop.root)}
    assert "verifier.runners.survey" in loaded_by(shop, start | {"agent_id": "a1"})
    shop.put({"price.py": "edited = True\n"})
    loaded = loaded_by(shop, start | {"agent_id": "a2"})
    assert loaded & {"pydantic", "verifier.runners.survey", "verifier.contract.resolving"} == {
        "verifier.contract.resolving"
    }


def test_no_tool_hook_resolves_and_a_turn_is_judged_by_its_start(shop):
    shop.put({"contracts/main.json": '{"extends": "starter", "agents": ["main"]}'})
    Subagent(shop)
    send(shop, "UserPromptSubmit", prompt="Mend it")
    for call in (CALL | {"agent_id": "a1", "agent_type": "worker"}, CALL):
        loaded = loaded_by(shop, call)
        assert "verifier.lifecycle.before_tool" in loaded
        assert not loaded & {"pydantic", "verifier.contract.resolving", "verifier.hosts.codex.registration"}
    shop.put({"price.py": "def double(n):\n    return n * 2\n"})
    try_call = {"tool_name": "Bash", "tool_input": {"command": "verifier try"}, "tool_use_id": "t2"}
    assert "1 passed" in json.dumps(send(shop, "PostToolUse", **try_call, tool_response={}))
