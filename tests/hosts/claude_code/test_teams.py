import pytest

from tests.support.shop import DONE, FIX, IS_FIXED
from verifier.testing import PARENT, call, say, spawn

WAYS = pytest.mark.parametrize("way", ["hooks", "sdk"])
TASK_TOOLS = {"CLAUDE_CODE_ENABLE_TODO_TOOLS": "1"}
LOAD = call("ToolSearch", query="select:TaskCreate,TaskUpdate")
COMPLETE = call("TaskUpdate", taskId="1", status="completed")


def create(description):
    return call("TaskCreate", subject="Mend double", description=description)


@WAYS
def test_a_task_must_have_the_required_form(shop, way):
    form = {"properties": {"description": {"pattern": "Done when"}}}
    shop.contract("team", agents=["main"], report=None, checks=[], team={"task": form}, max_attempts=3)
    run = shop.play(way, {PARENT: [LOAD, create("Somehow"), create("Done when it doubles")]}, env=TASK_TOOLS)
    refused, accepted = (turn.news for turn in run.turns(PARENT)[2:4])
    assert "not in the form that contracts/team.json requires" in refused
    assert "created successfully" in accepted


@WAYS
def test_a_task_is_not_completed_until_the_checks_pass(shop, way):
    shop.contract("team", agents=["main"], report=None, checks=[IS_FIXED], team={"completed": True}, max_attempts=3)
    run = shop.play(way, {PARENT: [LOAD, create("Mend it"), COMPLETE, FIX, COMPLETE]}, env=TASK_TOOLS)
    assert "fixed failed" in run.turns(PARENT)[3].news
    assert "Updated task" in run.turns(PARENT)[5].news


@WAYS
def test_a_parent_is_reminded_once_of_a_rejection(shop, way):
    shop.put({"verifier.toml": "remind = true"})
    run = shop.play(way, {PARENT: [spawn("child", "worker"), say("All done"), say("It is not done")], "child": [DONE]})
    assert len(run.turns(PARENT)) == 3
    assert "Nothing has superseded these rejections" in run.turns(PARENT)[2].news


def play_team(shop, replies, until):
    shop.cli("init")
    scripts = {PARENT: [spawn("child", "worker", name="ada")], "child": replies}
    return shop.host({"CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS": "1"}).terminal(scripts, until=until)


def test_a_teammate_cannot_go_idle_until_the_checks_pass(shop):
    shop.contract(team={"idle": True}, max_attempts=2)
    run = play_team(shop, [DONE, DONE, FIX, DONE], lambda run: "Mended double" in run.shown_to(PARENT))
    assert "Mend this before you stop" in run.turns("child")[2].news
    assert len(list(shop.root.glob("verified/aada-*.json"))) == 1


def test_a_teammate_is_bound_by_its_type_and_its_lead_hears_of_a_rejection(shop):
    run = play_team(shop, [DONE], lambda run: "REJECTED worker aada-" in run.shown_to(PARENT))
    assert "fixed failed" in run.shown_to(PARENT)
