"""On the real binary, an agent need not repeat what it has reported: after another hook, or after it is resumed."""

import json
import shlex

import pytest

from tests.hosts.claude_code.test_tasks import block, delegate
from tests.support.shop import CLAIMS, DONE, FILES_EXIST, FIX, IS_FIXED
from verifier.testing import PARENT, call, report, say, spawn

NUDGES = {
    "context": {"hookSpecificOutput": {"hookEventName": "SubagentStop", "additionalContext": "Tracker: finished"}},
    "block": {"decision": "block", "reason": "Update the tracker"},
}
CHANGES = {"type": "changes", "claimed": "$.files[*]"}
ITEMS = {"items": ["Fix double", "Write notes"]}
FIRST = {"item": 1, "done": True, "files": ["price.py"]}
SECOND = {"item": 2, "done": True, "files": ["NOTES.md"]}
NOTES = call("Bash", command="echo notes > NOTES.md")
BREAK = call("Bash", command="echo 'def double(n): return n' > price.py")


def add_other_hook(shop, kind):
    """The hook answers the first stop only."""
    mark = shlex.quote(str(shop.folder / "nudged"))
    hook = {"type": "command", "command": f"mkdir {mark} 2>/dev/null && echo '{json.dumps(NUDGES[kind])}'; true"}
    shop.put({".claude/settings.json": json.dumps({"hooks": {"SubagentStop": [{"hooks": [hook]}]}})})


def until_judged(shop):
    folders = " ".join(shlex.quote(str(shop.root / name)) for name in ("verified", "rejected"))
    return call("Bash", command=f"until ls {folders} 2>/dev/null | grep -q json; do sleep 0.1; done; sleep 2")


@pytest.mark.parametrize(
    ("kind", "is_foreground", "afterwards"),
    [("context", False, []), ("block", True, []), ("block", False, [call("Bash", command="cat price.py")])],
)
def test_a_report_outlasts_another_hook(shop, kind, is_foreground, afterwards):
    add_other_hook(shop, kind)
    shop.put({"verifier.toml": f"foreground = {json.dumps(is_foreground)}"})
    child = [FIX, DONE, *afterwards, say("Done.")]
    run = shop.play("hooks", {PARENT: [spawn("child", "worker"), until_judged(shop)], "child": child})
    verdict = shop.verdict(run.agent_id("child"))
    assert (verdict["status"], verdict["attempt"], verdict["report"]) == ("verified", 1, CLAIMS)
    assert len(run.turns("child")) == len(child)
    assert CLAIMS["summary"] in run.shown_to(PARENT)


def test_it_does_not_outlast_a_change(shop):
    add_other_hook(shop, "block")
    run = shop.play("hooks", {PARENT: [spawn("child", "worker")], "child": [FIX, DONE, BREAK, say("Done.")]})
    assert shop.outcome(run.agent_id("child")) == "no_report"


@pytest.mark.parametrize(
    ("words", "outcome"),
    [("I withdraw that: the fix is wrong.", "no_report"), ("Nothing more, but see PAGE-9.", "verified")],
)
def test_later_words_take_it_back_or_reach_the_parent(shop, words, outcome):
    add_other_hook(shop, "block")
    run = shop.play("hooks", {PARENT: [spawn("child", "worker")], "child": [FIX, DONE, say(words)]})
    assert shop.outcome(run.agent_id("child")) == outcome
    assert ("PAGE-9" in run.shown_to(PARENT)) == (outcome == "verified")


def resumed(shop, task, message, child):
    def resume(_request):
        [verdict] = shop.root.glob("*ed/*.json")
        return call("SendMessage", to=verdict.stem, summary="More", message=message)

    shop.contract(checks=[CHANGES, FILES_EXIST, IS_FIXED])
    load = call("ToolSearch", query="select:SendMessage")
    run = shop.play("hooks", {PARENT: [delegate("child", task), load, resume, until_judged(shop)], "child": child})
    assert len(run.turns("child")) == len(child)
    return run, shop.verdict(run.agent_id("child"))


def test_an_old_report_is_no_answer_to_a_follow_up(shop):
    _, verdict = resumed(shop, {"change": ["price.py"]}, "Why was it wrong?", [FIX, DONE, say("Done.")])
    assert verdict["reason"] == "no_report"


def test_a_resumed_agent_keeps_its_answers_and_is_heard_once(shop):
    first = report(**CLAIMS, task_items=[FIRST, {"item": 2, "done": False, "why": "Where?"}])
    second = report(summary="Wrote THE-NOTES", files=["NOTES.md"], task_items=[SECOND])
    run, verdict = resumed(shop, ITEMS, "In NOTES.md.", [FIX, first, NOTES, second])
    assert (verdict["status"], verdict["report"]["task_items"]) == ("verified", [FIRST, SECOND])
    assert verdict["report"]["files"] == ["NOTES.md", "price.py"]
    assert run.shown_to(PARENT).count("THE-NOTES") == 1


def test_an_old_answer_is_not_for_a_new_item(shop):
    child = [FIX, report(**CLAIMS, task_items=[FIRST]), DONE]
    _, verdict = resumed(shop, {"items": ["Fix double"]}, block({"items": ["Write notes"]}), child)
    assert [found["status"] for found in verdict["task"]["requirements"]] == ["unmet"]


def test_a_report_outlasts_another_hook_on_a_terminal(shop):
    add_other_hook(shop, "context")
    shop.cli("init")
    scripts = {PARENT: [spawn("child", "worker")], "child": [FIX, DONE, say("Done.")]}
    run = shop.host().terminal(scripts, until=lambda run: CLAIMS["summary"] in run.shown_to(PARENT))
    assert (shop.outcome(run.agent_id("child")), len(run.turns("child"))) == ("verified", 3)
