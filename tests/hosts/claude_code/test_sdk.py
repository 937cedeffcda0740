import asyncio
import dataclasses

import pytest
from claude_agent_sdk import HookMatcher

from tests.support.shop import DONE, FIX
from verifier import Verifier, VerifierError
from verifier.testing import PARENT, spawn


async def test_verdicts_reach_the_program_and_its_own_hooks_still_run(shop):
    seen = []

    async def own_hook(event, *_):
        seen.append(event["tool_name"])
        return {}

    def configure(options):
        return verifier.attach(dataclasses.replace(options, hooks={"PreToolUse": [HookMatcher(hooks=[own_hook])]}))

    verifier = Verifier(shop.root)
    run = await shop.host().sdk({PARENT: [spawn("child", "worker")], "child": [FIX, DONE]}, configure=configure)
    verdict = await verifier.wait(run.agent_id("child"))
    assert verdict.verified
    assert verdict == await anext(verifier.verdicts())
    assert seen == ["Agent", "Bash"]


async def test_the_event_loop_runs_while_a_check_does(shop):
    async def release():
        while not (shop.folder / "checking").exists():
            await asyncio.sleep(0.02)
        (shop.folder / "released").touch()

    waits = "touch ../checking; until [ -e ../released ]; do sleep .05; done"
    shop.contract(checks=[{"type": "command", "run": ["sh", "-c", waits], "timeout": 30}])
    scripts = {PARENT: [spawn("child", "worker")], "child": [DONE]}
    run, _ = await asyncio.gather(shop.host().sdk(scripts, configure=Verifier(shop.root).attach), release())
    assert shop.outcome(run.agent_id("child")) == "verified"


def test_both_registrations_at_once_judge_an_agent_once(shop):
    shop.contract(max_attempts=3)
    shop.cli("init")
    run = shop.play("sdk", {PARENT: [spawn("child", "worker")], "child": [DONE, FIX, DONE]})
    assert shop.verdict(run.agent_id("child"))["attempt"] == 2
    assert "VERIFIED worker" in run.shown_to(PARENT)


def test_a_broken_contract_is_raised_at_once(shop):
    shop.contract(max_atempts=2)
    with pytest.raises(VerifierError, match=r"work\.json: max_atempts: unknown key; did you mean 'max_attempts'"):
        Verifier(shop.root).attach()


async def test_waiting_can_time_out(shop):
    with pytest.raises(TimeoutError):
        await Verifier(shop.root).wait("nobody", timeout=0.05)


@pytest.mark.parametrize("way", ["hooks", "sdk"])
def test_the_parent_is_briefed(shop, way):
    assert "checked by verifier: worker" in shop.play(way, {PARENT: []}).shown_to(PARENT)


async def test_each_set_of_options_keeps_its_own_environment(shop):
    shop.contract(checks=[{"type": "command", "run": ["sh", "-c", '[ "$DATABASE" = first ]']}])
    verifier = Verifier(shop.root)

    def configure(options):
        first = verifier.attach(dataclasses.replace(options, env=options.env | {"DATABASE": "first"}))
        second = verifier.attach(dataclasses.replace(first, env=options.env | {"DATABASE": "second"}))
        assert len(second.hooks["SubagentStop"]) == 1
        return first

    run = await shop.host().sdk({PARENT: [spawn("child", "worker")], "child": [DONE]}, configure=configure)
    assert shop.outcome(run.agent_id("child")) == "verified"
