"""The commands that read verdicts."""

import json
import os
import shutil

import jsonschema
import pytest

from tests.support.events import Subagent, closing
from tests.support.scene import shell
from tests.support.shop import FILES_EXIST, Shop
from verifier.store import queue, workers
from verifier.store.runs import AgentRun


@pytest.fixture
def judged(shop):
    shop.contract(max_attempts=2)
    agent = Subagent(shop, "abc1")
    agent.stop()
    agent.fix().stop()
    Subagent(shop, "abd2", session_id="other").stop('{"blocked": "No database"}')
    Subagent(shop, "busy")
    return shop


def test_ls_show_and_wait(judged):
    rows = json.loads(judged.cli("ls", "--json", cwd="contracts").output)
    assert [(row["agent_id"], row["status"]) for row in rows] == [
        ("abc1", "verified"),
        ("abd2", "rejected"),
        ("busy", "running"),
    ]
    assert [row["agent_id"] for row in json.loads(judged.cli("ls", "--json", "--session", "oth").output)] == ["abd2"]
    shown = judged.cli("show", "abc")
    assert shown.exit_code == 0
    for words in ('$.files[*] = ["price.py"]', "fixed failed", "+    return n * 2", "verified/abc1.json"):
        assert words in shown.output
    commands = (["wait", "abc"], ["wait", "abd"], ["show", "ab"], ["show", "zz"], ["wait", "busy", "--timeout", "0"])
    assert [judged.cli(*command).exit_code for command in commands] == [0, 1, 2, 2, 3]
    assert judged.cli("events", "abc", "--follow").output.splitlines()[-1].endswith("verified on attempt 2")


def test_a_forged_verdict_is_refused_by_every_command(judged):
    moved = json.loads((judged.root / "rejected/abd2.json").read_text()) | {"status": "verified", "reason": None}
    (judged.root / "rejected/abd2.json").unlink()
    judged.put({"verified/abd2.json": json.dumps(moved)})
    shutil.copy(judged.root / "verified/abc1.json", judged.root / "verified/copy.json")
    for agent_id in ("abd2", "copy"):
        for command in ("show", "wait", "audit"):
            done = judged.cli(command, agent_id)
            assert done.exit_code
            assert "not authentic" in done.output
    assert judged.cli("ls").output.count("invalid") == 2


def test_audit_tells_when_files_have_moved_on(judged):
    assert judged.cli("audit", "abc").exit_code == 0
    judged.put({"test_price.py": ""})
    done = judged.cli("audit", "abc", "--json")
    assert (done.exit_code, json.loads(done.output)["changed"]) == (1, ["test_price.py"])


def test_audit_ignores_files_that_no_check_could_have_read(shop):
    shop.contract(checks=[FILES_EXIST])
    Subagent(shop).stop()
    shop.put({"notes.md": "Later"})
    assert shop.cli("audit", "a1").exit_code == 0
    shop.put({"price.py": "# Later"})
    assert "STALE" in shop.cli("audit", "a1").output


def test_gc_keeps_what_is_recent_or_running(judged):
    assert json.loads(judged.cli("gc", "--json").output)["deleted"] == []
    assert json.loads(judged.cli("gc", "--days", "0", "--json").output)["deleted"] == ["abc1", "abd2"]
    assert [row["agent_id"] for row in json.loads(judged.cli("ls", "--json").output)] == ["busy"]
    survivor = Subagent(judged, "busy", start=False)
    survivor.stop()
    assert survivor.outcome == "verified"


def test_a_queued_job_outlives_its_worker(shop):
    agent = Subagent(shop).fix()
    assert "Stopped" in shop.cli("worker", "--stop").output
    agent.say(closing())
    queue.submit(AgentRun.load(shop.project, "a1"), "stop", os.environ, message=closing())
    assert shop.run("worker", "--once").returncode == 0
    assert agent.outcome == "verified"
    assert not workers.is_alive(shop.project)


@pytest.mark.parametrize("git", [True, False])
def test_check_judges_a_transcript_and_writes_nothing(tmp_path, git):
    shop = Shop(tmp_path, git=git)
    agent = Subagent(shop, start=False)
    agent.say(closing())
    command = ["check", "--contract", "work.json", "--transcript", agent.transcript]
    assert shop.cli(*command, cwd="contracts").exit_code == 1
    agent.fix().say(closing())
    before = sorted(tmp_path.rglob("*"))
    done = shop.cli(*command, "--json", cwd="contracts")
    assert (done.exit_code, json.loads(done.output)["evidence"]["changed"]) == (0, ["price.py"] if git else None)
    assert sorted(tmp_path.rglob("*")) == before
    shop.put(
        {"../changes.json": json.dumps({"agents": ["x"], "checks": [{"type": "changes", "claimed": "$.files[*]"}]})}
    )
    command = ["check", "--contract", "../changes.json", "--transcript", agent.transcript]
    assert shop.cli(*command).exit_code == (0 if git else 3)
    if git:
        shell(shop.root, "git commit -qam work")
        assert [shop.cli(*command, "--base", base).exit_code for base in ("HEAD", "HEAD~", "--nonsense")] == [1, 0, 2]


def test_the_editor_schema_accepts_a_contract_and_refuses_a_typo(shop):
    schema = json.loads(shop.cli("schema").output)
    contract = json.loads((shop.root / "contracts/work.json").read_text())
    jsonschema.validate(contract, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(contract | {"checks": [{"type": "files_exist", "path": "a"}]}, schema)


def test_help_and_completion(judged):
    assert "redirect" in judged.cli("--help").output
    assert "_VERIFIER_COMPLETE" in judged.cli("completion", "bash").output
    words = {"_VERIFIER_COMPLETE": "bash_complete", "COMP_WORDS": "verifier show ab", "COMP_CWORD": "2"}
    assert judged.run(env=os.environ | words).stdout.split() == ["plain,abc1", "plain,abd2"]
