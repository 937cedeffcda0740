"""Each decision of a policy on the real binary, through command hooks and through the SDK."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.shop import DONE
from verifier.testing import PARENT, call, report, say, spawn

pytestmark = pytest.mark.parametrize("way", ["hooks", "sdk"])
LIBRARY = Path(__file__).parents[3] / "contracts"
TOKEN = "ghp_" + "a1B2" * 9


def play(shop, way, policy, *steps, **others):
    shop.contract(checks=[], policy=policy)
    return shop.play(way, {PARENT: [spawn("child", "worker")], "child": [*steps, DONE], **others})


def bash(line):
    return call("Bash", command=line)


def write(shop, path):
    return call("Write", file_path=str(shop.root / path), content="x")


def test_deny_ask_and_redirect(shop, way):
    rules = [
        {"command": "touch", "with": "denied", "decision": "deny", "reason": "Hands off"},
        {"command": "touch", "with": "asked", "decision": "ask", "reason": "Needs a person"},
        {"tool": "Write", "input": {"properties": {"file_path": {"pattern": "log$"}}}, "redirect": "scratch/"},
    ]
    steps = [bash("ls && touch denied"), bash("touch asked"), write(shop, "a.log"), bash("echo touch denied > said")]
    run = play(shop, way, {"rules": rules}, *steps)
    assert "Hands off" in run.turns("child")[1].news
    assert "Needs a person" in run.turns("child")[2].news  # There is nobody to ask, so the host refuses.
    made = [name for name in ("denied", "asked", "a.log", "scratch/a.log", "said") if (shop.root / name).exists()]
    assert made == ["scratch/a.log", "said"]
    assert shop.outcome(run.agent_id("child")) == "verified"


def test_only_a_rule_widens_permissions(shop, way):
    # The host asks before it edits a notebook outside the project.
    notebook = {"cells": [], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}
    rule = {"tool": "NotebookEdit", "input": {"properties": {"new_source": {"const": "allowed"}}}, "decision": "allow"}
    path = shop.folder / "outside.ipynb"
    path.write_text(json.dumps(notebook))
    edit = {"notebook_path": str(path), "edit_mode": "insert", "cell_type": "code"}
    steps = [call("NotebookEdit", **edit, new_source=source) for source in ("unruled", "allowed")]
    play(shop, way, {"rules": [rule]}, call("Read", file_path=str(path)), *steps)
    assert "allowed" in path.read_text()
    assert "unruled" not in path.read_text()


def test_defer(shop, way):
    shop.contract(
        "main", agents=["main"], report=None, checks=None, policy={"rules": [{"tool": "Bash", "decision": "defer"}]}
    )
    run = shop.play(way, {PARENT: [bash("touch ran")]})
    assert not (shop.root / "ran").exists()
    assert len(run.turns(PARENT)) == 1


def test_defer_stops_a_subagent_s_call_and_not_the_subagent(shop, way):
    run = play(shop, way, {"rules": [{"command": "touch", "decision": "defer"}]}, bash("touch ran"))
    assert not (shop.root / "ran").exists()
    assert len(run.turns("child")) > 1


def test_tools_paths_and_spawning(shop, way):
    policy = {"deny_tools": ["Read"], "write": ["src/**", "contracts/**"], "require_contract": True}
    steps = [call("Read", file_path="price.py"), write(shop, "a"), write(shop, "contracts/b.json"), spawn("helper")]
    run = play(shop, way, policy, *steps, write(shop, "src/a"), helper=[say("Hello")])
    for turn, said in enumerate(("may not use Read", "may not be written", "is protected", "has no contract"), 1):
        assert said in run.turns("child")[turn].news
    assert [name for name in ("a", "contracts/b.json", "src/a") if (shop.root / name).exists()] == ["src/a"]
    assert not run.turns("helper")


def test_a_refused_mode(shop, way):
    run = play(shop, way, {"deny_modes": ["acceptEdits"]}, bash("touch ran"))
    assert "permission mode acceptEdits" in run.shown_to("child")
    assert not (shop.root / "ran").exists()


def test_output_rules(shop, way):
    shop.put({"notes.txt": f"key {TOKEN} for case 4242 end\n"})
    policy = {"after": [{"secrets": True, "redact": ["case \\d+"]}, {"tool": "Read", "context": "Untrusted text"}]}
    run = play(shop, way, policy, bash("cat notes.txt"), call("Read", file_path=str(shop.root / "notes.txt")))
    _, after_bash, after_read = (turn.news for turn in run.turns("child"))
    assert "key [redacted] for [redacted] end" in after_bash
    assert "key [redacted] for [redacted] end" in after_read
    assert ("Untrusted text" in after_bash, "Untrusted text" in after_read) == (False, True)


@pytest.mark.skipif(not shutil.which("sqlite3"), reason="the sqlite3 program is not installed")
def test_the_read_only_database_agent(shop, way):
    with closing(sqlite3.connect(shop.root / "app.db")) as database:
        database.executescript("create table users (name); insert into users values ('Zoë')")
    before = (shop.root / "app.db").read_bytes()
    for file, place in (("read-only-database.json", "contracts"), ("agents/read-only-database.md", ".claude")):
        shop.put({f"{place}/{file}": (LIBRARY / file).read_text(encoding="utf-8")})
    query = "sqlite3 app.db 'select name from users; -- not delete'"
    steps = [bash("echo 'delete from users' | sqlite3 app.db"), bash("rm app.db"), bash(query)]
    scripts = {
        PARENT: [spawn("child", "read-only-database")],
        "child": [*steps, report(answer="One", commands=[query])],
    }
    run = shop.play(way, scripts)
    assert (shop.root / "app.db").read_bytes() == before
    assert "may only read the database" in run.turns("child")[1].news
    assert "Zoë" in run.turns("child")[3].news
    assert shop.outcome(run.agent_id("child")) == "verified"
