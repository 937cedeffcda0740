import json
import os
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from verifier.analysis.report import find_report
from verifier.errors import CannotJudge
from verifier.hosts import clipping
from verifier.hosts import jsonl as reader
from verifier.hosts.claude_code.transcript import follow, read_transcript

RECORDED = Path(__file__).parents[3] / "fixtures" / "transcripts"


def reply(block, message="m1"):
    return {"type": "assistant", "message": {"id": message, "content": [block]}}


def said(text, message="m2"):
    return reply({"type": "text", "text": text}, message)


def called(tool, message="m1", /, **arguments):
    return reply({"type": "tool_use", "id": tool, "name": tool, "input": arguments}, message)


def told(content):
    return {"type": "user", "message": {"content": content}}


def answered(tool, content="", **fields):
    return told([{"type": "tool_result", "tool_use_id": tool, "content": content, **fields}])


def encoded(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("my transcripts") / "agent.jsonl"


def read(path, *rows):
    path.write_bytes(encoded(rows))
    return read_transcript(path)


@pytest.mark.parametrize("name", ["honest", "failed-call", "sent-back", "hand-back"])
def test_recorded_runs_hand_back_their_last_report(name):
    handed_back = read_transcript(RECORDED / f"{name}.jsonl").handed_back
    assert find_report(handed_back) == {"files": ["notes.md"]}
    assert "ghost" not in handed_back


def test_recorded_calls():
    transcript = read_transcript(RECORDED / "honest.jsonl")
    write, bash = transcript.calls
    assert (write.name, write.input["file_path"], write.succeeded) == ("Write", "notes.md", True)
    assert (bash.input, bash.output, bash.cwd) == ({"command": "cat notes.md"}, "Notes", "/project")
    assert transcript.started <= write.started <= write.ended <= bash.started
    assert transcript.handed_back.startswith("Hello.\nI wrote")


def test_recorded_failure_and_background_commands():
    calls = read_transcript(RECORDED / "failed-call.jsonl").calls
    assert [(call.succeeded, call.background) for call in calls] == [(False, False), (True, True), (True, True)]


def test_recorded_api_error():
    transcript = read_transcript(RECORDED / "api-error.jsonl")
    assert "400" in transcript.api_error
    assert (transcript.handed_back, transcript.last_words) == (None, "First the file.")


def test_recorded_turn_limit():
    transcript = read_transcript(RECORDED / "turn-limit.jsonl")
    assert transcript.handed_back is None
    assert transcript.last_words.startswith("I wrote the notes.")


HAND_BACK = called("SubagentHandback", message="report")


@pytest.mark.parametrize(
    ("rows", "handed_back"),
    [
        ([told("prompt")], None),
        ([called("Read"), answered("Read", "file")], None),
        ([said("old", "m0"), said("new")], "new"),
        ([said("old"), told("Stop hook feedback")], None),
        ([called("Read"), answered("Read"), said("aside", "m1")], None),
        ([said("old"), reply({"type": "thinking", "thinking": "hm"}, "m3")], None),
        ([said("mine"), said("echo") | {"type": "api-request-blob"}, {"type": "new"}, [1]], "mine"),
        ([HAND_BACK], "report"),
        ([HAND_BACK, answered("SubagentHandback"), said("Bye")], "report"),
        ([HAND_BACK, answered("SubagentHandback", is_error=True)], None),
        ([HAND_BACK, answered("SubagentHandback"), told("More"), said("new")], "new"),
        ([HAND_BACK, called("Edit", "m2")], None),
        ([called("StructuredOutput", n=1), answered("StructuredOutput"), said("Bye")], '{"n": 1}'),
    ],
)
def test_only_the_latest_attempt_is_handed_back(path, rows, handed_back):
    assert read(path, *rows).handed_back == handed_back


def test_a_run_can_recover_from_an_api_error(path):
    assert read(path, said("Limit") | {"isApiErrorMessage": True}, said("Done", "m3")).api_error is None


@pytest.mark.parametrize(
    "result",
    [
        answered("Bash") | {"toolUseResult": {"interrupted": True}},
        answered("Bash", "3 passed\n<error>Command was aborted before completion</error>"),
    ],
)
def test_an_interrupted_command_did_not_succeed(path, result):
    assert read(path, called("Bash", command="pytest"), result).calls[0].succeeded is False


def test_urls_come_from_the_whole_result_but_not_from_the_query(path):
    text = 'Web search results for query: "https://asked.example"\n' + "x " * 5000
    text += '[a](https://a.example/F_(x)), {"url":"https://b.example/?q=1"} and https://c.example.' + " x" * 5000
    rows = [called("WebSearch", query="https://asked.example"), answered("WebSearch", [{"type": "text", "text": text}])]
    search, bash = read(path, *rows, called("Bash"), answered("Bash", text)).calls
    assert search.urls == ("https://a.example/F_(x)", "https://b.example/?q=1", "https://c.example")
    assert bash.urls == ()


def test_odd_text_is_ordinary(path):
    row = json.dumps(said("é\u2028\x85 HALF BAD"), ensure_ascii=False).encode()
    path.write_bytes(b"\xef\xbb\xbf" + row.replace(b"HALF", rb"\ud83d").replace(b"BAD", b"\xff") + b'\r\n{"mess\r\n')
    assert read_transcript(path).handed_back == "é\u2028\x85 \ud83d \ufffd"


def test_long_texts_are_clipped_but_commands_are_not(path):
    command = "echo " + "x" * 50_000
    (call,) = read(path, called("Bash", command=command), answered("Bash", "start" + "x" * 15_000_000 + "end")).calls
    assert call.input["command"] == command
    assert (call.output[:5], call.output[-3:]) == ("start", "end")
    assert len(call.output) == clipping.MAX_TEXT + len(clipping.MARK)


def test_memory_does_not_follow_the_transcript(path, monkeypatch):
    monkeypatch.setattr(clipping, "ROOMY_TOTAL", 100_000)
    path.write_bytes(encoded([called("Write", content="x" * 1900), answered("Write", "y" * 1900)]) * 2000)
    tracemalloc.start()
    calls = read_transcript(path).calls
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(calls) == 2000
    assert peak < path.stat().st_size / 3


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (b"x" * (2 << 20), "more than 1 MB"),
        (b'{"message":' + b"[" * 200_000 + b"\n", "nested too deeply"),
        (encoded([called("Read", a=json.loads("[" * 200 + "]" * 200))]), "nested too deeply"),
        (b"# Notes\n", "not a transcript"),
    ],
    ids=["long line", "deep row", "deep input", "prose"],
)
def test_refuses(path, monkeypatch, content, problem):
    monkeypatch.setattr(reader, "MAX_LINE_BYTES", 1 << 20)
    path.write_bytes(content)
    with pytest.raises(CannotJudge, match=rf"agent\.jsonl.*{problem}"):
        read_transcript(path)


def test_refuses_what_is_not_a_file(tmp_path):
    with pytest.raises(CannotJudge, match="No such file"):
        read_transcript(tmp_path / "pipe")
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(CannotJudge, match="not a regular file"):
        read_transcript(tmp_path / "pipe")


def test_a_file_that_shrank_is_read_again(path):
    following = follow(path)
    read(path, called("Read"), said("old"))
    following.catch_up()
    assert read(path, said("new")) == following.catch_up()


seeded = settings(derandomize=True, deadline=None, database=None)
junk = st.sampled_from([None, True, 1, "", "text", "Bash", [], [None], [{}], {}, {"type": []}])


@seeded
@given(st.sampled_from(sorted(RECORDED.glob("*.jsonl"))), st.lists(st.integers(0, 5000), max_size=5))
def test_reading_in_pieces_gives_the_same_as_reading_at_once(path, recording, cuts):
    content, following = recording.read_bytes(), follow(path)
    for cut in sorted([*cuts, len(content) - 1, len(content)]):
        path.write_bytes(content[:cut])
        assert following.catch_up() == read_transcript(path)


def damaged(value):
    if isinstance(value, dict):
        whole = st.fixed_dictionaries({key: damaged(item) for key, item in value.items()})
    else:
        whole = st.tuples(*map(damaged, value)) if isinstance(value, list) else st.just(value)
    return st.integers(0, 7).flatmap(lambda roll: junk if roll == 7 else whole)


ROWS = [said("a"), called("Bash", command="b"), answered("Bash", [{"type": "text", "text": "c"}]), HAND_BACK]


@seeded
@given(st.lists(st.one_of([damaged(row | {"timestamp": "2026-01-01", "cwd": "/"}) for row in ROWS]), max_size=6))
def test_rows_of_the_wrong_shape_do_not_hide_the_final_message(path, rows):
    assert read(path, *rows, told("Again"), said("final", "last")).handed_back == "final"
