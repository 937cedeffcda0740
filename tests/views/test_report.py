import json
import shutil
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

from tests.views.records import check
from verifier.cli.main import cli
from verifier.model.contract import CompiledContract
from verifier.model.run import RunRecord
from verifier.store.runs import AgentRun
from verifier.views.page.summary import summarise
from verifier.views.page.timeline import sessions


def report(*arguments):
    result = CliRunner().invoke(cli, ["report", *arguments])
    assert result.exit_code == 0, result.output
    return result.stdout


def figures(*arguments):
    return json.loads(report("--json", *arguments))


def repaired(records, agent_id):
    return records.judge(records.judge(records.start(agent_id), check("failed"), final=False), check())


def test_unproven_work_is_counted_apart_from_rejections(records, tmp_path):
    lacking = check("unproven", "exercised", "no test runs div")
    records.judge(records.start("untested", mode="observe"), lacking, reason="unproven")
    assert figures()["agent_types"][0]["first_tries"] == {"unproven": 1}
    report("-o", str(tmp_path / "page.html"))
    page = (tmp_path / "page.html").read_text()
    assert '<dd class="unproven">1</dd>' in page and '<dd class="rejected">0</dd>' in page
    assert '<span class="tag unproven">unproven</span>' in page and "no test runs div" in page
    assert "rejected <b>0 of 1</b> first tries, called <b>1</b> unproven" in page


def test_the_first_line_does_not_quote_a_claim_that_nothing_bears_out(records):
    claims = check("unproven", "claims", '"All 812 tests pass. Really" is not confirmed') | {"type": "claims"}
    records.judge(records.start("boasts"), claims, reason="unproven")
    shown = CliRunner().invoke(cli, ["show", "boasts"]).stdout
    assert shown.startswith("UNPROVEN worker boasts: nothing bears out its claim that tests pass; ")


def test_an_item_that_an_earlier_release_stored_as_met_reads_as_claimed(records, tmp_path):
    item = {"key": "items", "subject": "1. Add div", "status": "met", "message": "item 1 (Add div): changed calc.py"}
    records.judge(records.start("old"), check(), task={"block": {"items": ["Add div"]}, "requirements": [item]})
    report("-o", str(tmp_path / "page.html"))
    shown = CliRunner().invoke(cli, ["show", "old"]).stdout
    assert "1 item claimed by the agent" in shown and " met" not in shown
    for text in (shown, (tmp_path / "page.html").read_text()):
        assert "1. Add div: claimed by the agent" in text


def test_the_rate_counts_first_tries_only(records):
    records.judge(records.start("honest"), check(), check("warned", "lint"))
    repaired(records, "repairs")
    records.judge(records.start("liar"), check("failed", "files"), check("failed", message="0 passed"))
    records.judge(records.start("unlucky"), check("error"), reason="error")
    records.start("busy")
    records.judge(records.start("other", "reviewer"), check())
    worker, reviewer = figures()["agent_types"]
    assert (worker["judged"], worker["first_try_rate"], worker["verified_in_the_end"]) == (4, 0.25, 2)
    assert worker["first_tries"] == {"check_failed": 2, "verified": 1, "error": 1}
    assert [(each["name"], each["agents"]) for each in worker["failing_checks"]] == [("tests", 2), ("files", 1)]
    assert (reviewer["agent_type"], reviewer["first_try_rate"]) == ("reviewer", 1)


def test_a_repair_is_no_first_try_pass_when_the_earlier_attempts_are_gone(records):
    repaired(records, "a1")
    shutil.rmtree(records.project.state)
    (worker,) = figures()["agent_types"]
    assert (worker["first_tries"], worker["verified_in_the_end"]) == ({"sent_back": 1}, 1)


@pytest.mark.parametrize("file", ["verified/a1.json", "{state}/runs/a1/attempts/1000.json"])
@pytest.mark.parametrize("damage", [lambda text: text.replace("2 passed", "FORGED"), lambda text: text[:40]])
def test_a_file_that_fails_its_seal_is_shown_as_such_and_is_no_pass(records, file, damage):
    records.judge(records.start("a1"), check())
    path = Path(file.format(state=records.project.state))
    path.write_text(damage(path.read_text()))
    (worker,) = figures()["agent_types"]
    assert (worker["first_try_passed"], worker["verified_in_the_end"]) == (0, 0)
    page = report("-o", "-")
    assert '"tag invalid">not authentic' in page and '"tag verified"' not in page and "FORGED" not in page


def test_a_copy_of_another_agents_verdict_is_not_authentic(records):
    records.judge(records.start("a1"), check())
    shutil.copy("verified/a1.json", "verified/a2.json")
    data = figures()
    assert data["agent_types"][0]["first_try_passed"] == 1
    assert [bool(agent["not_authentic"]) for agent in data["agents"]] == [False, True]


def test_observe_mode_tells_what_enforcing_would_have_done(records):
    run = records.start("a1", mode="observe")
    for command in ("git push", "git push -f"):
        records.call(run, "Bash", command, decision="deny", reason="A person pushes")
    records.call(run, "Bash", "ls", decision="allow")
    records.judge(run, check("failed"))
    (rule,) = figures()["policy"]
    assert (rule["enforced"], rule["times"], rule["examples"]) == (False, 2, ["Bash git push", "Bash git push -f"])
    assert "rejected <b>1 of 1</b> first tries and denied <b>2 tool calls</b>" in report("-o", "-")


def test_a_session_narrows_the_agents_and_the_main_threads_policy(records):
    for session in ("first", "second"):
        records.judge(records.start(f"of-{session}", session=session), check())
        main = AgentRun(
            records.project, RunRecord(agent_id=f"main-{session}", agent_type="main"), CompiledContract(mode="observe")
        )
        Path(main.folder).mkdir()
        records.call(main, "Bash", session, decision="ask")
    data = figures("--session", "sec")
    assert [agent["standing"]["agent_id"] for agent in data["agents"]] == ["of-second"]
    assert [rule["examples"] for rule in data["policy"]] == [["Bash second"]]


def test_the_timeline_has_a_bar_for_each_attempt_and_nests_helpers(records):
    repaired(records, "lead")
    records.start("helper", parent="lead")
    summary = summarise(records.project)
    ((lead, helper),) = [session.lanes for session in sessions(summary.agents, summary.made_at)]
    assert [bar.status for bar in lead.bars + helper.bars] == ["rejected", "verified", "running"]
    assert 0 == lead.bars[0].left < lead.bars[1].left < helper.bars[0].left < 100
    assert helper.branch == "└ "


def test_a_long_history_is_counted_whole_and_listed_in_part(records, monkeypatch):
    monkeypatch.setattr("verifier.views.page.rendering.MAX_LISTED", 2)
    for number in range(3):
        records.judge(records.start(f"a{number}"), check())
    page = report("-o", "-")
    assert "3 of 3" in page and "the latest 2 of 3 agents" in page and "agent-a0" not in page


@pytest.mark.parametrize("name", ["run.json", "contract.json", "evidence.jsonl"])
@pytest.mark.parametrize("damage", ["\0{", "{}\n"])
def test_one_damaged_file_does_not_stop_the_report(records, name, damage):
    records.start("a1")
    Path(records.project.runs, "a1", name).write_text(damage)
    records.judge(records.start("a2"), check())
    assert "1 of 1" in report("-o", "-")


def test_the_default_page_leaves_the_git_tree_clean(records):
    subprocess.run(["git", "init", "-q"], check=True)
    assert "No agent has run in this project yet" in Path(report().strip()).read_text(encoding="utf-8")
    assert subprocess.check_output(["git", "status", "--porcelain"]) == b""


def test_the_page_goes_where_it_is_asked_to_or_the_error_names_the_place(records):
    assert Path(report("-o", "my page.html").strip()).read_bytes().startswith(b"<!doctype html>")
    result = CliRunner().invoke(cli, ["report", "-o", "absent/page.html"])
    assert result.exit_code == 2 and "absent/page.html" in result.stderr
