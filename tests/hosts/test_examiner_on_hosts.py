"""The examiner beside an agent, on the real hosts."""

import asyncio
import json
import re
import threading

import pytest

from tests.lifecycle.test_examining import ASK, CHECKS, TESTS, WRONG
from tests.support.hosts import AGENTS, registered, verdicts
from tests.support.shop import DONE, FIX
from verifier import Verifier
from verifier.hosts.claude_code.registration import register
from verifier.testing import PARENT, call, say, spawn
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
    if way == "sdk":
        run = asyncio.run(shop.host(timeout=240).sdk(scripts, configure=Verifier(shop.root).attach))
    else:
        register(shop.root, shared=False)
        run = shop.host(timeout=240).headless(scripts, args=["--no-session-persistence"] * (way != "hooks"))
        assert len(set(re.findall(r'"session_id":"([^"]+)', log.read_text()))) == 1
    [verdict] = verdicts(shop)
    assert (verdict["status"], verdict["attempt"], len(run.turns("examiner"))) == ("verified", 3, 2)
    shown = run.shown_to("examiner")
    assert ASK in shown and "return n + 2" in shown
    assert "THE-PATCH" not in shown and "the_new_file" not in shown
    assert "NONE-FOUND" in run.turns("child")[2].news and "test_seven" in run.turns("child")[3].news


@pytest.mark.parametrize("name", ["codex", "copilot"])
def test_it_works_beside_a_subagent_of_another_host(shop, name):
    shop.contract(agents=AGENTS, checks=CHECKS, max_attempts=2)
    meeting = Meeting()
    scripts = {PARENT: [CHILD], "child": [BREAK, meeting.then(DONE), FIX, DONE], "examiner": [meeting.then(TESTS)]}
    run = registered(shop, name).headless(scripts)
    [verdict], [question] = verdicts(shop), run.turns("examiner")
    assert (verdict["status"], verdict["attempt"]) == ("verified", 2)
    assert ASK in question.text and "test_seven" in run.turns("child")[2].news


@pytest.mark.parametrize("name", ["hooks", "sdk", "codex", "copilot"])
def test_a_turn_that_is_sent_back_does_not_have_it_asked_again(shop, name):
    shop.contract("main", agents=["main"], report=None, checks=CHECKS, max_attempts=2)
    meeting = Meeting()
    scripts = {PARENT: [BREAK, meeting.then(say("Done.")), FIX, say("Done.")], "examiner": [meeting.then(TESTS)]}
    run = shop.play(name, scripts) if name in ("hooks", "sdk") else registered(shop, name).headless(scripts)
    [verdict] = verdicts(shop)
    assert (verdict["status"], verdict["attempt"], len(run.turns("examiner"))) == ("verified", 2, 1)
    assert verdict["checks"][1]["examples"][0]["status"] == "passed"
