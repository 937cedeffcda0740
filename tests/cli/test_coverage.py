"""`init` covers every agent that can write, `--refresh` updates its starter, and `doctor` runs the programs."""

import json
import subprocess
import sys

import pytest

from tests.support.scene import put, shell
from verifier.contract.refresh import first_release
from verifier.testing import Host

STARTER = "contracts/general-purpose.json"
AGENTS = {
    ".claude/agents/builder.md": "\ufeff---\r\nname: builder\r\ndescription: Use when: building\r\n---\r\n",
    ".claude/agents/reader.md": "---\nname: reader\ndescription: Reads\ntools: Read, Grep\n---\n",
}


@pytest.fixture
def root(tmp_path):
    put(tmp_path / "project", {"test_a.py": "def test_a(): pass\n"})
    shell(tmp_path / "project", "git init -q")
    return tmp_path / "project"


def verifier(root, *arguments):
    env = Host(root, root.with_name("home")).environment
    done = subprocess.run(
        [sys.executable, "-m", "verifier", *arguments], cwd=root, env=env, capture_output=True, text=True
    )
    return done.returncode, " ".join((done.stdout + done.stderr).split())


def starter(root):
    return json.loads((root / STARTER).read_text())


def test_the_starter_binds_agents_that_can_write_and_a_later_one_is_named(root):
    put(root, AGENTS)
    verifier(root, "init")
    assert {"general-purpose", "claude", "builder"} <= set(starter(root)["agents"])
    assert "reader" not in starter(root)["agents"]
    put(root, {".claude/agents/late.md": "---\nname: late\ndescription: Writes\n---\n"})
    assert "which can write: late" in verifier(root, "doctor", "--quick")[1]
    assert "new agents: late" in verifier(root, "init", "--refresh")[1]


def test_the_first_releases_starter_gains_the_new_checks_and_keeps_its_mode(root):
    old = first_release._starter({"pytest": first_release._COMMANDS["pytest"][1]})
    put(root, {STARTER: json.dumps({"mode": "observe"} | old)})
    assert "Refreshed" in verifier(root, "init", "--refresh")[1]
    assert {"claims", "original_tests"} <= {check["type"] for check in starter(root)["checks"]}
    assert starter(root)["mode"] == "observe"
    assert "is up to date" in verifier(root, "init", "--refresh")[1]


def test_an_edited_starter_is_left_alone_and_told_what_it_lacks(root):
    verifier(root, "init")
    edited = starter(root) | {"max_attempts": 5}
    put(root, {STARTER: json.dumps(edited), "ruff.toml": ""})
    assert '"type": "lint"' in verifier(root, "init", "--refresh")[1]
    assert starter(root) == edited


@pytest.mark.parametrize(
    ("test", "status", "said"),
    [
        ("def test_a(): pass", 0, "finds tests: 1 passed"),
        ("def test_a(): assert 0", 0, "Failing now: test_a::test_a"),
        ("import absent", 2, "can load no test"),
    ],
)
def test_doctor_runs_the_suite(root, test, status, said):
    verifier(root, "init")
    put(root, {"test_a.py": test})
    found, output = verifier(root, "doctor")
    assert (found, said in output) == (status, True), output
