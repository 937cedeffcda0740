"""What jj fetches is not the agent's work, and what the agent commits with it is."""

import pytest

from tests.engine.test_places import CONTRACT, FILES, THEIRS
from tests.support.events import Subagent
from tests.support.scene import Scene, put, shell
from tests.support.shop import Shop
from tests.support.tools import use_jj

REBASE = "jj git fetch; jj rebase -d main@origin"
MINE = "echo mine > b.txt; jj commit -m mine"
PUSH = "jj bookmark set work -r @-; jj git push -b work"


@pytest.fixture(params=["--colocate", "--no-colocate"])
def scene(request, tmp_path, monkeypatch):
    use_jj(tmp_path / "bin", monkeypatch)
    scene = Scene(tmp_path, git=False)
    put(tmp_path / "up", FILES)
    shell(tmp_path / "up", "git init -qb main; git add .; git commit -qm start")
    shell(scene.root, f"jj git clone {request.param} ../up . && cd ../up && {THEIRS}")
    scene.begin()
    scene.pause()
    return scene


@pytest.mark.parametrize(
    ("line", "files"),
    [
        ("jj git fetch", []),
        ("jj git fetch; jj new main@origin", []),
        (f"{REBASE}; echo more >> a.txt", ["a.txt"]),
        (f"echo mine > b.txt; {REBASE}", ["b.txt"]),
        (f"{MINE}; touch c; jj commit -m second; {REBASE}", ["b.txt", "c"]),
        (f"{MINE}; jj git fetch; jj new @- main@origin", ["b.txt"]),
        (f"{REBASE}; {MINE}; {PUSH}; jj git fetch; jj new work@origin", ["b.txt"]),
    ],
)
def test_only_the_agents_own_commits_count(scene, line, files):
    scene.sh(f"set -e; {line}")
    verdict = scene.judge(CONTRACT, files=files)
    assert (verdict.status, verdict.evidence.changed, verdict.evidence.perhaps_changed) == ("verified", files, [])


def test_a_squash_on_the_server_stays_the_agents(scene):
    scene.sh(f"{REBASE}; {MINE}; {PUSH}")
    scene.person("cd ../up; git merge -q --squash work; git commit -qm squashed; git branch -D work")
    scene.sh("jj git fetch; jj new main@origin")
    assert scene.judge(CONTRACT, files=["b.txt"]).evidence.changed == ["b.txt"]


@pytest.mark.parametrize("line", [REBASE, "jj git fetch; jj new main@origin"])
def test_earlier_local_work_is_not_the_agents(scene, line):
    scene.person(f"{MINE}; echo draft > draft")
    scene.begin()
    scene.isolated = True
    scene.sh(line)
    # The draft had no commit at the start, so leaving it behind takes it from the workspace.
    assert scene.judge(CONTRACT, files=[]).evidence.changed == ([] if line == REBASE else ["draft"])


def test_a_test_that_came_in_failing_is_an_old_failure(scene):
    scene.person("cd ../up; echo 'def test_theirs(): assert 0' > test_theirs.py; git add .; git commit -qm red")
    scene.sh(f"{REBASE}; echo 'def test_mine(): assert 1' > test_mine.py")
    run = ["python", "-m", "pytest", "-q", "--junitxml={junit}"]
    result = scene.check({"type": "tests", "run": run, "allow_failing_before": True})
    assert (result.status, result.counts["failed"]) == ("passed", 1)


def test_if_jj_cannot_be_asked_nothing_counts_as_fetched(scene, tmp_path):
    scene.isolated = True
    scene.sh(f"{MINE}; touch c; jj commit -m second")
    (tmp_path / "bin/jj").write_text("#!/bin/sh\nexit 1\n")
    assert scene.judge(CONTRACT, files=[]).evidence.changed == ["b.txt", "c"]


@pytest.mark.parametrize("mode", ["--colocate", "--no-colocate"])
def test_through_the_hooks_with_the_starter(tmp_path, monkeypatch, mode):
    use_jj(tmp_path / "bin", monkeypatch)
    with Shop(tmp_path) as shop:
        shop.put(FILES | {"price.py": "def double(n):\n    return n * 2\n"})
        shop.put({"contracts/work.json": '{"extends": "starter", "max_attempts": 1}'})
        shell(shop.root, "git add -A; git commit -qm c; git clone -q . ../up; rm -rf .git *")
        shell(shop.root, f"jj git init {mode} && jj git remote add origin ../up && jj git fetch && jj new main@origin")
        shell(shop.root.with_name("up"), THEIRS.replace("git rm -q test_old.py; ", ""))
        agent = Subagent(shop)
        agent.sh(f"{REBASE}; echo words > NOTES.md")
        agent.stop(files=["NOTES.md"], tests_passed=2)
        verdict = agent.verdict
        assert (verdict["status"], verdict["evidence"]["changed"]) == ("verified", ["NOTES.md"]), verdict["message"]
        assert shop.cli("restore", "a1").exit_code == 0
        assert [(shop.root / name).exists() for name in ("new.py", "NOTES.md")] == [True, False]
