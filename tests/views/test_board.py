import pytest

from tests.views.records import check
from verifier.store import steering, verdicts
from verifier.views.live.board import Board


def tree(board):
    return [row.branch + row.agent.agent_id for row in board.rows()]


def test_agents_at_work_come_first_with_their_helpers_below_them(records):
    for agent_id, parent in [("lead", None), ("one", "lead"), ("deep", "one"), ("two", "lead"), ("orphan", "gone")]:
        records.start(agent_id, parent=parent)
    records.judge(records.start("done"), check())
    assert tree(Board(records.project)) == ["orphan", "lead", "├ two", "└ one", "  └ deep", "done"]


def test_agents_that_name_each_other_as_parent_are_still_listed(records):
    records.start("a", parent="b")
    records.start("b", parent="a")
    assert tree(Board(records.project)) == ["b", "└ a"]


def test_the_current_tool_is_the_latest_call_with_no_result(records):
    run, board = records.start("a"), Board(records.project)
    records.call(run, "Bash", "make")
    records.call(run, "Read", f"{records.root}/calc.py", call_id="t2")
    assert board.rows()[0].doing == "Read calc.py"
    records.result(run, "Read", "t2")
    assert board.rows()[0].doing == "Bash make"
    records.result(run, "Bash")
    assert board.rows()[0].doing == "thinking"


@pytest.mark.parametrize(("mode", "doing"), [("enforce", "thinking"), ("observe", "Bash git push")])
def test_a_denied_call_runs_only_in_observe_mode(records, mode, doing):
    records.call(records.start("a", mode=mode), "Bash", "git push", decision="deny")
    assert Board(records.project).rows()[0].doing == doing


def test_steering_does_not_restart_the_clock_of_a_check(records):
    records.begin_check(records.start("a"), "tests")
    board = Board(records.project)
    (before,) = board.rows()
    steering.steer(records.project, "a", "redirect", "Hurry")
    assert before.doing == "checking tests"
    assert board.rows()[0].since == before.since is not None


def test_only_the_latest_verdicts_are_read_and_only_once(records, monkeypatch):
    for number in range(30):
        records.judge(records.start(f"a{number}"), check())
    read, current = [], verdicts.current
    monkeypatch.setattr(verdicts, "current", lambda *args: read.append(args[1]) or current(*args))
    monkeypatch.setattr("verifier.views.live.board.RECHECK_SECONDS", float("inf"))
    board = Board(records.project, limit=5)
    assert [len(board.rows()) for _ in range(3)] == [5, 5, 5]
    assert len(read) == 5


def test_a_session_narrows_the_list(records):
    records.start("a", session="first")
    records.start("b", session="second")
    assert tree(Board(records.project, session="sec")) == ["b"]
