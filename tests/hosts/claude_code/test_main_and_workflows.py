"""The main agent's gate and a workflow's agents, on the real binary."""

import json

import pytest

from tests.support.scene import environment
from tests.support.shop import DONE, FIX, IS_FIXED
from verifier.hosts.claude_code.registration import register
from verifier.testing import PARENT, call, say
from verifier.testing.script import SCRIPT_TAG

SCHEMA = {"type": "object", "required": ["fixed"], "properties": {"fixed": {"type": "boolean"}}}
OUTPUT = call("StructuredOutput", fixed=True)
TOUCH = call("Bash", command="echo '# x' >> price.py")


@pytest.mark.parametrize("way", ["hooks", "sdk"])
def test_the_main_agent_is_sent_back_and_repairs(shop, way):
    shop.contract("main", agents=["main"], report=None, checks=[IS_FIXED], max_attempts=3)
    run = shop.play(way, {PARENT: [TOUCH, say("Done."), FIX, say("Done.")]})
    assert "verifier checks each turn" in run.requests[0].text
    assert "fixed failed" in run.turns(PARENT)[2].news
    [verdict] = [json.loads(path.read_bytes()) for path in shop.root.glob("verified/*.json")]
    assert (verdict["agent_type"], verdict["attempt"], verdict["evidence"]["changed"]) == ("main", 2, ["price.py"])


def test_a_failing_test_that_was_asked_for_is_unfinished_work(shop):
    shop.put({"price.py": "def double(n):\n    return n * 2\n"})
    shop.cli("init", "--main")
    source = "from price import tax\n\n\ndef test_is_positive():\n    assert tax(100) > 0\n"
    write = call("Write", file_path=str(shop.root / "test_rates.py"), content=source)
    register(shop.root, shared=False)
    host = shop.host(env={"PATH": environment()["PATH"]})
    run = host.headless({PARENT: [write, say("`test_is_positive` is there, for you to satisfy.")]})
    [verdict] = [json.loads(path.read_bytes()) for path in shop.root.glob("rejected/*.json")]
    assert (verdict["reason"], verdict["attempt"], verdict["unfinished"]) == ("check_failed", 1, True)
    assert len(run.turns(PARENT)) == 2


def test_the_person_sees_the_verdict_on_a_terminal(shop):
    shop.contract("main", agents=["main"], report=None, checks=[IS_FIXED])
    register(shop.root, shared=False)
    run = shop.host().terminal({PARENT: [TOUCH, say("Done.")]}, until=lambda run: "REJECTED" in run.output)
    assert len(run.turns(PARENT)) == 2


def workflow(shop, children, others=None, **options):
    calls = (f"await agent({json.dumps(SCRIPT_TAG + json.dumps(name))}, {json.dumps(options)})" for name in children)
    script = f"export const meta = {{name: 'w', description: 'steps'}};\nreturn [{', '.join(calls)}];"
    register(shop.root, shared=False)
    parent = [call("ToolSearch", query="select:Workflow"), call("Workflow", script=script), say("Started.")]
    return shop.host().headless({PARENT: parent} | children | (others or {}), args=["--allowedTools=Workflow"])


def test_every_verdict_reaches_the_parent_with_the_result(shop):
    shop.contract(agents=["workflow-subagent"])
    run = workflow(shop, {"liar": [DONE], "honest": [FIX, DONE]})
    told = run.turns(PARENT)[-1].text
    assert "Of 2 checked agents, 1 did not pass" in told
    assert f"REJECTED workflow-subagent {run.agent_id('liar')}" in told
    assert f"VERIFIED workflow-subagent {run.agent_id('honest')}" in told


def test_an_agent_keeps_its_own_schema_and_is_sent_back_at_its_output(shop):
    shop.contract(agents=["workflow-subagent"], max_attempts=2)
    run = workflow(shop, {"child": [OUTPUT, FIX, OUTPUT]}, schema=SCHEMA)
    assert "structured output" in run.turns("child")[0].text
    assert "fixed failed" in run.turns("child")[1].news
    verdict = shop.verdict(run.agent_id("child"))
    assert (verdict["status"], verdict["attempt"], verdict["report"]) == ("verified", 2, None)
    assert {check["name"]: check["status"] for check in verdict["checks"]}["files_exist"] == "skipped"
    assert '{"fixed":true}' in run.turns(PARENT)[-1].text.replace(" ", "").replace("&quot;", '"')


@pytest.mark.parametrize("policy", [{"spawn": ["other"]}, {"require_contract": True}])
def test_spawn_rules_hold_for_a_workflows_agents(shop, policy):
    shop.contract("main", agents=["main"], report=None, checks=None, policy=policy)
    run = workflow(shop, {"child": [FIX, DONE]})
    assert "n + 2" in (shop.root / "price.py").read_text()
    assert "HALTED workflow-subagent" in run.turns(PARENT)[-1].text


def test_a_required_task_holds_for_an_agent_that_a_workflow_names(shop):
    shop.contract(task="required")
    run = workflow(shop, {"child": [FIX, DONE]}, agentType="worker")
    assert "requires a done-when block" in shop.verdict(run.agent_id("child"))["message"]
