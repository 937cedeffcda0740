"""`init` covers every agent that can write, `--refresh` updates its starter, and `doctor` runs the programs."""

import json
import subprocess
import sys

import pytest

from tests.support.scene import put, shell
from verifier.contract import old_starters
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


def resolved(root, *name):
    return json.loads(verifier(root, "contract", *name)[1])


def test_init_names_no_command_no_path_and_no_agent(root):
    assert "Recognised pytest" in verifier(root, "init", "--main", "--observe")[1]
    assert starter(root) == {"extends": "starter", "mode": "observe"}
    main = json.loads((root / "contracts/main.json").read_text())
    assert main == {"extends": "starter", "agents": ["main"], "mode": "observe"}
    assert "report" not in resolved(root, "main")
    assert "$." not in json.dumps(resolved(root, "main"))


def test_the_starter_binds_agents_that_can_write_and_a_later_one_too(root):
    put(root, AGENTS)
    verifier(root, "init")
    assert {"general-purpose", "claude", "builder"} <= set(resolved(root)["agents"])
    assert "reader" not in resolved(root)["agents"]
    put(root, {".claude/agents/late.md": "---\nname: late\ndescription: Writes\n---\n"})
    assert "which can write" not in verifier(root, "doctor", "--quick")[1]
    assert "late" in resolved(root, "late")["agents"]
    status, said = verifier(root, "contract", "reader")
    assert (status, "choose from builder, claude" in said) == (2, True)


def test_the_first_releases_starter_gains_the_new_checks_and_keeps_its_mode(root):
    old = {"mode": "observe"} | old_starters._starter({"pytest": old_starters._COMMANDS["pytest"][1]})
    put(root, {STARTER: json.dumps(old)})
    assert {"claims", "original_tests"} <= {check["type"] for check in resolved(root)["checks"]}
    assert "Refreshed" in verifier(root, "init", "--refresh")[1]
    assert starter(root) == {"extends": "starter", "mode": "observe"}
    [backup] = root.parent.rglob("starter-*.json")
    assert json.loads(backup.read_text()) == old
    assert "is up to date" in verifier(root, "init", "--refresh")[1]


def test_an_edited_starter_is_left_alone_and_keeps_its_meaning(root):
    edited = old_starters._starter({"pytest": old_starters._COMMANDS["pytest"][1]}) | {"max_attempts": 5}
    put(root, {STARTER: json.dumps(edited), "ruff.toml": ""})
    assert '"extends": "starter"' in verifier(root, "init", "--refresh")[1]
    assert starter(root) == resolved(root) == edited


def test_doctor_names_what_without_does_not_match_and_a_broken_manifest(root):
    verifier(root, "init")
    put(root, {STARTER: json.dumps({"extends": "starter", "without": ["no_stubs", "pytst"]})})
    status, said = verifier(root, "doctor", "--quick")
    assert (status, "did you mean 'pytest'" in said, "'no_stubs'" in said) == (0, True, False)
    put(root, {"package.json": "{"})
    status, said = verifier(root, "doctor", "--quick")
    assert (status, "cannot be resolved: package.json" in said) == (2, True)


@pytest.mark.parametrize(
    ("test", "status", "said"),
    [
        ("def test_a(): pass", 0, "finds tests: 1 passed"),
        ("def test_a(): assert 0\ndef test_b(): pass", 0, "Failing now: test_a::test_a"),
        ("def test_a(): assert 0, 'no database'", 2, "The first failure: test_a::test_a (AssertionError: no database"),
        ("import pytest\ndef test_a(): pytest.skip()", 2, "No test passes."),
        ("import absent", 2, "can load no test"),
    ],
)
def test_doctor_runs_the_suite(root, test, status, said):
    verifier(root, "init")
    put(root, {"test_a.py": test})
    found, output = verifier(root, "doctor")
    assert (found, said in output) == (status, True), output
