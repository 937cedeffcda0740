"""A task reaches the verdict on every route of the real binary."""

import json

import pytest

from tests.support.shop import CLAIMS, DONE, FIX
from verifier.testing import PARENT, call, spawn
from verifier.testing.script import SCRIPT_TAG

NOTES = {"change": ["NOTES.md"]}


def block(task):
    return f"\n```done-when\n{json.dumps(task)}\n```"


def delegate(script, task, **options):
    return spawn(script, "worker", prompt=f'{SCRIPT_TAG}"{script}"{block(task)}', **options)


def statuses(shop, run, script="child"):
    return [each["status"] for each in shop.verdict(run.agent_id(script))["task"]["requirements"]]


@pytest.mark.parametrize("way", ["hooks", "sdk"])
def test_a_background_agent_is_held_to_its_task(shop, way):
    shop.put({"verifier.toml": "foreground = false"})
    scripts = {PARENT: [delegate("child", NOTES), call("Bash", command="sleep 3")], "child": [FIX, DONE]}
    run = shop.play(way, scripts)
    assert statuses(shop, run) == ["unmet"]
    assert "task_items" in run.turns("child")[0].text


def test_a_hand_back_is_held_to_its_task(shop):
    hand_back = call("SubagentHandback", message=json.dumps(CLAIMS))
    scripts = {PARENT: [delegate("child", NOTES, run_in_background=False)], "child": [FIX, hand_back]}
    assert "0 of 1 requirement met" in shop.play("hooks", scripts, auto_mode=True).shown_to(PARENT)


def test_a_nested_agent_has_its_own_task(shop):
    scripts = {
        PARENT: [delegate("child", {"change": ["price.py"]})],
        "child": [delegate("inner", NOTES), DONE],
        "inner": [FIX, DONE],
    }
    run = shop.play("hooks", scripts)
    assert (statuses(shop, run), statuses(shop, run, "inner")) == (["met"], ["unmet"])


def resumed_with(shop, message):
    def resume(_request):
        [verdict] = shop.root.glob("verified/*.json")
        return call("SendMessage", to=verdict.stem, summary="More", message=message)

    load = call("ToolSearch", query="select:SendMessage")
    parent = [delegate("child", {"change": ["price.py"]}), load, resume, call("Bash", command="sleep 3")]
    return shop.play("hooks", {PARENT: parent, "child": [FIX, DONE]})


@pytest.mark.parametrize(("follow_up", "subject"), [("", "price.py"), (block(NOTES), "NOTES.md")], ids=["kept", "new"])
def test_a_resumed_agent(shop, follow_up, subject):
    run = resumed_with(shop, f"Go on.{follow_up}")
    assert len(run.turns("child")) == 3
    assert shop.verdict(run.agent_id("child"))["task"]["requirements"][0]["subject"] == subject


def test_a_new_block_does_not_count_the_work_that_was_verified(shop):
    run = resumed_with(shop, f"Now only read.{block({'within': []})}")
    [requirement] = shop.verdict(run.agent_id("child"))["task"]["requirements"]
    assert (requirement["key"], requirement["status"]) == ("within", "met")


def test_a_task_needs_no_transcript(shop):
    shop.cli("init")
    scripts = {PARENT: [delegate("child", NOTES)], "child": [FIX, DONE]}
    assert statuses(shop, shop.host().headless(scripts, args=["--no-session-persistence"])) == ["unmet"]


@pytest.mark.parametrize(("word", "status"), [("triple", "met"), ("double", "unmet")])
def test_a_search_that_must_find_nothing(shop, word, status):
    line = f"! git grep -q {word} price.py"
    scripts = {PARENT: [delegate("child", {"commands": [line]})], "child": [FIX, call("Bash", command=line), DONE]}
    assert statuses(shop, shop.play("hooks", scripts)) == [status]
