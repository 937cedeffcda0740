"""Recorded transcripts of Codex and Copilot CLI. These need neither binary."""

import json
from pathlib import Path

import pytest

from verifier import hosts
from verifier.hosts.codex.tools import new_call
from verifier.hosts.copilot.agents import silent_end
from verifier.hosts.tails import BLOCK_BYTES, last_lines
from verifier.model.run import RunRecord

FIXTURES = Path(__file__).parents[2] / "fixtures/transcripts/other-hosts"
each_host = pytest.mark.parametrize("name", ["codex", "copilot"])


def read(name, path=None):
    host, path = hosts.named(name), path or FIXTURES / f"{name}.jsonl"
    return host.follow_transcript(str(path), host.agent_id_of(FIXTURES / f"{name}.jsonl")).catch_up()


@each_host
def test_only_the_agents_own_calls_are_read(name):
    transcript = read(name)
    write, line = transcript.calls
    assert (write.kind, write.contract_name, write.paths, write.succeeded) == (
        "write",
        "Write",
        ("/project/notes.md",),
        True,
    )
    assert (line.command, line.exit_status, line.succeeded, line.cwd) == ("echo broken; exit 3", 3, False, "/project")
    assert write.ended <= line.started < line.ended
    assert transcript.handed_back.endswith('{"files": ["notes.md"]}\n```')


@each_host
def test_a_host_knows_only_its_own_transcripts(name):
    assert [file.stem for file in FIXTURES.parent.rglob("*.jsonl") if hosts.named(name).agent_id_of(file)] == [name]


@each_host
@pytest.mark.parametrize("junk", [None, 7, "text", [], [1], {}])
def test_a_field_of_the_wrong_type_is_no_crash(name, junk, tmp_path):
    lines = (FIXTURES / f"{name}.jsonl").read_text().splitlines()
    spoilt = []
    for row in map(json.loads, lines[1:]):
        key = "payload" if "payload" in row else "data"
        spoilt += [json.dumps(row | {key: row[key] | {field: junk}}) for field in row[key]]
    (tmp_path / "t").write_text("\n".join([lines[0], *spoilt, *lines[1:], ""]))
    assert "I wrote the notes." in read(name, tmp_path / "t").last_words


def test_a_patch_names_every_file_that_it_touches():
    patch = "*** Begin Patch\r\n*** Update File: a b.py\r\n*** Move to: c.py\n+*** Add File: x\n  *** Delete File: d\n"
    assert new_call("", "apply_patch", {"command": patch}).paths == ("a b.py", "c.py", "d")


def test_an_encrypted_prompt_is_known():
    prompts = ("gAAAAA" + "x" * 200, "Mend the bug. " * 20)
    assert [new_call("", "spawn_agent", {"message": each}).prompt_is_hidden for each in prompts] == [True, False]


def test_lines_are_read_backwards_across_blocks(tmp_path):
    lines = [b"first", b"x" * (2 * BLOCK_BYTES), b"last"]
    (tmp_path / "t").write_bytes(b"\n".join(lines))
    assert list(last_lines(str(tmp_path / "t"))) == lines[::-1]


def test_an_agent_with_no_row_yet_has_not_ended():
    assert silent_end(RunRecord(agent_id="new", transcript=str(FIXTURES / "copilot.jsonl"))) is None
