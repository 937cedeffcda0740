"""Steering by a person, by a parent over MCP, and by tripwires, on the real binary."""

import json
import threading

import pytest

from tests.support.events import eventually
from tests.support.shop import DONE
from verifier.hosts.claude_code.settings_files import LOCAL
from verifier.testing import PARENT, call, spawn

WAYS = pytest.mark.parametrize("way", ["hooks", "sdk"])
TOUCH = call("Bash", command="touch ran")
PARENT_SCRIPT = {PARENT: [spawn("child", "worker")]}


@pytest.fixture(autouse=True)
def _no_checks(shop):
    shop.contract(checks=[])


def after_order(shop, command, *words):
    """A reply that comes just after a person has given an order."""

    def reply(request):
        assert shop.run(command, request.agent_id[:8], *words).returncode == 0
        return TOUCH

    return reply


@WAYS
def test_redirect(shop, way):
    run = shop.play(way, PARENT_SCRIPT | {"child": [after_order(shop, "redirect", "Use the real search"), DONE]})
    assert "Use the real search" in run.turns("child")[1].news
    assert shop.outcome(run.agent_id("child")) == "verified"


@WAYS
def test_halt(shop, way):
    run = shop.play(way, PARENT_SCRIPT | {"child": [after_order(shop, "halt", "Wrong task"), DONE]})
    assert not (shop.root / "ran").exists()
    assert "(incomplete)" in run.shown_to(PARENT)
    assert "Wrong task" in run.shown_to(PARENT)


@WAYS
def test_pause_holds_a_call_until_resume(shop, way):
    ran_while_paused = []

    def pause(request):
        def resume():
            ran_while_paused.append((shop.root / "ran").exists())
            shop.run("resume", request.agent_id)

        reply = after_order(shop, "pause")(request)
        threading.Timer(1.5, resume).start()
        return reply

    run = shop.play(way, PARENT_SCRIPT | {"child": [pause, DONE]})
    assert ran_while_paused == [False]
    assert (shop.root / "ran").exists()
    assert shop.outcome(run.agent_id("child")) == "verified"


def test_a_pause_that_outlasts_the_deadline_denies_the_call_and_stays(shop):
    shop.put({"verifier.toml": "pause_seconds = 0.2"})
    run = shop.play("hooks", PARENT_SCRIPT | {"child": [after_order(shop, "pause"), TOUCH, DONE]})
    assert run.shown_to("child").count("You are paused") == 2
    assert not (shop.root / "ran").exists()


def test_an_agent_with_no_contract_can_be_steered(shop):
    scripts = {PARENT: [spawn("child", run_in_background=False)], "child": [after_order(shop, "halt"), DONE]}
    assert len(shop.play("hooks", scripts).turns("child")) == 1
    assert not (shop.root / "ran").exists()


@WAYS
def test_tripwires_redirect_and_then_halt(shop, way):
    wires = [{"calls": 1, "unused": "WebSearch", "message": "Search for it"}, {"repeats": 3, "action": "halt"}]
    shop.contract(checks=[], tripwires=wires)
    run = shop.play(way, PARENT_SCRIPT | {"child": [call("Bash", command="exit 1")]})
    assert "Search for it" in run.turns("child")[2].news
    assert len(run.turns("child")) == 4
    assert "the same failing call 3 times" in run.shown_to(PARENT)


def test_a_parent_watches_and_steers_over_mcp_and_a_subagent_cannot(shop):
    def tool(name, **arguments):
        return lambda _: call(f"mcp__verifier__{name}", agent_id=eventually(lambda: ids)[0], **arguments)

    def resume_itself(request):
        ids.append(request.agent_id)
        return call("mcp__verifier__resume", agent_id=request.agent_id)

    def await_the_parent(_):
        started.set()
        assert steered.wait(60)
        return TOUCH

    def list_agents(_):
        assert started.wait(60)
        return call("mcp__verifier__agents")

    def let_it_go(request):
        steered.set()
        return tool("verdict", wait_seconds=60)(request)

    ids, started, steered = [], threading.Event(), threading.Event()
    shop.agent("background: true")
    assert shop.cli("init", "--mcp").exit_code == 0
    settings = json.loads((shop.root / LOCAL).read_text()) | {"permissions": {"allow": ["mcp__verifier"]}}
    shop.put({LOCAL: json.dumps(settings)})
    orders = [tool("pause"), tool("resume"), tool("redirect", message="Look again"), tool("halt", reason="Enough")]
    parent = [spawn("child", "worker"), list_agents, *orders, let_it_go, tool("events")]
    run = shop.host().headless({PARENT: parent, "child": [resume_itself, await_the_parent]})
    answers = [turn.news for turn in run.turns(PARENT)[2:9]]
    expected = ["running", "will wait", "goes on", "will get the message", "will stop", "Enough", "ordered to redirect"]
    for answer, words in zip(answers, expected, strict=True):
        assert words in answer
    assert "goes on" not in run.shown_to("child")
    assert not (shop.root / "ran").exists()
