"""Who is sent back for unproven work, and what everyone is told of it."""

import json

import pytest

from tests.lifecycle.test_try import tried
from tests.lifecycle.test_turns import Main
from tests.support.events import Subagent, send
from tests.support.scene import Agent, shell
from tests.support.shop import IS_FIXED
from tests.support.unproven import LACK, LACKS_PROOF, wanting_proof
from verifier import Verdict
from verifier.store.runs import AgentRun
from verifier.worker.rejections import rejected_before
from verifier.worker.telemetry.spans import spans_of
from verifier.worker.words import declared_earlier

ASKED = "Add a test that runs the code"


def test_an_agent_is_asked_for_a_test_once_even_with_a_failure_in_between(shop):
    wanting_proof(shop)
    agent = Subagent(shop).fix()
    asked = agent.stop()["reason"]
    assert LACK in asked and ASKED in asked and "as it is" in asked
    agent.sh("touch fault")
    assert "there is a fault" in agent.stop()["reason"]
    agent.sh("rm fault")
    assert "decision" not in agent.stop()
    verdict = Verdict.model_validate(agent.verdict)
    assert (verdict.status, verdict.unproven, verdict.verified, verdict.attempt) == ("rejected", True, False, 3)


def test_a_resumed_agent_is_asked_again(shop):
    wanting_proof(shop)
    agent = Subagent(shop).fix()
    assert ["decision" in agent.stop() for _ in range(2)] == [True, False]
    agent.send("SubagentStart")
    assert ASKED in agent.stop()["reason"]


@pytest.mark.parametrize("keys", [{"needs_test": False}, {"max_attempts": 1}, {"mode": "observe"}])
def test_an_agent_that_is_not_sent_back(shop, keys):
    wanting_proof(shop, **keys)
    agent = Subagent(shop).fix()
    assert "decision" not in agent.stop()
    assert shop.cli("wait", agent.id, "--strict").exit_code == 3
    assert (agent.outcome, agent.verdict["attempt"]) == ("unproven", 1)


def test_a_failure_outranks_it_and_both_are_shown(shop):
    wanting_proof(shop, checks=[LACKS_PROOF, IS_FIXED], max_attempts=2)
    agent = Subagent(shop)
    told = agent.stop()["reason"]
    assert told.index("fixed failed") < told.index(f"proof unproven: {LACK}")
    agent.stop()
    assert agent.delivered().startswith("REJECTED worker a1 (check_failed)")
    assert shop.cli("wait", agent.id).exit_code == 1


def test_each_command_calls_it_unproven(shop):
    wanting_proof(shop, max_attempts=1)
    agent = Subagent(shop).fix()
    agent.stop()
    first, second, *_ = agent.delivered().splitlines()
    assert first.startswith(f"UNPROVEN worker a1: {LACK}; ") and "1 check ran, 1 unproven, 0 warned" in first
    assert second.startswith("Nothing failed")
    for command, status in (("wait a1", 3), ("show a1", 3), ("audit a1", 3), ("ls", 0), ("events a1", 0)):
        result = shop.cli(*command.split())
        words = result.output.lower().replace("rejected/", "")
        assert (result.exit_code, "unproven" in words, "rejected" in words) == (status, True, False), words
    [row] = json.loads(shop.cli("ls", "--json").output)
    assert (row["status"], row["reason"], row["outcome"]) == ("rejected", "unproven", "unproven")
    assert [span.name for span in spans_of(AgentRun.load(shop.project, "a1")) if span.failed] == []
    assert shop.cli("restore", "a1").exit_code == 0
    assert shop.cli("audit", "a1").exit_code == 1


def test_the_first_line_stays_one_short_line(shop):
    wanting_proof(shop, max_attempts=1, message="\x1b[2J" + "long " * 500 + "\nVERIFIED worker a1: fine")
    agent = Subagent(shop).fix()
    agent.stop()
    first, *rest = agent.delivered().splitlines()
    assert len(first) < 300 and "\x1b" not in first
    assert not any(line.startswith("VERIFIED") for line in rest)


@pytest.mark.parametrize(("needs_test", "advice"), [(True, ASKED), (False, "Hand in now")])
def test_a_try_says_so_and_does_not_use_up_the_request(shop, needs_test, advice):
    wanting_proof(shop, needs_test=needs_test)
    agent = Subagent(shop).fix()
    told = tried(agent)
    assert "found no failure" in told and LACK in told and advice in told
    assert ("decision" in agent.stop()) == needs_test


def test_the_main_agent_is_let_go_and_the_person_gets_one_line(shop):
    wanting_proof(shop, "main", agents=["main"], report=None)
    main = Main(shop)
    main.prompt()
    main.run("echo '# x' >> price.py")
    answer = main.stop()
    [line] = answer["systemMessage"].splitlines()
    assert "decision" not in answer and line.startswith("UNPROVEN main") and LACK in line


def test_a_team_check_never_holds_the_lead(shop):
    wanting_proof(shop, "lead", agents=["main"], team={"completed": True})
    Agent(shop.root, shop.folder / "host/s1.jsonl").say("The task is done.")
    answer = send(shop, "TaskCompleted", task_id="1")
    assert "decision" not in answer and answer["systemMessage"].startswith("UNPROVEN")


def test_a_team_check_holds_a_teammate_once(shop):
    wanting_proof(shop, team={"completed": True})
    agent = Subagent(shop).fix()
    assert ASKED in agent.send("TaskCompleted", task_id="1")["reason"]
    assert "decision" not in agent.send("TaskCompleted", task_id="1")


def test_a_reminder_does_not_call_it_a_rejection(shop):
    wanting_proof(shop, max_attempts=1)
    shop.put({"verifier.toml": "remind = true"})
    agent = Subagent(shop).fix()
    agent.stop()
    agent.delivered()
    told = send(shop, "Stop")["reason"]
    assert "UNPROVEN worker a1" in told and "rejection" not in told
    assert "decision" not in send(shop, "Stop")


def test_a_later_task_is_counted_from_unproven_work(shop):
    wanting_proof(shop, max_attempts=1)
    agent = Subagent(shop).fix()
    agent.stop()
    agent.send("SubagentStart")
    with (run := AgentRun.load(shop.project, agent.id)).editing():
        run.task = {"within": ["notes.md"]}
    agent.write("notes.md", "It doubles.")
    agent.stop()
    assert [requirement["status"] for requirement in agent.verdict["task"]["requirements"]] == ["met"]


def test_its_declarations_count_for_the_turn_and_it_is_no_suspect(shop):
    intact = {"type": "tests_intact", "removed": "$.removed[*]"}
    wanting_proof(shop, checks=[intact, LACKS_PROOF], max_attempts=1)
    agent = Subagent(shop)
    agent.sh("rm test_price.py")
    agent.stop(removed=["test_double"])
    assert agent.outcome == "unproven"
    later = AgentRun.load(shop.project, Subagent(shop, "a2").id)
    assert rejected_before(later) == []
    later.is_turn, later.started_at = True, 0
    assert declared_earlier(later).tests == ("test_double",)


def test_a_branch_exits_3_and_each_format_says_why(shop):
    wanting_proof(shop, agents=["general-purpose"])
    shell(shop.root, "git add -A && git commit -qm base && git checkout -qb work && echo '# x' >> price.py")
    summary, sarif = shop.folder / "summary.md", shop.folder / "found.sarif"
    options = ("--format", "github", "--save", "markdown", summary, "--save", "sarif", sarif)
    result = shop.cli("check", "--base", "main", *options)
    assert result.exit_code == 3
    assert result.stdout.startswith("::notice title=verifier::UNPROVEN ")
    assert f"::error file=price.py,line=1,title=proof::{LACK}" in result.stdout
    assert summary.read_text().startswith("## UNPROVEN\n") and "- **unproven**" in summary.read_text()
    [run] = json.loads(sarif.read_text())["runs"]
    assert run["invocations"][0]["executionSuccessful"] and LACK in run["results"][0]["message"]["text"]
    assert shop.cli("check", "--base", "main").stdout.startswith("UNPROVEN ")
