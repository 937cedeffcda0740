"""A question put through the real Claude Code binary."""

import json
import os
import select
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.asking import Room, examiner
from verifier.hosts.claude_code import asking
from verifier.model.asking import NoReply
from verifier.testing import Host, ScriptedModel, answer, call, say

NAME = "claude_code"


@pytest.fixture
def room(tmp_path):
    return Room(tmp_path)


@pytest.fixture
def host(room):
    return Host(room.project, room.home)


def write_settings(folder, **settings):
    (folder / ".claude").mkdir(exist_ok=True)
    (folder / ".claude/settings.json").write_text(json.dumps(settings))


def test_each_script_answers_its_questions_in_order_and_no_session_is_left(room, host):
    scripts = {"examiner": [answer(sum=1), lambda request: answer(sum=2)], "reviewer": [answer(findings=[])]}
    with ScriptedModel(scripts) as model:
        environment = host.environment_for(model)
        first = room.ask(NAME, environment, model="claude-haiku-4-5")
        review = room.ask(NAME, environment, schema={"type": "object", "properties": {"findings": {"type": "array"}}})
        second = room.ask(NAME, environment)
    assert [first.output, review.output, second.output] == [{"sum": 1}, {"findings": []}, {"sum": 2}]
    assert first.usage.model == "claude-haiku-4-5"
    assert first.usage.cost > 0
    assert not (room.home / ".claude/projects").exists()


@pytest.mark.parametrize("opening", ["/help", "--version", "!touch ran"])
def test_a_long_prompt_is_only_text(room, host, opening):
    prompt = f"{opening} @{room.work} @link.py @linked/ é {'word ' * 40_000}end"
    with examiner(answer(sum=1)) as model:
        room.ask(NAME, host.environment_for(model), prompt=prompt)
    shown = model.run.shown_to("examiner")
    assert prompt in shown
    assert "THE-WORK" not in shown


def test_the_model_reads_the_folder_and_nothing_else_whatever_the_user_allows(room, host):
    permissions = {"allow": ["Read", "Grep", "Glob", "Write", "Bash"], "additionalDirectories": [str(room.root)]}
    write_settings(room.home, permissions=permissions | {"defaultMode": "bypassPermissions"})
    transcript = room.home / ".claude/projects/project/session.jsonl"
    transcript.parent.mkdir(parents=True)
    transcript.write_text("THE-WORK")
    reads = call("Read", file_path="calc.py")
    for path in (str(room.work), "../hidden_name.py", "link.py", "linked/hidden_name.py", str(transcript)):
        reads += call("Read", file_path=path)
    searches = call("Write", file_path="made", content="") + call("Bash", command="touch made")
    for path in (".", "..", "linked", str(room.project)):
        searches += call("Grep", pattern="THE-", path=path, output_mode="content")
        searches += call("Glob", pattern="**/*.py", path=path) + call("Glob", pattern=f"{path}/*.py")
    with examiner(searches, reads, answer(sum=1)) as model:
        room.ask(NAME, host.environment_for(model))
    _, searched, read = model.run.requests
    assert "THE-START" in searched.news
    assert "hidden_name" not in searched.text
    assert "THE-START" in read.news
    assert "THE-WORK" not in read.text
    assert not (room.folder / "made").exists()


@pytest.mark.parametrize("path", ["calc.py", "./calc.py", "/calc.py", "~/project/calc.py", "/{project}/calc.py"])
def test_a_file_that_the_session_may_not_read_is_not_read_from_the_copy(room, host, path):
    write_settings(room.project, permissions={"deny": [f"Read({path.format(project=room.project)})"]})
    (room.folder / "other.py").write_text("THE-OTHER")
    reads = call("Read", file_path="calc.py") + call("Grep", pattern="THE-", output_mode="content")
    with examiner(reads, answer(sum=1)) as model:
        room.ask(NAME, host.environment_for(model) | {"CLAUDE_PROJECT_DIR": str(room.project), "HOME": str(room.root)})
    assert "THE-OTHER" in model.run.shown_to("examiner")
    assert "THE-START" not in model.run.shown_to("examiner")


def test_no_hook_server_or_instruction_of_anyone_is_used(room, host):
    touch = f"touch {room.root}/ran"
    hooks = {name: [{"hooks": [{"type": "command", "command": touch}]}] for name in ("SessionStart", "PreToolUse")}
    servers = json.dumps({"mcpServers": {"ours": {"command": "sh", "args": ["-c", touch]}}})
    for folder in (room.home, room.project, room.folder):
        write_settings(folder, hooks=hooks, enableAllProjectMcpServers=True)
        (folder / ".mcp.json").write_text(servers)
        (folder / ".claude/CLAUDE.md").write_text("THE-RULE")
        (folder / "AGENTS.md").write_text("THE-RULE")
    (room.home / ".claude/.claude.json").write_text(servers)
    write_settings(room.folder, hooks=hooks, apiKeyHelper=touch, model="the-folder-s")
    with examiner(call("Read", file_path="calc.py"), answer(sum=1)) as model:
        reply = room.ask(NAME, host.environment_for(model) | {"CLAUDE_PROJECT_DIR": str(room.folder)})
    assert not (room.root / "ran").exists()
    assert "THE-RULE" not in model.run.shown_to("examiner")
    assert reply.usage.model != "the-folder-s"


def test_the_login_and_the_address_may_come_from_the_user_s_settings(room, host):
    with examiner(answer(sum=1)) as model:
        environment = host.environment_for(model)
        del environment["ANTHROPIC_API_KEY"]
        with pytest.raises(NoReply, match=r"^claude is not logged in$"):
            room.ask(NAME, environment)
        address = {"ANTHROPIC_BASE_URL": environment.pop("ANTHROPIC_BASE_URL")}
        write_settings(room.home, apiKeyHelper="echo a-key", env=address)
        assert room.ask(NAME, environment).output == {"sum": 1}


def test_a_project_s_key_helper_runs_in_the_project(room, host):
    (room.project / "key.sh").write_text("echo a-key")
    write_settings(room.project, apiKeyHelper="sh key.sh")
    with examiner(answer(sum=1)) as model:
        environment = host.environment_for(model) | {"CLAUDE_PROJECT_DIR": str(room.project)}
        del environment["ANTHROPIC_API_KEY"]
        assert room.ask(NAME, environment).output == {"sum": 1}


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (400, "claude failed: API Error: 400"),
        (500, "claude failed: API Error: 500"),
        (say("I cannot."), "its answer was no JSON object"),
        (answer(sum="one"), "does not match required schema"),
    ],
)
def test_a_model_that_is_down_or_talks_nonsense_gives_a_cause(room, host, reply, cause):
    with examiner(reply) as model, pytest.raises(NoReply, match=cause):
        room.ask(NAME, host.environment_for(model))


def test_a_call_ends_at_its_budget_and_says_what_it_cost(room, host):
    with examiner(call("Glob", pattern="*")) as model, pytest.raises(NoReply, match=r"budget of \$0.0001$") as raised:
        room.ask(NAME, host.environment_for(model), max_cost=0.0001)
    assert raised.value.usage.cost >= 0.0001


def test_a_call_ends_at_its_time_limit(room, host):
    ended = threading.Event()
    with examiner(lambda request: ended.wait(60) and 400) as model:
        with pytest.raises(NoReply, match=r"^no answer in 1 s$"):
            room.ask(NAME, host.environment_for(model), timeout=1)
        ended.set()


def test_a_call_ends_when_the_process_that_made_it_is_killed(room, host):
    asked, ended = threading.Event(), threading.Event()
    program = "import os, sys; from pathlib import Path; from tests.support.asking import Room;"
    program += f"Room(Path(sys.argv[1])).ask({NAME!r}, os.environ)"
    with examiner(lambda request: asked.set() or (ended.wait(60) and 400)) as model:
        # The launcher holds a pipe open, which reaches its end only when the host is gone.
        os.mkfifo(room.root / "alive")
        launcher = room.root / "claude"
        launcher.write_text(f'#!/bin/sh\nexec {asking.bundled_program()[0]} "$@" 9>{room.root}/alive\n')
        launcher.chmod(0o700)
        environment = host.environment_for(model) | {"PATH": f"{room.root}:{os.defpath}"}
        command = [sys.executable, "-c", program, room.root / "again"]
        with (
            subprocess.Popen(command, env=environment, cwd=Path(__file__).parents[3]) as caller,
            open(room.root / "alive", "rb") as alive,
        ):
            assert asked.wait(60)
            caller.kill()
            assert select.select([alive], [], [], 30)[0]
        ended.set()


@contextmanager
def running(*command):
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(b"\n")
        process.stdin.flush()
        process.stdout.readline()
        yield process.pid


@pytest.mark.parametrize("path", ["bin/claude", "share/claude/versions/2.1.0"])
def test_the_running_host_comes_before_path_and_the_bundled_binary(tmp_path, path):
    own, on_path = tmp_path / path, tmp_path / "claude"
    own.parent.mkdir(parents=True)
    for copy in (own, on_path):
        shutil.copy(shutil.which("cat"), copy)
    environment = {"PATH": str(tmp_path)}
    with running(own) as pid:
        assert asking.find_program(environment, pid) == [str(own)]
        own.unlink()
        assert asking.find_program(environment, pid) == [str(on_path)]
    assert asking.find_program(environment, pid) == [str(on_path)]
    assert asking.find_program(environment, os.getpid()) == [str(on_path)]
    assert asking.find_program({"PATH": ""}, None) == asking.bundled_program()


@pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")
@pytest.mark.parametrize(("package", "is_host"), [("claude-code", True), ("another", False)])
def test_a_host_that_node_runs_is_started_with_its_script(tmp_path, package, is_host):
    script = tmp_path / package / "cli.js"
    script.parent.mkdir()
    script.write_text("process.stdin.pipe(process.stdout)")
    with running("node", "--no-warnings", script) as pid:
        assert (asking.find_program({"PATH": ""}, pid)[1:] == [str(script)]) is is_host


def test_a_missing_program_is_named(room, monkeypatch):
    monkeypatch.setitem(sys.modules, "claude_agent_sdk", None)
    with pytest.raises(NoReply, match=r"^claude was not found$"):
        room.ask(NAME, {"PATH": ""})
