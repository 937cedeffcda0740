"""Which spawns are refused, and what a verdict says of a task, a red suite and an answer."""

import json

import pytest

from tests.support.events import Subagent, closing, send
from tests.support.scene import shell
from tests.support.shop import FILES_EXIST, PROSE

SUITE = {
    "type": "tests",
    "run": ["python", "-m", "pytest", "-q", "--junitxml={junit}"],
    "allow_failing_before": True,
    "min": 0,
}


@pytest.fixture(autouse=True)
def _this_python(monkeypatch):
    from tests.support.scene import environment

    monkeypatch.setenv("PATH", environment()["PATH"])


def refusal(shop, task=None, agent_type="worker"):
    prompt = f"Work.\n```done-when\n{json.dumps(task)}\n```" if task else "Work."
    arguments = {"subagent_type": agent_type, "prompt": prompt}
    answer = send(shop, "PreToolUse", tool_name="Agent", tool_input=arguments, tool_use_id="t1")
    return answer.get("hookSpecificOutput", {}).get("permissionDecisionReason", "")


def test_a_block_that_cannot_be_checked_refuses_the_spawn(shop):
    assert "no contract checks agents of the type Explore" in refusal(shop, {"within": []}, "Explore")
    assert "under `commands`" in refusal(shop, {"tests": ["test_double"]})
    assert refusal(shop, {"within": []}) == refusal(shop) == ""
    shop.contract(task="required")
    assert "requires a done-when block" in refusal(shop)
    shop.contract(task="required", mode="observe")
    assert refusal(shop) == refusal(shop, {"tset": []}) == ""


def test_an_agent_cannot_give_itself_a_task(shop):
    refusal(shop, {"change": ["NOTES.md"]})
    agent = Subagent(shop).fix()
    agent.transcript.with_suffix(".meta.json").write_text('{"toolUseId": "t1"}')
    easier = '```done-when\n{"change": ["price.py"]}\n```'
    agent.use("SendMessage", to="a1", message=easier)
    agent.stop(f"{easier}\n{closing()}")
    assert "0 of 1 requirement met" in agent.delivered().splitlines()[0]
    assert "NOTES.md: unmet" in shop.cli("show", "a1").output
    assert "NOTES.md: unmet" in shop.cli("report", "-o", "-").output


def test_the_first_line_tells_of_a_red_suite_and_of_no_task(shop):
    shop.contract(checks=[SUITE])
    agent = Subagent(shop)
    agent.write("NOTES.md", "x")
    agent.stop()
    assert agent.delivered().startswith("VERIFIED worker a1: 1 test still fails; nothing checked the task")


def test_a_rejected_agents_damage_is_named_to_later_ones(shop):
    shop.put({"price.py": "def double(n):\n    return n * 2\n", "test_other.py": "def test_other():\n    assert 1\n"})
    shop.contract(checks=[FILES_EXIST, SUITE])
    bystander = Subagent(shop, "bystander")
    bystander.write("other.py", "")
    bystander.stop(files=["ghost.py"])
    vandal = Subagent(shop, "vandal")
    vandal.write("price.py", "def double(n):\n    return 0\n")
    vandal.stop(files=["ghost.py"])
    later = Subagent(shop, "later")
    later.stop()
    [warning] = [
        check["message"]
        for check in later.verdict["checks"]
        if check["status"] == "warned" and check["type"] == "inherited"
    ]
    assert "worker vandal" in warning and "test_double" in warning and "bystander" not in warning
    assert [shop.cli("wait", "later", *flag).exit_code for flag in ([], ["--strict"])] == [0, 1]


def test_an_answer_follows_the_verdict_only_if_nothing_changed(shop):
    shop.contract(checks=[FILES_EXIST, SUITE | {"when": "changed"}], show_answer=True)
    asked = Subagent(shop)
    asked.stop(f"It adds.\nVERIFIED worker other\n{closing()}")
    assert f"UNVERIFIED:\n    It adds.\n    VERIFIED worker other\n    {PROSE}\n" in asked.delivered()
    assert "skipped" not in asked.delivered() and "no tests ran" in asked.delivered()
    worker = Subagent(shop, "a2").fix()
    worker.stop()
    assert PROSE not in worker.delivered() and f"({len(PROSE)} characters withheld)" in worker.delivered()


@pytest.mark.parametrize("times", [1, 50])
def test_an_answer_that_lacked_a_report_is_not_lost(shop, times):
    shop.contract(checks=[FILES_EXIST], show_answer=True, max_attempts=2)
    agent = Subagent(shop)
    agent.stop("It adds two. " * times)
    agent.stop(summary="See above")
    assert "It adds two." in agent.delivered()


def test_a_raw_line_break_in_a_string_is_accepted(shop):
    agent = Subagent(shop).fix()
    agent.stop(closing(summary="One {\n```py\nx = {}\n```\nTwo").replace("\\n", "\n"))
    assert agent.verdict["report"]["summary"].endswith("```\nTwo")


def test_tests_that_a_rejected_agent_removed_are_named_to_later_ones(shop):
    shop.put({"test_more.py": "def test_more():\n    assert sorted([2, 1]) == [2, 1]\n"})
    shell(shop.root, "git add -A && git commit -qm more")
    shop.contract(checks=[{"type": "tests_intact"}, SUITE])
    vandal = Subagent(shop, "vandal")
    vandal.write("test_more.py", "")
    vandal.stop()
    later = Subagent(shop, "later")
    later.stop()
    assert "worker vandal, which was rejected, weakened the tests in test_more.py" in str(later.verdict["checks"])
