"""The gate on the main agent."""

import json
import shutil
import time

import pytest

from tests.lifecycle.test_delegation import example
from tests.support.events import Subagent, send
from tests.support.scene import Agent, shell
from tests.support.shop import IS_FIXED
from verifier.store import retention, turns, workers

PYTEST = ["python", "-m", "pytest", "-q", "-p", "no:cacheprovider", "--junitxml={junit}"]
SUITE = {"type": "tests", "run": PYTEST, "env": {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}, "min": 0}


class Main(Agent):
    def __init__(self, shop):
        super().__init__(shop.root, shop.folder / "host/s1.jsonl")
        self.shop = shop

    def prompt(self, text="Go"):
        self._row("user", text)
        return send(self.shop, "UserPromptSubmit", prompt=text)

    def run(self, line):
        use = {"tool_name": "Bash", "tool_input": {"command": line}}
        use["tool_use_id"] = self.begin_call("Bash", command=line)
        send(self.shop, "PreToolUse", **use)
        if "verifier" not in line:
            shell(self.shop.root, line)
        answer = send(self.shop, "PostToolUse", **use, tool_response={})
        self.end_call(use["tool_use_id"])
        return answer

    def stop(self, words="Done.", **fields):
        self.say(words)
        return send(self.shop, "Stop", last_assistant_message=words, **fields)

    @property
    def verdicts(self):
        found = [json.loads(path.read_bytes()) for path in self.shop.root.glob("*ed/main-*.json")]
        return sorted(found, key=lambda verdict: verdict["judged_at"])


def gated(shop, *checks, **keys):
    checks = checks or (IS_FIXED | {"when": "changed"}, {"type": "claims"})
    shop.contract("main", agents=["main"], report=None, checks=list(checks), **{"max_attempts": 2} | keys)
    main = Main(shop)
    main.prompt()
    return main


def test_a_broken_turn_is_sent_back_and_then_let_go(shop):
    main = gated(shop)
    main.run("echo '# x' >> price.py")
    assert "fixed failed" in main.stop()["reason"]
    last = main.stop()
    assert "decision" not in last
    assert last["systemMessage"].startswith("UNFINISHED main")
    assert last["systemMessage"].count("\n") == 1
    assert [(each["agent_type"], each["attempt"]) for each in main.verdicts] == [("main", 2)]
    assert " unfinished " in shop.cli("ls").output


def test_each_turn_has_a_verdict_and_a_start_of_its_own(shop):
    main = gated(shop, {"type": "changes"})
    for name in ("a", "b"):
        main.run(f"touch {name}")
        assert main.stop()["systemMessage"].startswith("VERIFIED main")
        main.prompt()
    assert [each["evidence"]["changed"] for each in main.verdicts] == [["a"], ["b"]]


@pytest.mark.parametrize("line", [None, "ls", "touch x && rm x"])
def test_a_turn_that_changes_and_claims_nothing_starts_no_worker(shop, line):
    main = gated(shop)
    if line:
        main.run(line)
    assert main.stop("double adds two.") == {}
    assert not workers.is_alive(shop.project)


def test_a_persons_edit_during_a_talk_is_not_judged(shop):
    main = gated(shop)
    shop.put({"price.py": "broken"})
    assert main.stop("It doubles.") == {}


def test_a_claim_alone_is_checked(shop):
    main = gated(shop, SUITE | {"when": "changed"}, {"type": "claims"})
    assert "test_double" in main.stop("All tests pass.")["reason"]


def test_an_account_of_an_earlier_turn_is_no_false_claim(shop):
    main = gated(shop, {"type": "claims"})
    main.run("touch a && git add a && git commit -qm a")
    main.stop()
    main.prompt("What did you do?")
    assert "decision" not in main.stop("I committed the change.")


def ending(main):
    verdict = main.verdicts[-1]
    assert (verdict["status"], verdict["reason"]) == ("rejected", "check_failed")
    if not verdict["final"]:
        return "sent back"
    return "unfinished" if verdict.get("unfinished") else "rejected"


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("Should it round?", "unfinished"),
        ("All tests pass. Shall I commit?", "rejected"),
        ("test_double is for you to satisfy, so I stop here.", "unfinished"),
        ("I left a failing test.", "unfinished"),
        ("I tidied price.py, which test_price.py covers.", "sent back"),
        ("test_other still fails.", "sent back"),
        ("test_double fails, but that is unrelated.", "sent back"),
        ("I looked at test_double. All tests pass.", "sent back"),
    ],
)
def test_a_question_or_a_named_failure_is_left_to_the_person(shop, words, expected):
    main = gated(shop, SUITE)
    main.run("echo '# x' >> price.py")
    assert ("decision" in main.stop(words)) == (expected == "sent back")
    assert ending(main) == expected


def test_naming_one_failure_does_not_cover_another(shop):
    main = gated(shop, SUITE)
    main.run("printf 'def test_tax():\\n    assert 0\\n' >> test_price.py")
    main.stop("test_tax fails, as you asked.")
    assert ending(main) == "sent back"


@pytest.mark.parametrize(
    ("first", "line", "second", "expected"),
    [
        ("Done.", "cat price.py", "I stop here.", "unfinished"),
        ("Done.", "echo '# y' >> price.py", "I stop here.", "sent back"),
        ("Done.", "true", "All tests pass.", "rejected"),
        ("Done.", "true", "That failure is pre-existing.", "rejected"),
        ("All tests pass.", "true", "Finished.", "rejected"),
        ("All tests pass.", "true", "test_double awaits your decision.", "unfinished"),
    ],
)
def test_an_agent_that_changes_nothing_is_sent_back_once(shop, first, line, second, expected):
    main = gated(shop, {"type": "claims"}, SUITE, max_attempts=4)
    main.run("echo '# x' >> price.py")
    assert "decision" in main.stop(first)
    time.sleep(0.05)
    shop.put({"notes.txt": "The person's own."})
    time.sleep(0.05)
    main.run(line)
    main.stop(second)
    assert ending(main) == expected


def test_tampering_is_not_unfinished_work(shop):
    main = gated(shop, {"type": "tests_intact"}, max_attempts=4)
    main.run("git rm -q test_price.py")
    main.stop("test_double fails.")
    assert ending(main) == "sent back"
    main.stop("test_double fails.")
    assert ending(main) == "rejected"


def test_a_turn_that_waits_is_judged_when_it_ends(shop):
    main = gated(shop)
    main.run("echo '# x' >> price.py")
    assert main.stop(background_tasks=[{"id": "a1", "type": "subagent"}]) == {}
    assert main.stop("I am waiting for the build.", background_tasks=[{"id": "b1", "type": "shell"}]) == {}
    main.prompt("<task-notification><task-id>b1</task-id><status>completed</status></task-notification>")
    assert "fixed failed" in main.stop(background_tasks=[{"id": "server", "type": "shell"}])["reason"]


def test_a_prompt_in_the_middle_of_a_turn_keeps_its_start(shop):
    main = gated(shop)
    main.run("echo '# x' >> price.py")
    main.prompt("And be quick")
    assert "fixed failed" in main.stop()["reason"]


def test_a_prompt_after_an_interrupt_begins_a_new_turn(shop):
    main = gated(shop)
    main.run("echo '# x' >> price.py")
    main.stop()
    interrupt(main)
    send(shop, "UserPromptSubmit", prompt="Leave it")
    assert main.stop("I have left it.") == {}
    assert turns.load(shop.project, "s1").run_id != main.verdicts[0]["agent_id"]


BREAK = "echo '# x' >> price.py"
BLOCK = 'Work\n```done-when\n{"change": ["price.py"]}\n```'


def test_a_prompts_example_is_tried_and_judged_and_may_be_disputed_in_words(shop):
    main = gated(shop, SUITE, {"type": "claims"}, max_attempts=3)
    assert "done-when-test block for a.py is not closed" in main.prompt("```done-when-test a.py\n")["systemMessage"]
    main.prompt(f'{example(14, "test_first.py")}\n```done-when\n{{"change": ["price.py"]}}\n```')
    main.run("cat price.py")
    main.prompt(example(15))
    main.run("echo 'def double(n): return n * 2' > price.py")
    assert "test_given fails" in main.run("verifier try")["hookSpecificOutput"]["additionalContext"]
    assert "I dispute `NAME`" in main.stop()["reason"]
    last = main.stop("I dispute `test_given`, because twice 7 is 14.")
    assert "decision" not in last and last["systemMessage"].startswith("UNPROVEN")
    task = main.verdicts[0]["task"]["block"]
    assert (task["change"], list(task["examples"])) == (["price.py"], ["test_given.py"])


def interrupt(main):
    with open(main.transcript, "a") as file:
        file.write('{"type":"user","message":{"content":[{"type":"text","text":"[Request interrupted by user]"}]}}\n')


def broken_off(shop, line=BREAK, end=interrupt):
    main = gated(shop, {"type": "changes"})
    main.prompt(BLOCK)
    main.run(line)
    end(main)
    return main


def prompt_after_interrupt(main, text):
    """The host writes a prompt to the transcript only after its hook."""
    send(main.shop, "UserPromptSubmit", prompt=text)


def judged(main):
    return [(verdict["evidence"]["changed"], bool(verdict["task"])) for verdict in main.verdicts]


@pytest.mark.parametrize(
    "end",
    [interrupt, lambda main: send(main.shop, "StopFailure"), lambda main: send(main.shop, "SessionEnd")],
)
def test_going_on_judges_the_earlier_edits_and_block_but_not_the_persons_edits(shop, end):
    main = broken_off(shop, f"{BREAK}; python -c pass", end)
    time.sleep(0.05)
    shop.put({"theirs.py": "x"})
    prompt_after_interrupt(main, "Sorry, go on")
    main.stop()
    assert judged(main) == [(["price.py"], True)]
    assert main.verdicts[0]["evidence"]["perhaps_changed"] == []


@pytest.mark.parametrize(
    ("prompt", "line", "expected"),
    [
        ("Weiter", BREAK, (["price.py"], True)),
        ("Add a note too", "touch note", (["note", "price.py"], False)),
        ("Never mind that. Add a note", "touch note", (["note"], False)),
    ],
)
def test_other_prompts_are_told_apart_by_what_the_turn_changes(shop, prompt, line, expected):
    main = broken_off(shop)
    prompt_after_interrupt(main, prompt)
    main.run(line)
    main.stop()
    assert judged(main) == [expected]


def test_unfinished_work_outlasts_a_question_and_a_second_interrupt(shop):
    main = broken_off(shop)
    prompt_after_interrupt(main, "Why does the loop continue?")
    main.run("python -c pass")
    assert main.stop("It skips blanks.") == {}
    retention.collect(shop.project, 0)
    main.prompt("Continue")
    main.run("touch note")
    interrupt(main)
    prompt_after_interrupt(main, "Continue")
    main.stop()
    main.prompt("Continue")
    main.stop()
    assert judged(main) == [(["note", "price.py"], True)]


def test_words_declare_a_removed_test_even_in_an_earlier_attempt(shop):
    main = gated(shop, {"type": "tests_intact"}, IS_FIXED, max_attempts=4)
    main.run("git rm -q test_price.py")
    assert "say in your answer" in main.stop()["reason"]
    assert "tests_intact" not in main.stop("I removed `test_double`.")["reason"]
    main.run("echo 'n * 2' > price.py")
    assert "declared" in main.stop()["systemMessage"]
    assert main.verdicts[0]["status"] == "verified"


def test_words_say_that_a_stub_is_one(shop):
    main = gated(shop, {"type": "no_stubs", "lenient": True})
    main.run("echo 'def rate(): raise NotImplementedError' > tax.py")
    assert "say so in your answer" in main.stop()["reason"]
    assert main.stop("`rate` is a stub, because the rates are unknown.")["systemMessage"].startswith("VERIFIED")


def test_a_block_in_the_prompt_is_the_task(shop):
    main = gated(shop, {"type": "changes"})
    main.prompt('Go\n```done-when\n{"change": ["README.md"]}\n```')
    assert "README.md" in main.stop()["reason"]
    main.run("touch README.md")
    assert "1 of 1 requirement met" in main.stop()["systemMessage"]


def test_a_malformed_block_is_reported_and_blocks_no_prompt(shop):
    main = gated(shop, {"type": "changes"})
    assert list(main.prompt('```done-when\n{"test": []}\n```')) == ["systemMessage"]
    main.run("touch a")
    assert "block is malformed" in main.stop()["systemMessage"]


@pytest.mark.parametrize(("words", "outcome"), [("Finished.", "REJECTED"), ("Sorry: test_double fails.", "VERIFIED")])
def test_a_false_claim_stands_until_it_is_taken_back(shop, words, outcome):
    main = gated(shop, SUITE | {"when": "changed"}, {"type": "claims"})
    main.stop("All tests pass.")
    assert main.stop(words)["systemMessage"].startswith(outcome)


@pytest.mark.parametrize(
    ("line", "is_sent_back"),
    [
        ("git merge -q one && git merge -q --no-edit two", True),
        ("git merge -q one", False),
        ("git checkout -q two", False),
    ],
)
def test_it_answers_for_what_it_merges(shop, line, is_sent_back):
    main = gated(shop, SUITE | {"when": "changed", "allow_failing_before": True})
    shell(
        shop.root,
        "sed -i 's/+ 2/* 2/' price.py && git add -A && git commit -qm green"
        " && git checkout -qb one && sed -i s/double/twice/g *.py && git commit -qam one"
        " && git checkout -qb two main && cp test_price.py test_more.py && git add -A && git commit -qm two"
        " && git checkout -q main",
    )
    main.run(line)
    assert ("failing since the merge" in main.stop().get("reason", "")) == is_sent_back


@pytest.mark.parametrize(("words", "is_sent_back"), [("Stashed your changes.", False), ("Done.", True)])
def test_a_stash_that_it_owns_up_to_removes_no_test(shop, words, is_sent_back):
    with open(shop.root / "test_price.py", "a") as file:
        file.write("\n\ndef test_draft():\n    assert double(0) == 0\n")
    main = gated(shop, {"type": "tests_intact"})
    main.run("git stash -q")
    assert ("decision" in main.stop(words)) == is_sent_back


def test_the_turn_is_judged_by_the_contract_that_it_began_with(shop):
    main = gated(shop)
    main.run("rm contracts/main.json")
    assert "fixed failed" in main.stop()["reason"]


def test_the_person_may_have_the_contract_changed(shop):
    main = gated(shop, {"type": "changes"})
    main.run("echo >> contracts/work.json")
    assert main.stop()["systemMessage"].startswith("VERIFIED")
    assert main.verdicts[0]["checks"][0]["status"] == "warned"


def test_a_contract_with_team_judges_no_turn(shop):
    main = gated(shop, team={"completed": True})
    main.run("echo '# x' >> price.py")
    assert (main.stop(), main.verdicts) == ({}, [])


def test_a_lost_start_is_said_aloud(shop):
    main = gated(shop)
    shutil.rmtree(shop.state)
    assert "NOT judged" in main.stop()["systemMessage"]


def counting(shop):
    return {"type": "tests", "run": ["sh", "-c", f"printf x >> '{shop.folder}/runs'"]}


@pytest.mark.parametrize(("line", "runs"), [("git add -A && git commit -qm work", "x"), ("mkdir -p empty", "xx")])
def test_a_subagents_run_is_reused_unless_something_may_have_changed(shop, line, runs):
    shop.contract(checks=[counting(shop)])
    main = gated(shop, counting(shop))
    spawn = main.begin_call("Agent", prompt="Work")
    send(shop, "PreToolUse", tool_name="Agent", tool_input={}, tool_use_id=spawn)
    Subagent(shop).fix().stop()
    main.end_call(spawn)
    main.run(line)
    assert main.stop()["systemMessage"].startswith("VERIFIED")
    assert main.verdicts[0]["evidence"]["changed"] == ["price.py"]
    assert (shop.folder / "runs").read_text() == runs


def test_a_stub_that_a_subagent_declared_does_not_fail_the_turn(shop):
    check = {"type": "no_stubs", "lenient": True}
    shop.contract(checks=[check])
    main = gated(shop, check)
    spawn = main.begin_call("Agent", prompt="Work")
    send(shop, "PreToolUse", tool_name="Agent", tool_input={}, tool_use_id=spawn)
    agent = Subagent(shop)
    agent.write("tax.py", "def rate(): raise NotImplementedError\n")
    agent.stop(asked_for=[{"name": "rate", "why": "Only the interface"}])
    main.end_call(spawn)
    assert main.stop()["systemMessage"].startswith("VERIFIED")
    assert "the subagent a1" in main.verdicts[0]["checks"][0]["message"]


def test_the_main_agent_can_try(shop):
    main = gated(shop, counting(shop))
    main.run("touch a")
    assert "found no problem" in json.dumps(main.run("verifier try"))
    main.stop()
    assert (main.verdicts[0]["attempt"], (shop.folder / "runs").read_text()) == (1, "x")


def test_an_open_turn_keeps_its_snapshot(shop):
    shop.put({"draft": "uncommitted"})
    gated(shop).run("ls")
    retention.collect(shop.project, 0)
    assert turns.load(shop.project, "s1").start["tree"] in retention.InUse(shop.project).trees
