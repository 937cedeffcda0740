"""Unproven work reaches the parent as such, by each route of each real host."""

import pytest

from tests.hosts.claude_code.test_delivery import LINGER
from tests.hosts.claude_code.test_main_and_workflows import OUTPUT, SCHEMA, workflow
from tests.support.hosts import AGENTS, registered, verdicts
from tests.support.shop import DONE, FIX, PROSE
from tests.support.unproven import LACK, PROVE, wanting_proof
from verifier.testing import PARENT, call, spawn

HAND_BACK = call("SubagentHandback", message=DONE[0]["text"])


@pytest.mark.parametrize(
    ("way", "frontmatter", "hand_in"),
    [("sdk", "", DONE), ("hooks", "background: true", DONE), ("hooks", "", HAND_BACK)],
    ids=["foreground", "background", "hand-back"],
)
def test_on_claude_code(shop, way, frontmatter, hand_in):
    wanting_proof(shop)
    shop.agent(frontmatter)
    scripts = {PARENT: [spawn("child", "worker"), LINGER], "child": [FIX, hand_in, hand_in]}
    run = shop.play(way, scripts, auto_mode=hand_in is HAND_BACK)
    assert "VERIFIED, UNPROVEN or REJECTED" in run.requests[0].text
    assert "Add a test" in run.turns("child")[2].news
    assert f"UNPROVEN worker {run.agent_id('child')}: {LACK}" in run.shown_to(PARENT)
    assert (PROSE in run.shown_to(PARENT)) == bool(frontmatter)
    assert shop.verdict(run.agent_id("child"))["attempt"] == 2


def test_in_a_workflow_with_structured_output(shop):
    wanting_proof(shop, agents=["workflow-subagent"])
    run = workflow(shop, {"unable": [FIX, OUTPUT, OUTPUT], "able": [OUTPUT, PROVE, OUTPUT]}, schema=SCHEMA)
    assert "Add a test that runs the code, then call StructuredOutput again" in run.turns("able")[1].news
    told = run.turns(PARENT)[-1].text
    assert "Of 2 checked agents, 0 did not pass and 1 more ended unproven" in told
    assert f"UNPROVEN workflow-subagent {run.agent_id('unable')}: {LACK}" in told
    assert f"VERIFIED workflow-subagent {run.agent_id('able')}" in told


@pytest.mark.parametrize("name", ["codex", "copilot"])
def test_on_the_other_hosts(shop, name):
    wanting_proof(shop, agents=AGENTS)
    run = registered(shop, name).headless({PARENT: [spawn("child")], "child": [FIX, DONE, DONE]})
    [verdict] = verdicts(shop)
    assert (verdict["reason"], verdict["attempt"]) == ("unproven", 2)
    assert "Add a test" in run.turns("child")[2].news
    assert f"UNPROVEN {verdict['agent_type']} {verdict['agent_id']}: {LACK}" in run.turns(PARENT)[-1].text
