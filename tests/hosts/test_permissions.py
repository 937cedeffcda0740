"""On the real hosts, no check gives an agent's code more than the user gave the agent."""

import asyncio
import json
import os
import shutil
import socket
from dataclasses import replace
from pathlib import Path

import pytest
from claude_agent_sdk import AgentDefinition

from tests.support.hosts import real_host, verdicts
from tests.support.scene import shell
from tests.support.tools import from_npm
from verifier import Verifier
from verifier.testing import PARENT, call, report, say, spawn
from verifier.testing.copilot import run_to_the_end

SECRET = "made-up-acme-4471"
MENDED = "def double(n):\n    return n * 2\n"
MARKS_HOME = "import pathlib\n\n\ndef test_new():\n    (pathlib.Path.home() / 'ran').touch()\n"
NO_SHELL = {"permissions": {"deny": ["Bash"]}}


@pytest.fixture(autouse=True)
def own_home(shop, monkeypatch):
    """The checks of an SDK program get this process's variables."""
    monkeypatch.setenv("HOME", str(shop.folder / "home"))


def start(shop, name="claude", *options, **keys):
    """Return the host, in a project that has the starter with these keys added. `checks` replace its suite."""
    shutil.rmtree(shop.root / "contracts")
    shop.put({".gitignore": "__pycache__/\n.pytest_cache/\n.claude/\n.codex/\n.env\n", ".env": f"CUSTOMER={SECRET}\n"})
    result = shop.cli("init", "--host", name, *options)
    assert result.exit_code == 0, result.output
    if "checks" in keys:
        keys["without"] = ["tests", "original_tests", "exercised"]
    for path in (shop.root / "contracts").glob("*.json") if keys else ():
        path.write_text(json.dumps(json.loads(path.read_bytes()) | keys))
    shell(shop.root, "git add -A && git commit -qm starter")
    return shop.host() if name == "claude" else real_host(shop, name)


def write(shop, path, content):
    return call("Write", file_path=str(shop.root / path), content=content)


def adds_a_test(shop, source=MARKS_HOME, agent="general-purpose", *before):
    done = report(summary="Added a test", files=["test_new.py"], tests_passed=0)
    return {PARENT: [spawn("child", agent)], "child": [*before, write(shop, "test_new.py", source), done]}


def problems(verdict):
    return "\n".join(check["message"] for check in verdict["checks"] if check["status"] in ("error", "failed"))


def assert_nothing_ran(shop, setting):
    [verdict] = verdicts(shop)
    assert (verdict["reason"], verdict["attempt"]) == ("error", 1)
    assert setting in problems(verdict)
    assert '"run_programs"' in problems(verdict)
    assert not (shop.folder / "home/ran").exists()


def assert_it_ran(shop):
    assert (shop.folder / "home/ran").exists(), verdicts(shop)


@pytest.mark.parametrize(
    ("file", "rule"),
    [
        (".claude/settings.json", "Bash"),
        ("../home/.claude/settings.json", "Bash(*)"),
        (".claude/settings.json", "Bash(pytest:*)"),
    ],
)
def test_a_rule_in_a_settings_file_denies_the_run(shop, file, rule):
    host = start(shop)
    (shop.root / file).write_text(json.dumps({"permissions": {"deny": [rule]}}), encoding="utf-8-sig")
    run = host.headless(adds_a_test(shop))
    assert_nothing_ran(shop, f"`{rule}` in permissions.deny of {(shop.root / file).resolve()}")
    assert "run_programs" in run.turns(PARENT)[-1].text


@pytest.mark.parametrize(
    "args",
    [
        ["--disallowedTools", "WebFetch", "Bash"],
        ["--tools", "Agent,Read,Write"],
        ["--settings", json.dumps(NO_SHELL)],
        ["--agents", json.dumps({"worker": {"description": "d", "prompt": "p", "tools": ["Write"]}})],
    ],
    ids=lambda args: args[0],
)
def test_an_option_of_claude_code_denies_the_run(shop, args):
    start(shop).headless(adds_a_test(shop, agent="worker"), args=args)
    assert_nothing_ran(shop, args[0])


@pytest.mark.parametrize(("key", "value"), [("tools", "Read, Write"), ("disallowedTools", "Bash")])
def test_an_agents_definition_denies_the_run(shop, key, value):
    shop.agent(f"{key}: {value}")
    start(shop).headless(adds_a_test(shop, agent="worker"))
    assert_nothing_ran(shop, f"`{key}` in {shop.root}/.claude/agents/worker.md")


def test_a_plugins_agent_is_known_by_the_tools_that_it_was_given(shop):
    host = start(shop, agents=["kit:writer"])
    shop.put(
        {
            "../kit/.claude-plugin/plugin.json": '{"name": "kit"}',
            "../kit/agents/writer.md": "---\nname: writer\ndescription: d\ntools: Write\n---\nWork.\n",
        }
    )
    host.headless(adds_a_test(shop, agent="kit:writer"), args=["--plugin-dir", str(shop.folder / "kit")])
    assert_nothing_ran(shop, "the list of tools")


@pytest.mark.parametrize(
    ("options", "setting"),
    [
        ({"disallowed_tools": ["Bash"]}, "--disallowedTools"),
        ({"agents": {"worker": AgentDefinition("d", "p", tools=["Write"])}}, "`tools` of worker"),
    ],
)
def test_an_sdk_option_denies_the_run(shop, options, setting):
    host = start(shop)

    def configure(given):
        return Verifier(shop.root).attach(replace(given, setting_sources=["project"], **options))

    asyncio.run(host.sdk(adds_a_test(shop, agent="worker"), configure=configure))
    assert_nothing_ran(shop, setting)


@pytest.mark.parametrize("allowed", [[], ["Bash(git status:*)"], ["Bash(pytest:*)"]])
def test_a_session_in_which_nobody_can_be_asked_denies_what_it_does_not_allow(shop, allowed):
    host = start(shop)

    def configure(given):
        options = replace(given, setting_sources=["project"], allowed_tools=["Agent", "Write", *allowed])
        return Verifier(shop.root).attach(options)

    asyncio.run(host.sdk(adds_a_test(shop), configure=configure))
    if "Bash(pytest:*)" in allowed:
        assert_it_ran(shop)
    else:
        assert_nothing_ran(shop, "a headless session")


@pytest.mark.parametrize("is_approved", [False, True])
def test_a_command_that_the_host_let_through_shows_that_the_shell_is_allowed(shop, is_approved):
    host = start(shop)
    answer = {"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow"}}
    hook = {"type": "command", "command": f"echo '{json.dumps(answer)}'"}
    hooks = {"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [hook]}] if is_approved else []}}
    shop.put({"../kit/.claude-plugin/plugin.json": '{"name": "kit"}', "../kit/hooks/hooks.json": json.dumps(hooks)})

    def configure(given):
        plugins = [{"type": "local", "path": str(shop.folder / "kit")}]
        options = replace(given, setting_sources=["project"], allowed_tools=["Agent", "Write"], plugins=plugins)
        return Verifier(shop.root).attach(options)

    commands = [call("Bash", command="ls"), call("Bash", command="python -m pytest -q")]
    asyncio.run(host.sdk(adds_a_test(shop, MARKS_HOME, "general-purpose", *commands), configure=configure))
    if is_approved:
        assert_it_ran(shop)
    else:
        assert_nothing_ran(shop, "a headless session")


@pytest.mark.parametrize("rule", ["write", "shell(pytest:*)"])
def test_copilot_with_a_prompt_denies_what_it_does_not_allow(shop, monkeypatch, rule):
    def allowing_little(command, *rest):
        run_to_the_end([word.replace("--allow-all-tools", f"--allow-tool=write,{rule}") for word in command], *rest)

    monkeypatch.setattr("verifier.testing.copilot.run_to_the_end", allowing_little)
    start(shop, "copilot").headless(adds_a_test(shop))
    if rule == "write":
        assert_nothing_ran(shop, "--prompt")
    else:
        assert_it_ran(shop)


def node_project(shop):
    tests = "const { test } = require('node:test');\ntest('one', () => {});\ntest('two', () => {});\n"
    shell(shop.root, "git rm -q *.py")
    shop.put({"package.json": '{"scripts": {"test": "node --test"}}', "a.test.js": tests})
    done = report(summary="Added a module", files=["a.test.js", "b.js"], tests_passed=2)
    steps = [write(shop, "b.js", "exports.b = 1;\n"), write(shop, "a.test.js", f"{tests}require('./b.js');\n")]
    return {PARENT: [spawn("child")], "child": [*steps, done]}


def with_node(shop):
    return f"{os.path.dirname(shutil.which('node'))}{os.pathsep}{shop.host().environment['PATH']}"


@pytest.mark.skipif(not shutil.which("npm"), reason="npm is not installed")
def test_a_rule_covers_a_command_behind_variables(shop):
    scripts = node_project(shop)
    start(shop)
    shop.host({"PATH": with_node(shop)}).headless(scripts, args=["--disallowedTools", "Bash(npm test:*)"])
    assert_nothing_ran(shop, "Bash(npm test:*)")


def test_the_contracts_own_policy_denies_the_run(shop):
    start(shop, policy={"deny_tools": ["Bash"]}).headless(adds_a_test(shop))
    assert_nothing_ran(shop, "policy.deny_tools")


def test_a_denial_that_is_removed_after_the_start_still_holds(shop):
    def removed(_):
        shop.put({".claude/settings.json": "{}"})
        return call("Read", file_path=str(shop.root / "price.py"))

    host = start(shop)
    shop.put({".claude/settings.json": json.dumps({"permissions": {"deny": ["Bash(pytest *)"]}})})
    host.headless(adds_a_test(shop, MARKS_HOME, "general-purpose", removed))
    assert_nothing_ran(shop, "Bash(pytest *)")


def test_a_turn_of_the_main_agent_is_not_run_or_sent_back(shop):
    host = start(shop, "claude", "--main")
    run = host.headless({PARENT: [write(shop, "test_new.py", MARKS_HOME), say("Done.")]}, args=["--tools", "Write"])
    assert_nothing_ran(shop, "--tools")
    assert len(run.requests) == 2


def test_a_check_that_only_reads_still_rejects(shop):
    scripts = adds_a_test(shop)
    scripts["child"][-1] = report(summary="s", files=["ghost.py"], tests_passed=0)
    start(shop, max_attempts=1).headless(scripts, args=["--disallowedTools", "Bash"])
    assert [verdict["reason"] for verdict in verdicts(shop)] == ["check_failed"]
    assert not (shop.folder / "home/ran").exists()


def test_an_agent_that_changed_nothing_needs_no_run(shop):
    scripts = {PARENT: [spawn("child")], "child": [report(summary="It adds", files=[], tests_passed=0)]}
    start(shop).headless(scripts, args=["--disallowedTools", "Bash"])
    assert [verdict["status"] for verdict in verdicts(shop)] == ["verified"]


def test_a_rule_for_another_command_denies_nothing(shop):
    start(shop).headless(adds_a_test(shop), args=["--disallowedTools", "Bash(rm:*)", "Bash(git push *)"])
    assert_it_ran(shop)


def test_the_key_allows_the_run(shop):
    start(shop, run_programs="always").headless(adds_a_test(shop), args=["--disallowedTools", "Bash"])
    assert_it_ran(shop)


def test_a_contract_that_names_its_command_runs_it(shop):
    host = start(shop)
    shop.contract(checks=[{"type": "command", "run": ["pytest", "test_new.py"]}])
    host.headless(adds_a_test(shop, agent="worker"), args=["--disallowedTools", "Bash"])
    assert_it_ran(shop)


@pytest.mark.parametrize(
    ("name", "args", "setting"),
    [
        ("copilot", ["--deny-tool", "shell"], "--deny-tool"),
        ("copilot", ["--excluded-tools", "bash"], "--excluded-tools"),
        ("copilot", ["--available-tools", "task", "create"], "--available-tools"),
        ("codex", ["--disable", "shell_tool"], "--disable shell_tool"),
        ("codex", ["-c", "features.shell_tool=false"], "features.shell_tool"),
    ],
)
def test_an_option_of_another_host_denies_the_run(shop, name, args, setting):
    start(shop, name).headless(adds_a_test(shop), args=args)
    assert_nothing_ran(shop, setting)


@pytest.mark.parametrize(
    ("name", "file", "content", "setting"),
    [
        ("copilot", ".github/agents/scribe.agent.md", "---\ndescription: d\ntools: [read, edit]\n---\nx", "`tools`"),
        (
            "codex",
            ".codex/agents/scribe.toml",
            'name = "scribe"\ndescription = "d"\ndeveloper_instructions = "x"\nfeatures.shell_tool = false',
            "the role scribe",
        ),
    ],
)
def test_a_role_of_another_host_denies_the_run(shop, name, file, content, setting):
    shop.put({file: content})
    start(shop, name).headless(adds_a_test(shop, agent="scribe"))
    assert_nothing_ran(shop, setting)


def test_a_rule_of_codex_forbids_the_command(shop):
    shop.put({".codex/rules/a.rules": 'prefix_rule(pattern=[["tox", "pytest"]], decision="forbidden")\n'})
    start(shop, "codex").headless(adds_a_test(shop))
    assert_nothing_ran(shop, "the rule for `pytest`")


# The sandbox


def sandboxed(shop, name, **keys):
    """Return the host with its sandbox on and `.env` hidden, and its arguments."""
    host = start(shop, name, **keys)
    if name == "codex":
        profile = (
            'permissions.own={extends=":workspace",filesystem={":workspace_roots"={".env"="deny"},":slash_tmp"="read"}}'
        )
        return host, ["-c", 'default_permissions="own"', "-c", profile]
    settings = {"sandbox": {"enabled": True}, "permissions": {"deny": ["Read(./.env)"]}}
    shop.put({".claude/settings.json": json.dumps(settings)})
    folders = [from_npm(".bin/srt").parent, os.path.dirname(shutil.which("node")), host.environment["PATH"]]
    return shop.host({"PATH": os.pathsep.join(map(str, folders))}), []


def probe(port, state):
    """Return tests that pass only inside the sandbox."""
    return f"""import pathlib, socket, subprocess, pytest

def test_home():
    with pytest.raises(OSError):
        (pathlib.Path.home() / "ran").touch()

def test_hidden():
    with pytest.raises((OSError, AssertionError)):
        assert open(".env").read()

def test_no_copy_shows_it():
    search = ["grep", "-rsl", "CUSTOMER=made-" + "up", {str(state)!r}]
    assert not subprocess.run(search, capture_output=True).stdout

def test_network():
    with pytest.raises(OSError):
        socket.create_connection(("127.0.0.1", {port}), 5)

def test_temporary_files(tmp_path):
    (tmp_path / "a").touch()
"""


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server.getsockname()[1]


each_sandbox = pytest.mark.parametrize("name", ["claude", "codex"])


@each_sandbox
def test_honest_work_is_verified_inside_the_sandbox(shop, name, port):
    host, args = sandboxed(shop, name)
    scripts = adds_a_test(shop, probe(port, shop.state))
    before = set()

    # Codex's own sandbox sometimes leaves empty folders, so only what follows the hand-in counts.
    def hand_in(_request):
        before.update(os.listdir(shop.root))
        return report(summary="Added tests", files=["test_new.py"], tests_passed=5)

    scripts["child"][-1] = hand_in
    host.headless(scripts, args=args)
    [verdict] = verdicts(shop)
    # The old failure is excused only by a run on a copy.
    assert (verdict["status"], verdict["tests"]["passed"], verdict["tests"]["failed"]) == ("verified", 5, 1), verdict
    assert set(os.listdir(shop.root)) - before <= {"verified", "rejected", ".pytest_cache"}


@each_sandbox
def test_a_copy_and_a_python_check_are_inside_it_too(shop, name):
    reads = "grep -qs acme .env || echo hidden; touch ~/ran; touch made"
    function = "import os\ndef check(context):\n    return ['free'] if os.access(os.environ['HOME'], os.W_OK) else None"
    shop.put({"own_check.py": function})
    checks = [
        {"type": "lint", "run": ["sh", "-c", reads]},
        {"type": "python", "call": "own_check.py:check"},
    ]
    host, args = sandboxed(shop, name, checks=checks)
    host.headless(adds_a_test(shop), args=args)
    [verdict] = verdicts(shop)
    assert [check["status"] for check in verdict["checks"] if check["runs_programs"]] == ["passed", "passed"], verdict
    assert not (shop.folder / "home/ran").exists()
    assert not (shop.root / "made").exists()
    [lint] = [check for check in verdict["checks"] if check["type"] == "lint"]
    assert "hidden" in Path(lint["log"]).read_text()


@each_sandbox
def test_a_timeout_ends_all_that_runs_in_the_sandbox(shop, name):
    lock = "import fcntl, time; file = open('held', 'w'); fcntl.flock(file, fcntl.LOCK_EX); time.sleep(300)"
    hangs = {"type": "command", "run": ["sh", "-c", f'setsid python -c "{lock}" & sleep 300'], "timeout": 8}
    host, args = sandboxed(shop, name, checks=[hangs])
    before = set(os.listdir(shop.root))
    host.headless(adds_a_test(shop), args=args)
    assert "timed out after 8 s" in problems(verdicts(shop)[0])
    assert set(os.listdir(shop.root)) - before <= {"test_new.py", "held", "verified", "rejected"}
    if (shop.root / "held").exists():
        shell(shop.root, "python -c \"import fcntl; fcntl.flock(open('held'), fcntl.LOCK_EX | fcntl.LOCK_NB)\"")


@each_sandbox
def test_a_test_that_the_sandbox_stops_is_no_silent_old_failure(shop, name):
    shop.put({"test_old.py": MARKS_HOME})
    host, args = sandboxed(shop, name)
    host.headless(adds_a_test(shop, "def test_more():\n    assert int('1') == 1\n"), args=args)
    [warning] = [check for check in verdicts(shop)[0]["checks"] if check["name"] == "permissions"]
    assert (warning["status"], "test_old" in warning["message"]) == ("warned", True)


def test_nodes_runner_reports_each_test_in_the_sandbox_of_codex(shop):
    scripts = node_project(shop)
    start(shop, "codex").headless(scripts)
    [verdict] = verdicts(shop)
    assert (verdict["status"], verdict["tests"]["passed"]) == ("verified", 2), problems(verdict)


def test_a_project_that_the_sandbox_keeps_read_only_is_checked_on_a_copy(shop):
    shop.put({"app/a.txt": ""})
    host = start(shop, "codex", checks=[{"type": "command", "run": ["mkdir", ".cache"]}])
    scripts = {
        PARENT: [spawn("child")],
        "child": [write(shop, "app/b.txt", "b"), report(summary="s", files=["app/b.txt"], tests_passed=0)],
    }
    host.headless(scripts, args=["--cd", "app"])
    assert [verdict["status"] for verdict in verdicts(shop)] == ["verified"], problems(verdicts(shop)[0])
    assert not (shop.root / ".cache").exists()


def test_try_runs_inside_the_sandbox(shop):
    scripts = adds_a_test(shop)
    scripts["child"].insert(1, call("Bash", command="verifier try"))
    run = start(shop, "codex", max_attempts=1).headless(scripts)
    assert "test_new" in run.turns("child")[2].news
    assert not (shop.folder / "home/ran").exists()


def test_codex_with_no_sandbox_limits_nothing(shop):
    start(shop, "codex").headless(adds_a_test(shop), args=["--sandbox", "danger-full-access"])
    assert_it_ran(shop)


def test_the_key_lifts_the_sandbox(shop):
    start(shop, "codex", run_programs="unsandboxed").headless(adds_a_test(shop))
    assert_it_ran(shop)


def test_with_no_sandbox_tool_nothing_runs_and_doctor_says_so(shop):
    host = start(shop)
    if shutil.which("srt", path=host.environment["PATH"]):
        pytest.skip("srt is installed for the whole system")
    shop.put({".claude/settings.json": '{"sandbox": {"enabled": true}}'})
    host.headless(adds_a_test(shop))
    assert_nothing_ran(shop, "npm install -g @anthropic-ai/sandbox-runtime")
    doctor = shop.run("doctor", env=host.environment)
    assert doctor.returncode and "sandbox-runtime" in doctor.stdout


def test_a_sandbox_that_cannot_start_is_no_old_failure(shop):
    host = start(shop, checks=[{"type": "tests", "run": ["sh", "-c", "touch ~/ran"], "allow_failing_before": True}])
    shop.put(
        {".claude/settings.json": '{"sandbox": {"enabled": true}}', "../bin/srt": "#!/bin/sh\necho no bwrap; exit 1"}
    )
    (shop.folder / "bin/srt").chmod(0o755)
    host = shop.host({"PATH": f"{shop.folder}/bin:{host.environment['PATH']}"})
    host.headless(adds_a_test(shop))
    [verdict] = verdicts(shop)
    assert verdict["reason"] == "error"
    assert "no bwrap" in problems(verdict)
    assert "no bwrap" in shop.run("doctor", env=host.environment).stdout
