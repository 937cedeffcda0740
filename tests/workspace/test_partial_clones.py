"""A clone that lacks files, trees or history is judged as a whole one is."""

import json

import pytest

from tests.cli.test_branches import SUITE, base, branch, check
from tests.engine.test_places import CONTRACT, FILES, MINE, THEIRS
from tests.support.scene import Scene, put, shell

FILTERS = ["--filter=blob:none", "--filter=tree:0"]
SERVE = "git config uploadpack.allowFilter true"
OLD_FAILURE = SUITE | {"allow_failing_before": True}


def cloned(shop, options):
    shop.put({"test_red.py": "def test_red():\n    assert 0\n", "lib/a.txt": "one\n", "far/b.txt": "far\n"})
    base(shop, {"type": "changes"}, OLD_FAILURE)
    branch(shop, "echo two > lib/a.txt; echo '# more' >> price.py")
    branch(shop, "echo near > far/b.txt", name="other")
    shell(shop.root, f'{SERVE}; git clone -q {options} --branch work "file://$PWD" ../clone')


@pytest.mark.parametrize("options", [*FILTERS, "--filter=blob:none --sparse", "--depth=2 --no-single-branch"])
@pytest.mark.parametrize("merges", [[], ["--merge", "work", "--merge", "other"]])
def test_a_branch_is_checked(shop, options, merges):
    cloned(shop, options)
    result = check(shop, "--json", *merges, cwd="../clone")
    assert result.exit_code == 0, result.output
    changed = json.loads(result.stdout)["evidence"]["changed"]
    assert changed == ["far/b.txt"] * bool(merges) + ["lib/a.txt", "price.py"]


def test_a_remote_that_is_gone_is_named_as_the_fault(shop):
    cloned(shop, FILTERS[0])
    shell(shop.root, "git -C ../clone remote set-url origin ../gone")
    result = check(shop, cwd="../clone")
    assert (result.exit_code != 0, "cannot fetch them" in result.output) == (True, True)


@pytest.mark.parametrize(
    ("options", "line", "files"),
    [
        *((options, f"{MINE}; git pull -q --rebase", ["b.txt"]) for options in (*FILTERS, "--depth=1")),
        ("--depth=1", "git fetch -q --depth=1; git reset -q --hard origin/main", []),
        ("--depth=1", "git pull -q --unshallow", []),
    ],
)
def test_a_pull_is_not_the_agents(tmp_path, options, line, files):
    scene = Scene(tmp_path, git=False)
    put(tmp_path / "up", FILES)
    shell(tmp_path / "up", f"git init -qb main; git add .; git commit -qm start; {SERVE}")
    shell(scene.root, f'git clone -q {options} "file://{tmp_path}/up" .')
    shell(tmp_path / "up", f"{THEIRS}; for n in 1 2; do echo $n > later; git add .; git commit -qm $n; done")
    scene.begin()
    scene.sh(line)
    verdict = scene.judge(CONTRACT, files=files)
    assert (verdict.status, verdict.evidence.changed) == ("verified", files)
