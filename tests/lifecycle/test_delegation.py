"""Which spawns are refused, and what a verdict says of a task, a red suite and an answer."""

import json

import pytest

from tests.support.events import Subagent, closing, send
from tests.support.scene import shell
from tests.support.shop import FILES_EXIST, PROSE
from verifier.views.wording.briefings import EXAMPLE_BLOCK, TASK_EXAMPLE
from verifier.views.wording.outcomes import needs_test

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


def refusal(shop, task=None, agent_type="worker", prompt="Work."):
    if task:
        prompt += f"\n```done-when\n{json.dumps(task)}\n```"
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


def example(value, path="test_given.py"):
    source = f"from price import double\n\n\ndef test_given():\n    assert double(7) == {value}\n"
    return f"```done-when-test {path}\n{source}```"


def test_an_example_that_cannot_be_run_refuses_the_spawn(shop):
    assert "no example can be run" in refusal(shop, prompt=example(14))
    assert "check its done-when-test block" in refusal(shop, agent_type="Explore", prompt=example(14))
    shop.contract(checks=[SUITE], task="required")
    assert refusal(shop, prompt=example(14)) == ""
    assert refusal(shop, prompt=example(14, "../test_given.py")).endswith(EXAMPLE_BLOCK)
    assert refusal(shop, prompt=f"{example(14)}\n```done-when\n{{oops\n```").endswith(TASK_EXAMPLE)


def test_later_examples_keep_the_done_when_block_and_a_later_block_replaces_both(shop):
    def task_after(message):
        send(shop, "PreToolUse", tool_name="SendMessage", tool_input={"to": "a1", "message": message})
        agent.send("SubagentStart")
        agent.stop()
        assert agent.outcome == "verified"
        return agent.verdict["task"]["block"]

    shop.contract(checks=[SUITE])
    refusal(shop, prompt=f'{example(14)}\n```done-when\n{{"change": ["price.py"]}}\n```')
    agent = Subagent(shop).fix()
    agent.transcript.with_suffix(".meta.json").write_text('{"toolUseId": "t1"}')
    agent.stop()
    task = task_after(example(14, "test_later.py"))
    assert (task["change"], list(task["examples"])) == (["price.py"], ["test_later.py"])
    assert task_after('```done-when\n{"within": []}\n```') == {"within": []}


def test_an_agent_that_disputes_an_example_is_not_asked_for_a_test(shop):
    shop.contract(checks=[SUITE, {"type": "exercised"}], max_attempts=3)
    shop.put({"price.py": "def double(n):\n    return n * 2\n"})
    refusal(shop, prompt=example(15))
    agent = Subagent(shop)
    agent.transcript.with_suffix(".meta.json").write_text('{"toolUseId": "t1"}')
    agent.write("half.py", "def half(n):\n    return n / 2\n")
    assert "decision" not in agent.stop(disputed_examples=[{"test": "test_given", "why": "It is 14."}])
    assert (agent.outcome, needs_test(agent.verdict)) == ("unproven", True)


@pytest.mark.parametrize(("why", "outcome"), [("test_half still fails", "blocked"), ("No time", "check_failed")])
def test_an_agent_that_gives_up_an_item_is_sent_back_only_for_a_failure_that_it_does_not_name(shop, why, outcome):
    shop.contract(checks=[SUITE], max_attempts=3)
    refusal(shop, {"items": ["Mend double", "Add half"]})
    agent = Subagent(shop).fix()
    agent.transcript.with_suffix(".meta.json").write_text('{"toolUseId": "t1"}')
    agent.write("test_half.py", "import price\n\n\ndef test_half():\n    assert price.half(4) == 2\n")
    items = [{"item": 1, "done": True, "files": ["price.py"]}, {"item": 2, "done": False, "why": why}]
    answer = agent.stop(task_items=items)
    assert (agent.outcome, "decision" in answer) == (outcome, outcome == "check_failed")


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
