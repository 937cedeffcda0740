"""The examiner beside an agent, on the real hosts."""

import asyncio
import json
import re
import shlex
import threading
from dataclasses import replace

import pytest

from tests.hosts.claude_code.test_main_and_workflows import workflow
from tests.lifecycle.test_examining import ASK, CHECKS, TESTS, WRONG
from tests.support.hosts import AGENTS, registered, verdicts
from tests.support.shop import DONE, FIX
from verifier import Verifier
from verifier.hosts.claude_code.registration import register
from verifier.testing import PARENT, CopilotHost, call, say, spawn
from verifier.testing.script import SCRIPT_TAG

BREAK = call("Bash", command=f"{WRONG}; echo '# THE-PATCH' >> price.py; touch the_new_file.py")
CHILD = spawn("child", prompt=f'{SCRIPT_TAG}"child" {ASK}', run_in_background=False)


class Meeting:
    """The examiner answers only once the agent has written, and the agent goes on only once it has been asked."""

    def __init__(self):
        self._barrier = threading.Barrier(2, timeout=60)

    def then(self, reply):
        def meet(_):
            self._barrier.wait()
            return reply

        return meet


def on_claude(shop, way, scripts):
    host = shop.host(timeout=240)

    def attach(options):
        # The callbacks run in this process, whose own home the examiner's host must not get.
        environment = host.environment | {"HTTPS_PROXY": options.env["ANTHROPIC_BASE_URL"], "NO_PROXY": "127.0.0.1"}
        return Verifier(shop.root).attach(replace(options, env=environment | options.env))

    if way == "sdk":
        return asyncio.run(host.sdk(scripts, configure=attach))
    register(shop.root, shared=False)
    return host.headless(scripts, args=["--no-session-persistence"] if way == "no transcripts" else [])


class SharingCopilot(CopilotHost):
    """Gives its hooks the variables that lead to the scripted model, which the host keeps from them."""

    def environment_for(self, model):
        environment = super().environment_for(model)
        hidden = [f"{name}={value}" for name, value in environment.items() if name.startswith("COPILOT_")]
        [file] = self.project.glob(".github/hooks/*.json")
        content = json.loads(file.read_text())
        for entries in content["hooks"].values():
            for entry in entries:
                entry["bash"] = f"export {shlex.join(hidden)}; {entry['bash']}"
        file.write_text(json.dumps(content))
        return environment


def on_other_host(shop, name, scripts):
    host = registered(shop, name)
    if name == "copilot":
        host = SharingCopilot(**vars(host))
    return host.headless(scripts, prompt=ASK)


@pytest.mark.parametrize("way", ["hooks", "sdk", "no transcripts"])
def test_it_works_beside_a_subagent_and_sees_none_of_its_work(shop, way):
    shop.contract(agents=AGENTS, checks=CHECKS, max_attempts=3)
    log = shop.folder / "sessions"
    hook = {"hooks": [{"type": "command", "command": f"cat >> '{log}'"}]}
    shop.put({".claude/settings.json": json.dumps({"hooks": {"SessionStart": [hook], "PreToolUse": [hook]}})})
    looks = call("Glob", pattern="**/*") + call("Read", file_path="price.py")
    looks += call("Read", file_path=str(shop.root / "price.py")) + call("Glob", pattern="*", path=str(shop.root))
    looks += call("Grep", pattern="THE-.ATCH", path=str(shop.folder), output_mode="content")
    meeting = Meeting()
    search = call("Bash", command="grep -rl 'def test_seve[n]' . || echo NONE-FOUND")
    child = [BREAK, meeting.then(search), DONE, DONE, FIX, DONE]
    scripts = {PARENT: [CHILD], "child": child, "examiner": [meeting.then(looks), TESTS]}
    run = on_claude(shop, way, scripts)
    assert len(set(re.findall(r'"session_id":"([^"]+)', log.read_text()))) == 1
    [verdict] = verdicts(shop)
    assert (verdict["status"], verdict["attempt"], len(run.turns("examiner"))) == ("verified", 3, 2)
    shown = run.shown_to("examiner")
    assert ASK in shown and "return n + 2" in shown
    assert "THE-PATCH" not in shown and "the_new_file" not in shown
    assert "NONE-FOUND" in run.turns("child")[2].news and "test_seven" in run.turns("child")[3].news


def test_it_works_beside_a_workflows_agent(shop):
    shop.contract(agents=["workflow-subagent"], checks=CHECKS)
    meeting = Meeting()
    run = workflow(shop, {"child": [FIX, meeting.then(DONE)]}, {"examiner": [meeting.then(TESTS)]})
    [verdict], [question] = verdicts(shop), run.turns("examiner")
    assert verdict["checks"][1]["examples"][0]["status"] == "passed"
    assert f'{SCRIPT_TAG}"child"' in question.text


@pytest.mark.parametrize("name", ["codex", "copilot"])
def test_it_works_beside_a_subagent_of_another_host(shop, name):
    shop.contract(agents=AGENTS, checks=CHECKS, max_attempts=2)
    meeting = Meeting()
    scripts = {PARENT: [CHILD], "child": [BREAK, meeting.then(DONE), FIX, DONE], "examiner": [meeting.then(TESTS)]}
    run = on_other_host(shop, name, scripts)
    [verdict], [question] = verdicts(shop), run.turns("examiner")
    assert (verdict["status"], verdict["attempt"]) == ("verified", 2)
    assert ASK in question.text and "test_seven" in run.turns("child")[2].news


@pytest.mark.parametrize("name", ["hooks", "sdk", "codex", "copilot"])
def test_a_turn_that_is_sent_back_does_not_have_it_asked_again(shop, name, monkeypatch):
    monkeypatch.setattr("verifier.testing.host.PROMPT", ASK)
    shop.contract("main", agents=["main"], report=None, checks=CHECKS, max_attempts=2)
    meeting = Meeting()
    scripts = {PARENT: [BREAK, meeting.then(say("Done.")), FIX, say("Done.")], "examiner": [meeting.then(TESTS)]}
    play = on_claude if name in ("hooks", "sdk") else on_other_host
    run = play(shop, name, scripts)
    [verdict] = verdicts(shop)
    assert (verdict["status"], verdict["attempt"], len(run.turns("examiner"))) == ("verified", 2, 1)
    assert verdict["checks"][1]["examples"][0]["status"] == "passed"
