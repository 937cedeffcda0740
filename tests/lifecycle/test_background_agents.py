"""A subagent whose own agents run in the background."""

import json

import pytest

from tests.support.events import Subagent

TERMINAL = {"CLAUDE_CODE_ENTRYPOINT": "cli"}


def launch(parent):
    helper = Subagent(parent.shop, "helper", env=parent.env)
    helper.say("Starting")
    helper.transcript.with_suffix(".meta.json").write_text(json.dumps({"parentAgentId": parent.id}))
    parent.send("PostToolUse", tool_name="Agent", tool_response={"status": "async_launched", "agentId": helper.id})
    return helper


def news(agent):
    return agent.send("PostToolUse", tool_name="Read").get("hookSpecificOutput", {}).get("additionalContext", "")


@pytest.mark.parametrize("parent_type", ["worker", "uncontracted"])
def test_each_verdict_follows_the_next_call_once(shop, parent_type):
    parent = Subagent(shop, "parent", parent_type)
    helper = launch(parent)
    assert news(parent) == ""
    helper.stop()
    assert news(parent).startswith("REJECTED worker helper")
    assert news(parent) == ""
    helper.send("SubagentStart")
    helper.fix().stop()
    assert news(parent).startswith("VERIFIED worker helper")


def test_an_unread_rejection_sends_the_parent_back_at_no_cost(shop):
    parent = Subagent(shop, "parent").fix()
    launch(parent).sh("true")  # and then it reaches its turn limit
    parent.fields["background_tasks"] = []
    assert "REJECTED worker helper (incomplete)" in parent.stop()["reason"]
    assert parent.stop() == {}
    assert (parent.outcome, parent.verdict["attempt"]) == ("verified", 1)


@pytest.mark.parametrize(("tasks", "outcome"), [(["parent", "helper"], None), (["parent", "other"], "no_report")])
def test_waiting_for_its_own_helper_is_not_handing_in(shop, tasks, outcome):
    parent = Subagent(shop, "parent", env=TERMINAL)
    helper = launch(parent)
    parent.fields["background_tasks"] = [{"id": task} for task in tasks]
    if outcome:
        helper.fix().stop()
    assert parent.stop("I will wait.") == {}
    assert parent.outcome == outcome
