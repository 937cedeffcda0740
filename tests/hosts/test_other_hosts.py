"""The same contracts give the same verdicts on the real Codex and Copilot CLI."""

import json
import re
from dataclasses import replace

import pytest

from tests.support.events import eventually
from tests.support.hosts import AGENTS, real_host, registered, verdicts
from tests.support.scene import shell
from tests.support.shop import DONE, FILES_EXIST, FIX, IS_FIXED, PROSE
from verifier.hosts.claude_code.registration import register
from verifier.testing import PARENT, call, report, say, spawn
from verifier.testing.script import SCRIPT_TAG

TOUCH = call("Bash", command="echo '# x' >> price.py")
CHANGES = {"type": "changes", "claimed": "$.files[*]"}
each_host = pytest.mark.parametrize("name", ["codex", "copilot"])


def play(shop, name, scripts, **contract):
    shop.contract(agents=AGENTS, **contract)
    return registered(shop, name).headless({PARENT: [spawn("child")]} | scripts)


def outcomes(shop):
    return [each["reason"] or each["status"] for each in verdicts(shop)]


def follow_up(name, request, message):
    if name == "codex":
        return call("followup_task", target="child", message=message) + call("wait_agent", timeout_ms=60_000)
    agent_id = re.findall(r"agent_id: ([\w-]+)", request.text)[-1]
    return call("write_agent", agent_id=agent_id, message=message) + call("read_agent", agent_id=agent_id, wait=True)


@each_host
def test_an_agent_is_briefed_sent_back_and_delivered(shop, name):
    run = play(shop, name, {"child": [TOUCH, DONE, FIX, DONE]}, checks=[CHANGES, IS_FIXED], max_attempts=2)
    [verdict] = verdicts(shop)
    assert (verdict["status"], verdict["attempt"], verdict["host"]) == ("verified", 2, name)
    assert "checked by verifier" in run.requests[0].text
    assert "You work under the contract" in run.turns("child")[0].text
    assert "fixed failed" in run.turns("child")[2].news
    told = run.turns(PARENT)[-1].text
    assert told.count(verdict["agent_id"] + ":") == 1
    assert (PROSE in told) == (name == "codex")
    assert ("summary: Mended double" in told) == (name == "copilot")


def test_codexs_older_agent_tools(shop):
    def v1(tool, **arguments):
        return call(f"multi_agent_v1.{tool}", **arguments)

    def wait(request):
        return v1("wait_agent", targets=re.findall(r'"agent_id":"([\w-]+)', request.text), timeout_ms=60_000)

    message = f'{SCRIPT_TAG}"child"\n```done-when\n{{"change": ["price.py"]}}\n```'
    child = [call(".exec_command", cmd="echo 'n * 2' > price.py"), DONE]
    shop.contract(agents=AGENTS, checks=[CHANGES, IS_FIXED])
    scripts = {PARENT: [v1("spawn_agent", message=message), wait], "child": child}
    run = registered(shop, "codex").headless(scripts, args=["--model", "gpt-5.5"])
    assert "1 of 1 requirement met" in run.turns(PARENT)[-1].text
    assert verdicts(shop)[0]["evidence"]["changed"] == ["price.py"]


def test_a_codex_command_that_is_left_running_does_not_hide_its_changes(shop):
    child = [call("Bash", command="echo x > price.py; sleep 30", yield_time_ms=500), DONE]
    play(shop, "codex", {"child": child}, checks=[IS_FIXED | {"when": "changed"}])
    assert outcomes(shop) == ["check_failed"]


def test_a_copilot_agent_that_fails_in_the_background_is_incomplete(shop):
    def read(request):
        return call("read_agent", agent_id=re.findall(r"agent_id: ([\w-]+)", request.text)[-1], wait=True)

    run = play(shop, "copilot", {PARENT: [spawn("child", run_in_background=True), read], "child": [TOUCH, 400]})
    assert outcomes(shop) == ["incomplete"]
    assert "(incomplete)" in run.turns(PARENT)[-1].text


@each_host
def test_a_projects_own_agent_is_covered_by_the_starter_from_a_subfolder(shop, name):
    role = 'name = "mender"\ndescription = "Mends"\ndeveloper_instructions = "Mend."\n'
    definition = "---\nname: mender\ndescription: Mends\n---\nMend.\n"
    shop.put({".codex/agents/mender.toml": role, ".github/agents/mender.agent.md": definition, "sub/keep": ""})
    shell(shop.root, "rm -r contracts")
    host = registered(shop, name)
    if name == "copilot":  # Its flag would trust only the subfolder.
        (host.home / ".copilot/config.json").write_text(json.dumps({"trustedFolders": [str(shop.root)]}))
        host = replace(host, trusts_hooks=False)
    lie = report(summary="", files=["ghost"], tests_passed=0)
    host.headless({PARENT: [spawn("child", "mender")], "child": [lie]}, args=["-C", "sub"])
    assert [(each["agent_type"], each["reason"]) for each in verdicts(shop)] == [("mender", "check_failed")]


@each_host
def test_an_api_error_is_incomplete_and_the_parent_is_told(shop, name):
    run = play(shop, name, {"child": [TOUCH, 400]})
    assert outcomes(shop) == ["incomplete"]
    assert "(incomplete)" in run.turns(PARENT)[-1].text


def test_an_interrupted_codex_agent_is_incomplete(shop):
    def interrupt(_):
        eventually((shop.root / "begun").exists)
        return call("interrupt_agent", target="child")

    parent = [spawn("child", run_in_background=True), interrupt, call("Bash", command="sleep 1")]
    run = play(shop, "codex", {PARENT: parent, "child": [call("Bash", command="touch begun; sleep 20")]})
    assert "interrupted" in verdicts(shop)[0]["message"]
    assert "(incomplete)" in run.turns(PARENT)[-1].text


def test_a_codex_agent_that_outlives_its_parent_is_incomplete(shop):
    def leave(_):
        eventually((shop.root / "begun").exists)
        return say("Bye.")

    child = [call("Bash", command="touch begun; sleep 20")]
    play(shop, "codex", {PARENT: [spawn("child", run_in_background=True), leave], "child": child})
    assert eventually(lambda: outcomes(shop)) == ["incomplete"]


def test_a_codex_parent_cannot_stop_before_it_has_read_a_rejection(shop):
    def stop_late(_):
        eventually(lambda: verdicts(shop))
        return say("All done.")

    run = play(shop, "codex", {PARENT: [spawn("child", run_in_background=True), stop_late], "child": [TOUCH, DONE]})
    assert "(check_failed)" in run.turns(PARENT)[-1].text


@each_host
@pytest.mark.parametrize(
    ("line", "outcome"), [("grep -q double price.py", "verified"), ("grep -q x9 price.py", "check_failed")]
)
def test_checks_read_the_transcript(shop, name, line, outcome):
    checks = [{"type": "commands_ran", "commands": [line]}, {"type": "tool_used", "tool": "Write"}]
    child = [call("Write", file_path="notes.md", content="Notes\n"), call("Bash", command=line), DONE]
    play(shop, name, {"child": child}, checks=checks)
    assert outcomes(shop) == [outcome], verdicts(shop)[0]["checks"]


@each_host
def test_parallel_agents_own_their_own_changes(shop, name):
    def work(own, other):
        def hand_in(_):
            eventually((shop.root / other).exists)
            return report(summary="", files=[own])

        return [call("Bash", command=f"sleep 0.5; echo x > {own}"), call("Bash", command="sleep 1"), hand_in]

    def stay(_):
        eventually(lambda: len(verdicts(shop)) == 2)
        return say("Bye.")

    both = spawn("one", run_in_background=True) + spawn("two", run_in_background=True)
    play(shop, name, {PARENT: [both, stay], "one": work("a", "b"), "two": work("b", "a")}, checks=[CHANGES])
    assert sorted((each["status"], each["evidence"]["changed"]) for each in verdicts(shop)) == [
        ("verified", ["a"]),
        ("verified", ["b"]),
    ]


@each_host
def test_a_nested_agents_verdict_and_changes_go_to_its_parent(shop, name):
    run = play(shop, name, {"child": [spawn("inner"), DONE], "inner": [FIX, DONE]}, checks=[CHANGES])
    outer, inner = verdicts(shop)
    assert (outer["status"], outer["parent_agent_id"], inner["parent_agent_id"]) == (
        "verified",
        None,
        outer["agent_id"],
    )
    assert inner["agent_id"] in run.turns("child")[-1].text
    assert inner["agent_id"] not in run.turns(PARENT)[-1].text


@each_host
def test_a_follow_up_gets_a_new_verdict(shop, name):
    def first_result(request):
        eventually(lambda: verdicts(shop))
        return call("Bash", command="sleep 1")

    parent = [spawn("child", run_in_background=True), first_result, lambda request: follow_up(name, request, "Again")]
    run = play(shop, name, {PARENT: [*parent, call("Bash", command="sleep 3")], "child": [DONE, FIX, DONE]})
    assert outcomes(shop) == ["verified"]
    assert f"VERIFIED {verdicts(shop)[0]['agent_type']}" in run.turns(PARENT)[-1].text


@each_host
def test_a_task_is_checked(shop, name):
    prompt = f'{SCRIPT_TAG}"child"\n```done-when\n{{"change": ["README.md"]}}\n```'
    play(shop, name, {PARENT: [spawn("child", prompt=prompt)], "child": [FIX, DONE]})
    assert verdicts(shop)[0]["task"]["requirements"][0]["status"] == "unmet"


def test_on_codex_a_verdict_never_implies_that_a_task_was_checked(shop):
    run = play(shop, "codex", {"child": [DONE]}, checks=[FILES_EXIST])
    assert "nothing checked the task (this host can hide" in run.turns(PARENT)[-1].text


@each_host
def test_policy(shop, name):
    rules = [
        {"tool": "Bash", "command": "touch", "decision": "deny"},
        {"tool": "Bash", "command": "mkdir", "decision": "ask"},
        {"tool": "Write", "input": {"properties": {"file_path": {"pattern": "lock$"}}}, "decision": "deny"},
    ]
    after = [{"tool": "Bash", "redact": ["hunter\\d"], "context": "MIND THE GAP"}]
    policy = {"tools": ["Bash", "Write"], "write": ["src/**", "*.md", "made"], "rules": rules, "after": after}
    writes = [
        call("Write", file_path=path, content="x") for path in ("top.txt", "src/a.lock", "contracts/b.json", "ok.md")
    ]
    lines = [call("Bash", command=line) for line in ("touch a.md", "mkdir made", "echo hunter$((1+1))")]
    shop.put({"src/keep": ""})
    run = play(shop, name, {"child": [*writes, *lines, DONE]}, policy=policy)
    made = [
        path
        for path in ("top.txt", "src/a.lock", "contracts/b.json", "ok.md", "a.md", "made")
        if (shop.root / path).exists()
    ]
    assert made == ["ok.md"]
    assert "hunter2" not in run.turns("child")[-1].text
    assert "MIND THE GAP" in run.turns("child")[-1].news


@each_host
def test_a_halted_agent_runs_no_further_call(shop, name):
    run = play(shop, name, {"child": [TOUCH, FIX, DONE]}, tripwires=[{"calls": 1, "action": "halt"}])
    assert (outcomes(shop), "n * 2" in (shop.root / "price.py").read_text()) == (["incomplete"], False)
    assert "halted" in run.turns(PARENT)[-1].text


@each_host
def test_a_try_is_reused(shop, name):
    suite = {"type": "tests", "run": ["sh", "-c", f"printf x >> '{shop.folder}/runs'"]}
    scripts = {"child": [FIX, call("Bash", command="verifier try"), DONE]}
    run = play(shop, name, scripts, checks=[suite], run_programs="unsandboxed")
    assert "found no problem" in run.turns("child")[-1].news
    assert (outcomes(shop), (shop.folder / "runs").read_text()) == (["verified"], "x")


@each_host
def test_the_main_agent_is_sent_back_and_let_go(shop, name):
    shop.contract("main", agents=["main"], report=None, checks=[IS_FIXED], max_attempts=2)
    run = registered(shop, name).headless({PARENT: [TOUCH, *[say("Done.")] * 5]})
    assert len(run.turns(PARENT)) == 3
    assert "fixed failed" in run.turns(PARENT)[-1].news
    [verdict] = verdicts(shop)
    assert (verdict["agent_type"], verdict["attempt"], verdict["evidence"]["changed"]) == ("main", 2, ["price.py"])
    assert name == "codex" or "UNFINISHED main" in run.output  # `codex exec --json` prints no message of a hook


@each_host
def test_the_main_agent_may_ask(shop, name):
    shop.contract("main", agents=["main"], report=None, checks=[IS_FIXED], max_attempts=2)
    run = registered(shop, name).headless({PARENT: [TOUCH, say("Should it round?")]})
    assert (len(run.turns(PARENT)), outcomes(shop)) == (2, ["check_failed"])


def test_copilot_is_not_disturbed_by_claude_codes_hooks_even_if_they_are_broken(shop):
    shop.contract(agents=AGENTS)
    register(shop.root, shared=False, fail_closed=True)
    settings = shop.root / ".claude/settings.local.json"
    settings.write_text(settings.read_text().replace("gate.sh", "gone.sh"))
    line = 'echo "[$COPILOT_PROJECT_DIR]" > seen'
    real_host(shop, "copilot").headless({PARENT: [spawn("child")], "child": [call("Bash", command=line), DONE]})
    assert verdicts(shop) == []
    # Only hooks get the variable, so Claude Code that is started from Copilot's shell is still verified.
    assert (shop.root / "seen").read_text() == "[]\n"


@each_host
def test_a_broken_installation_blocks_no_tool(shop, name):
    host = registered(shop, name)
    (shop.state / "launcher").write_text("exit 1\n")
    host.headless({PARENT: [FIX]})
    assert "n * 2" in (shop.root / "price.py").read_text()


@each_host
def test_fail_closed_blocks_tools_while_the_hook_cannot_run(shop, name):
    host = registered(shop, name, "--fail-closed")
    (shop.state / "launcher").write_text("exit 1\n")
    host.headless({PARENT: [FIX]})
    assert "n + 2" in (shop.root / "price.py").read_text()


@each_host
def test_check_reads_the_hosts_transcript(shop, name):
    play(shop, name, {"child": [FIX, DONE]})
    transcript = verdicts(shop)[0]["evidence"]["transcript"]
    shell(shop.root, "git commit -qm rules contracts")
    result = shop.cli("check", "--contract", "contracts/work.json", "--transcript", transcript, "--json")
    assert (json.loads(result.stdout)["host"], result.exit_code) == (name, 0)


def test_a_codex_parents_wait_lasts_as_long_as_the_checks(shop, monkeypatch):
    monkeypatch.setattr("verifier.testing.codex._WAIT_MS", 10_000)
    slow = {"type": "command", "run": ["sleep", "12"]}
    run = play(shop, "codex", {"child": [DONE]}, checks=[slow])
    assert outcomes(shop) == ["verified"]
    assert "VERIFIED default" in run.turns(PARENT)[-1].text


def test_on_copilot_a_report_outlasts_another_hook(shop):
    answer = json.dumps({"decision": "block", "reason": "Update the tracker"})
    hook = {"type": "command", "bash": f"mkdir '{shop.folder}/nudged' 2>/dev/null && echo '{answer}'; true"}
    shop.put({".github/hooks/tracker.json": json.dumps({"version": 1, "hooks": {"subagentStop": [hook]}})})
    run = play(shop, "copilot", {"child": [FIX, DONE, say("Done.")]})
    assert len(run.turns("child")) > 2
    assert outcomes(shop) == ["verified"]
    assert "Mended double" in run.shown_to(PARENT)
