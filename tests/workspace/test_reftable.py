"""A repository is read alike whether it keeps its refs in files or in a reftable."""

from zlib import crc32

import pytest

from tests.cli.test_restore import ended
from tests.engine.test_places import CHANGES, CONTRACT, DISGUISED, MINE, SUBMODULE, THEIRS, started
from tests.support.scene import shell
from tests.support.shop import Shop
from tests.support.tools import use_reftable
from verifier.execution.model import Program
from verifier.workspace.reflogs import Reflogs

UPSTREAM = f"git clone -q . ../up; git remote add origin ../up; (cd ../up; {THEIRS})"


@pytest.fixture
def reftable(tmp_path, monkeypatch):
    use_reftable(tmp_path / "bin", monkeypatch)


@pytest.mark.usefixtures("reftable")
@pytest.mark.parametrize(
    ("line", "files"),
    [
        ("git pull -q origin main", []),
        (f"{DISGUISED}; git pull -q --rebase origin main", ["b.txt"]),
        ("git fetch -q; git merge -q --no-ff --no-commit origin/main", []),
        (f"git fetch -q; git checkout -qb other origin/main; {MINE}", ["b.txt"]),
        (f"git worktree add -q ../w; cd ../w; {DISGUISED}", ["b.txt"]),
    ],
)
def test_only_the_agents_own_commits_count(tmp_path, line, files):
    scene = started(tmp_path, UPSTREAM)
    scene.sh(line)
    verdict = scene.judge(CONTRACT, files=files)
    assert (verdict.status, verdict.evidence.changed) == ("verified", files)


@pytest.mark.usefixtures("reftable")
def test_a_submodule_update_is_not_the_agents(tmp_path):
    scene = started(tmp_path, f"git clone -q . ../lib; {SUBMODULE} add ../lib; git commit -qm lib; cd ../lib; {THEIRS}")
    scene.sh(f"{SUBMODULE} update --remote")
    assert (scene.root / "lib/new.py").exists()
    assert scene.judge({"checks": [CHANGES]}, files=[]).evidence.changed == []


@pytest.mark.usefixtures("reftable")
@pytest.mark.parametrize(
    ("setup", "line", "words"),
    [
        ("echo S >> b.txt; git stash -q", "git stash clear", "git stash store"),
        ("git worktree add -q ../w; touch ../w/draft", "git worktree remove --force ../w", "removed the worktree"),
    ],
)
def test_lost_work_is_seen(tmp_path, setup, line, words):
    scene = started(tmp_path, setup)
    scene.sh(line)
    result = scene.check({"type": "work_kept"})
    assert (result.status, words in result.message) == ("warned", True)


@pytest.mark.usefixtures("reftable")
def test_a_restore_keeps_what_was_pulled(tmp_path):
    with Shop(tmp_path) as shop:
        shop.contract(checks=[{"type": "changes"}])
        shell(shop.root, "git add -A; git commit -qm c; git clone -q . ../up; cd ../up; touch theirs; git add .")
        shell(shop.root, "git -C ../up commit -qm theirs")
        ended(shop, "git pull -q ../up; touch mine")
        assert shop.cli("restore", "a1").exit_code == 0
        assert [(shop.root / name).exists() for name in ("theirs", "mine")] == [True, False]


@pytest.mark.usefixtures("reftable")
@pytest.mark.parametrize("ref_format", ["files", "reftable"])
def test_a_copy_keeps_its_refs_as_the_repository_does(tmp_path, ref_format):
    scene = started(tmp_path, f"rm -rf .git; git init -q --ref-format={ref_format}; git add .; git commit -qm one")
    context = scene.context()
    asking = ("sh", "-c", "git rev-parse --show-ref-format; git log --format=%s")
    assert context.executor.run(Program(asking, 60), scene.start["tree"]).output.split() == [ref_format, "one"]


def test_the_mark_of_an_earlier_release_is_found(tmp_path):
    scene = started(tmp_path, MINE)
    mark = crc32((scene.root / ".git/logs/HEAD").read_bytes().splitlines()[-1])
    scene.sh("git commit -qm later --allow-empty")
    [move] = Reflogs(str(scene.root), {".": mark}).of(str(scene.root))
    assert (move.action, move.old) == ("commit: later", scene.start["head"])


def test_a_long_run_and_an_expired_reflog_lose_no_move(tmp_path):
    scene = started(tmp_path, MINE)
    top = str(scene.root)
    scene.sh("for n in $(seq 120); do git commit -qm $n --allow-empty; done")
    assert len(Reflogs(top, scene.start["reflogs"]).of(top)) == 120
    before = scene.sh("git reflog expire --expire=now --all; git rev-parse HEAD; git commit -qm last --allow-empty")
    assert [move.old for move in Reflogs(top, scene.start["reflogs"]).of(top)] == [before]
