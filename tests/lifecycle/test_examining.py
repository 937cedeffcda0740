"""When the examiner is asked, and with which words. The real Claude Code puts each question to a scripted model."""

import json
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from tests.hooks.test_command import through_the_shell
from tests.lifecycle.test_try import tried
from tests.lifecycle.test_turns import SUITE, Main, interrupt
from tests.support.events import Subagent, closing, eventually, send
from tests.support.scene import Agent, shell
from verifier import hosts
from verifier.engine.models import HostModels
from verifier.model.asking import Reply, Usage
from verifier.store import queue, retention, workers
from verifier.store.runs import AgentRun
from verifier.testing import ScriptedModel, answer

ASK = "Mend double. double(7) is 14."
SOURCE = "from price import double\n\n\ndef test_seven():\n    assert double(7) == 14\n"
TESTS = answer(
    files=[{"path": "test_examined.py", "source": SOURCE}],
    tests=[{"name": "test_seven", "quote": "double(7) is 14", "kind": "stated"}],
)
CHECKS = [SUITE | {"when": "changed"}, {"type": "examiner"}]
WRONG = "echo 'def double(n): return n + 5' > price.py"
RIGHT = "echo 'def double(n): return n * 2' > price.py"


class Examiner:
    """Answers at once, unless `may_answer` is cleared."""

    def __init__(self):
        self.may_answer = threading.Event()
        self.may_answer.set()
        self.questions, self.answers = [], []

    def __call__(self, request):
        self.questions.append(request.text)
        self.may_answer.wait(60)
        return self.answers.pop(0) if self.answers else TESTS


@pytest.fixture
def examiner(shop, monkeypatch):
    shop.contract(checks=CHECKS, max_attempts=3)
    examiner = Examiner()
    with ScriptedModel({"examiner": [examiner]}) as model:
        for name, value in shop.host().environment_for(model).items():
            monkeypatch.setenv(name, value)
        yield examiner
        examiner.may_answer.set()
        workers.stop(shop.project)


@pytest.fixture
def main(shop, examiner):
    shop.contract("main", agents=["main"], report=None, checks=CHECKS, max_attempts=3)
    return Main(shop)


def spawn(shop, prompt=ASK, call="t1"):
    arguments = {"subagent_type": "worker", "prompt": prompt}
    send(shop, "PreToolUse", tool_name="Agent", tool_input=arguments, tool_use_id=call)


def spawned(shop, prompt=ASK):
    spawn(shop, prompt)
    agent = Subagent(shop)
    agent.transcript.with_suffix(".meta.json").write_text('{"toolUseId": "t1"}')
    return agent


def message(shop, text):
    return send(shop, "PreToolUse", tool_name="SendMessage", tool_input={"to": "a1", "message": text})


def settle(shop):
    eventually(lambda: not queue.pending(shop.project))


def stored_text(shop):
    files = (path for path in shop.state.rglob("*") if path.is_file())
    return b"".join(path.read_bytes() for path in files).decode(errors="replace")


def examiners_result(verdict):
    return next(check for check in verdict["checks"] if check["type"] == "examiner")


def test_it_starts_at_the_first_write_and_is_asked_once(shop, examiner):
    agent = spawned(shop)
    agent.use("Read", file_path="price.py")
    agent.use(command="ls && git log | grep x")
    settle(shop)
    assert examiner.questions == []
    agent.use(command=WRONG)
    agent.sh(WRONG)
    settle(shop)
    assert ASK in examiner.questions[0]
    agent.use("Write", file_path="notes.md")
    assert queue.pending(shop.project) == []
    assert "test_seven" in tried(agent)
    assert ["test_seven" in agent.stop().get("reason", "") for _ in range(3)] == [True, True, False]
    assert (agent.outcome, len(examiner.questions)) == ("check_failed", 1)
    retention.collect(shop.project, 0)
    assert "double(7)" not in stored_text(shop)


@pytest.mark.parametrize(("denied", "questions"), [([], 2), (["Bash"], 1)])
def test_its_tests_are_tried_and_mended_early_if_the_agent_may_run_them(shop, examiner, denied, questions):
    shop.contract(checks=CHECKS, run_programs="if_permitted", policy={"deny_tools": denied})
    ran = shop.folder / "ran"
    source = f"open({str(ran)!r}, 'w').close()\nimport made_up\n{SOURCE}"
    examiner.answers = [answer(files=[{"path": "test_examined.py", "source": source}], tests=[])]
    spawned(shop).use("Write", file_path="price.py")
    settle(shop)
    assert (len(examiner.questions), ran.exists()) == (questions, not denied)


def test_the_hook_that_starts_it_stays_light(shop, examiner):
    spawned(shop)
    shop.put({"../python": f'#!/bin/sh\nexec {sys.executable} -X importtime "$@"\n'})
    (shop.folder / "python").chmod(0o755)
    event = {"hook_event_name": "PreToolUse", "agent_id": "a1", "agent_type": "worker", "tool_name": "Bash"}
    done = through_the_shell(shop, event | {"tool_input": {"command": "ls"}}, str(shop.folder / "python"))
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "verifier.lifecycle.examining" in loaded
    assert not loaded & {"typing", "pathlib", "dataclasses", "subprocess"}


@pytest.mark.parametrize("mode", ["enforce", "observe"])
def test_no_hook_waits_for_it_without_need(shop, examiner, mode):
    shop.contract(checks=CHECKS, mode=mode)
    examiner.may_answer.clear()
    agent = spawned(shop)
    agent.use(command="make")
    eventually(lambda: examiner.questions)
    if mode == "observe":
        agent.fix()
    agent.stop(files=[])
    assert agent.outcome == {"enforce": "verified", "observe": None}[mode]
    examiner.may_answer.set()
    settle(shop)
    assert (agent.outcome, len(examiner.questions)) == ("verified", 1)


def test_a_call_that_is_broken_off_is_made_only_once_more(shop, examiner):
    examiner.may_answer.clear()
    agent = spawned(shop).fix()
    agent.use("Write", file_path="price.py")
    for calls in (1, 2):
        eventually(lambda calls=calls: len(examiner.questions) == calls)
        assert workers.stop(shop.project)
        workers.ensure(shop.project, os.environ)
    agent.stop()
    result = examiners_result(agent.verdict)
    assert (agent.outcome, result["status"], len(examiner.questions)) == ("verified", "warned", 2)
    assert "broken off" in result["message"]


def test_a_job_that_outlasts_its_agent_asks_nothing(shop, examiner):
    agent = spawned(shop)
    agent.stop(files=[])
    workers.stop(shop.project)
    queue.submit_examination(AgentRun.load(shop.project, "a1"), os.environ, "")
    assert shop.cli("worker", "--once").exit_code == 0
    assert examiner.questions == queue.pending(shop.project) == []


def test_a_new_message_changes_the_task_and_the_agents_own_does_not(shop, examiner):
    agent = spawned(shop).fix()
    agent.use("SendMessage", to="a1", message="MY-OWN-WORDS")
    agent.stop()
    message(shop, "THE-SECOND")
    message(shop, {"type": "shutdown_request"})
    agent.send("SubagentStart")
    assert shop.cli("redirect", "a1", "THE-THIRD").exit_code == 0
    agent.use("Write", file_path="price.py")
    settle(shop)
    agent.stop()
    first, second = examiner.questions
    assert "MY-OWN-WORDS" not in first + second and "shutdown" not in second
    assert f"{ASK}\n\nTHE-SECOND\n\nTHE-THIRD" in second


def test_an_agent_with_no_spawn_keeps_the_prompt_that_its_transcript_first_showed(shop, examiner):
    agent = Subagent(shop).fix()
    agent.use("Write", file_path="price.py")
    settle(shop)
    spawn(shop, "ANOTHER")
    agent.transcript.with_suffix(".meta.json").write_text('{"toolUseId": "t1"}')
    agent.stop()
    [question] = examiner.questions
    assert "The task" in question


def test_agents_that_cannot_be_told_apart_get_nobodys_words(shop, examiner):
    spawn(shop)
    spawn(shop, "Another task", "t2")
    agent = Subagent(shop).fix()
    agent.transcript = shop.folder / "elsewhere.jsonl"
    (shop.folder / "host/s1/subagents/agent-a1.jsonl").unlink()
    agent.send("SubagentStop", last_assistant_message=closing())
    assert "could not be read" in examiners_result(agent.verdict)["message"]
    assert (agent.outcome, examiner.questions) == ("verified", [])


@pytest.mark.parametrize(("check", "is_stored"), [("claims", False), ("reviewer", True)])
def test_prompts_are_stored_only_for_a_model_and_without_secrets(shop, check, is_stored):
    secret = "ghp_" + "a1B2" * 9
    shop.contract(agents=["worker", "main"], checks=[SUITE, {"type": check}])
    send(shop, "UserPromptSubmit", prompt=f"THE-PROMPT {secret}")
    agent = spawned(shop, f"THE-SPAWN {secret}")
    message(shop, f"THE-MESSAGE {secret}")
    agent.use("Write", file_path="price.py")
    assert queue.pending(shop.project) == []
    assert secret not in stored_text(shop)
    # The log keeps the start of each call under any contract.
    for log in shop.state.rglob("evidence.jsonl"):
        log.unlink()
    assert [words in stored_text(shop) for words in ("THE-PROMPT", "THE-SPAWN", "THE-MESSAGE")] == [is_stored] * 3


def test_a_team_check_asks_no_model(shop, examiner):
    shop.contract("lead", agents=["main"], report=None, team={"completed": True}, checks=CHECKS)
    shell(shop.root, RIGHT)
    Agent(shop.root, shop.folder / "host/s1.jsonl").say("The task is done.")
    assert send(shop, "TaskCompleted", task_id="1") == {}
    [verdict] = [json.loads(path.read_bytes()) for path in shop.root.glob("verified/*.json")]
    assert ([check["status"] for check in verdict["checks"]], examiner.questions) == (["passed", "skipped"], [])


def test_a_turn_that_only_reads_or_changes_nothing_gets_no_verdict(shop, examiner, main):
    main.prompt("What does double do?")
    main.run("cat price.py")
    send(shop, "PreToolUse", tool_name="Agent", tool_input={"subagent_type": "Explore", "prompt": "Look."})
    settle(shop)
    assert (main.stop("It adds two."), examiner.questions) == ({}, [])
    main.prompt("Yes, do that.")
    main.run("touch x && rm x")
    settle(shop)
    [question] = examiner.questions
    assert "Yes, do that." in question and "What does" not in question
    assert main.stop("There is nothing to do.") == {}
    assert "main-" not in shop.cli("ls").output


@pytest.mark.parametrize(
    ("said", "prompt", "is_kept"),
    [
        ("Shall I use *?", "Yes please", True),
        ("I would use *.", "Go ahead.", True),
        ("Shall I use *?", "Never mind. Tidy it.", False),
        ("I would use *.", "Tidy it.", False),
    ],
)
def test_a_turn_that_only_asks_leaves_its_task_to_the_answer(shop, examiner, main, said, prompt, is_kept):
    main.prompt(f"{ASK}\n```done-when-test test_task.py\n{SOURCE}```")
    main.stop(f"`test_seven` still fails. {said}")
    main.prompt(prompt)
    main.run(RIGHT)
    settle(shop)
    assert (" 1 example passes" in main.stop()["systemMessage"]) == is_kept
    assert (ASK in examiner.questions[-1]) == is_kept


def test_a_task_that_was_met_does_not_bind_the_answer(shop, examiner, main):
    main.prompt('What is wrong?\n```done-when\n{"within": []}\n```')
    main.stop("It adds two. Shall I mend it?")
    main.prompt("Yes.")
    main.run(RIGHT)
    assert main.stop()["systemMessage"].startswith("VERIFIED")


def test_a_turns_words_are_the_persons_prompts_alone(shop, examiner, main):
    main.prompt(ASK)
    main.run("cat price.py")
    main.prompt("Keep it short.")
    main.run(WRONG)
    settle(shop)
    assert f"{ASK}\n\nKeep it short." in examiner.questions[0]
    main.prompt(f"<hook_prompt>{main.stop()['reason']}</hook_prompt>")
    main.prompt("<task-notification></task-notification>")
    main.run(RIGHT)
    assert "example" in main.stop()["systemMessage"]
    main.prompt("<task-notification></task-notification>")
    main.run("echo 'def half(n): return n / 2' >> price.py")
    main.stop()
    assert [examiners_result(verdict)["status"] for verdict in main.verdicts] == ["passed", "passed"]
    assert len(examiner.questions) == 1


@pytest.mark.parametrize(
    ("first", "prompt", "has_both"), [("ls", "go on", True), ("ls", "Add a note.", False), (WRONG, "Use *.", True)]
)
def test_an_interrupted_turn_leaves_its_words_to_its_continuation(shop, examiner, main, first, prompt, has_both):
    main.prompt(ASK)
    main.run(first)
    settle(shop)
    examiner.questions.clear()
    interrupt(main)
    main.prompt(prompt)
    main.run(RIGHT)
    settle(shop)
    main.stop()
    [question] = examiner.questions
    assert prompt in question and (f"{ASK}\n\n{prompt}" in question) == has_both


def test_what_the_person_says_between_an_interrupt_and_its_continuation_counts(shop, examiner, main):
    main.prompt(ASK)
    main.run("ls")
    interrupt(main)
    main.prompt("Could it round too?")
    main.stop("Yes.")
    main.prompt("Go ahead.")
    main.run(RIGHT)
    settle(shop)
    assert f"{ASK}\n\nCould it round too?\n\nGo ahead." in examiner.questions[0]


def test_check_asks_about_a_branch_and_a_transcript(shop, examiner):
    agent = Subagent(shop, start=False)
    agent.sh("git add -A && git commit -qm contract && git checkout -qb work")
    agent.sh(f"{WRONG} && git commit -qam wrong")
    agent.say(closing())
    shop.put({"../task.md": ASK})
    common = ("check", "--base", "main", "--contract", "contracts/work.json")
    assert shop.cli(*common, "--task", "../task.md").exit_code == 1
    assert "test_seven" in shop.cli(*common, "--transcript", agent.transcript).output
    assert [ASK in examiner.questions[0], "The task" in examiner.questions[1]] == [True, True]


def test_a_second_caller_waits_for_the_first_however_long_it_takes(tmp_path, monkeypatch):
    monkeypatch.setattr("verifier.store.files.LOCK_SECONDS", 0)
    models, began, may_end = HostModels(hosts.DEFAULT, {}, None, str(tmp_path)), threading.Event(), threading.Event()

    def slow():
        began.set()
        may_end.wait(60)
        return Reply({"n": 1}, Usage())

    with ThreadPoolExecutor() as threads:
        first = threads.submit(models.once, "key", slow)
        began.wait(60)
        second = threads.submit(models.once, "key", pytest.fail)
        assert not wait([second], 0.1).done
        may_end.set()
    assert first.result() == second.result()
