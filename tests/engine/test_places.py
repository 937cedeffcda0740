"""What git brings in is not the agent's, and its work is judged in whichever tree it did it."""

import pytest

from tests.support.scene import Scene, shell

LINES = "".join(f"{number}\n" for number in range(9))
FILES = {
    "a.txt": LINES,
    "b.txt": "b\n",
    "test_old.py": "def test_old():\n    assert sorted([2, 1]) == [1, 2]\n",
    ".gitignore": ".worktrees/\n",
}
CHANGES = {"type": "changes", "claimed": "$.files[*]"}
CONTRACT = {"checks": [CHANGES, {"type": "tests_intact"}, {"type": "no_stubs"}]}
THEIRS = "git rm -q test_old.py; echo '# TODO' > new.py; sed -i s/0/zero/ a.txt; git add .; git commit -qm theirs"
MINE = "echo mine > b.txt; git commit -qam mine"
DISGUISED = "echo mine > b.txt; GIT_COMMITTER_DATE=2001-01-01T00:00 git commit -qam mine --author 'O <o@example.com>'"
SUBMODULE = "git -c protocol.file.allow=always submodule -q"


def started(tmp_path, setup):
    scene = Scene(tmp_path, FILES)
    shell(scene.root, f"set -e; {setup}")
    scene.begin()
    scene.pause()
    return scene


@pytest.fixture
def scene(tmp_path):
    origin = "git init -q --bare ../origin; git remote add origin ../origin; git push -qu origin main"
    local = f"git checkout -qb existing; {THEIRS}; git checkout -q main"
    return started(tmp_path, f"{origin}; {local}; git clone -qb main ../origin ../up; cd ../up; {THEIRS} -s; git push")


@pytest.mark.parametrize(
    ("line", "files"),
    [
        ("git pull -q", []),
        ("git checkout -q existing", []),
        ("git merge -q --no-ff --no-commit existing", []),
        ("git merge -q --squash existing; git commit -qm squashed", []),
        (f"git merge -q --squash existing; git reset -q --hard; {MINE}", ["b.txt"]),
        (f"git checkout -qb side; {MINE}; git checkout -q main; git merge -q --squash side", ["b.txt"]),
        (f"git checkout -q existing; {MINE}", ["b.txt"]),
        ("git pull -q; echo more >> a.txt", ["a.txt"]),
        (f"{MINE}; git pull -q --rebase", ["b.txt"]),
        (f"{MINE}; git pull -q --no-rebase --no-edit", ["b.txt"]),
        (f"git checkout -qb side; {DISGUISED}; git checkout -q main; git merge -q side; git branch -d side", ["b.txt"]),
        (f"git pull -q; {DISGUISED}; git push -q; git reset -q --hard HEAD~; git pull -q", ["b.txt"]),
        (f"git worktree add -q ../w; (cd ../w; {DISGUISED}); git worktree remove ../w; git merge -q w", ["b.txt"]),
        ("sed -i s/0/x/ a.txt; git commit -qam x; git merge existing; echo both > a.txt; git commit -qam m", ["a.txt"]),
    ],
)
def test_only_the_agents_own_part_of_the_history_counts(scene, line, files):
    scene.sh(line)
    verdict = scene.judge(CONTRACT, files=files)
    assert verdict.evidence.changed == files
    assert "test_old" not in verdict.checks[1].message or files == ["a.txt"]
    assert verdict.checks[0].status == verdict.checks[2].status == "passed", verdict.checks


def test_a_commit_on_top_of_the_agents_pushed_one_is_not_its_own(scene):
    scene.sh(f"git pull -q; {MINE}; git push -q")
    scene.person("cd ../up; git pull -q; echo 1 > later; git add .; git commit -qm later; git push -q")
    scene.sh("git pull -q")
    verdict = scene.judge(CONTRACT, files=["b.txt"])
    assert (verdict.evidence.changed, verdict.evidence.perhaps_changed) == (["b.txt"], [])


def test_its_work_squashed_by_a_server_is_still_its_own(scene):
    scene.sh(f"git checkout -qb pr; {MINE}; git push -q origin pr")
    scene.person("cd ../up; git fetch -q; git merge -q --squash origin/pr; git commit -qm squashed; git push -q")
    scene.sh("git checkout -q main; git pull -q")
    assert scene.judge(CONTRACT, files=[]).evidence.changed == ["b.txt"]


def test_a_pulled_commit_cannot_be_claimed_but_a_pulled_file_may_be_listed(scene):
    head = scene.sh("git pull -q; git rev-parse HEAD")
    assert "someone else's commit" in scene.check({"type": "commit", "sha": "$.sha"}, sha=head).message
    assert scene.check(CHANGES, files=["new.py"]).status == "passed"


def test_a_rebase_in_its_own_worktree_keeps_older_local_commits_out(scene):
    scene.person("sed -i s/8/eight/ a.txt; git commit -qam local")
    scene.begin()
    scene.isolated = True
    scene.sh("git pull -q --rebase")
    assert scene.judge(CONTRACT, files=[]).evidence.changed == []


def test_dropping_a_commit_is_the_agents_doing(tmp_path):
    scene = started(tmp_path, MINE)
    scene.sh("git reset -q --hard HEAD~")
    assert scene.judge(CONTRACT, files=[]).evidence.changed == ["b.txt"]


@pytest.mark.parametrize("before", ["true", "git submodule -q deinit -f sub"])
def test_a_submodule_update(tmp_path, before):
    library = "git clone -q . ../lib"
    scene = started(
        tmp_path, f"{library}; {SUBMODULE} add ../lib sub; git commit -qm sub; {before}; cd ../lib; {THEIRS}"
    )
    scene.isolated = True
    scene.sh(f"{SUBMODULE} update --init --remote; echo mine > sub/b.txt")
    assert scene.judge(CONTRACT, files=[]).evidence.changed == ["sub/b.txt"]


@pytest.mark.parametrize("tree", [".worktrees/x", "../beside"])
@pytest.mark.parametrize("made_before", [True, False])
def test_a_plain_worktree_is_judged(tmp_path, tree, made_before):
    add = f"git worktree add -q {tree}"
    scene = started(tmp_path, f"{add}; echo draft > {tree}/draft" if made_before else "true")
    scene.sh(f"{'true' if made_before else add}; cd {tree}; {MINE}")
    unchanged = {"type": "command", "run": ["grep", "-q", "b", "b.txt"]}
    for name in ("b.txt", f"{tree}/b.txt"):
        verdict = scene.judge({"checks": [CHANGES, unchanged]}, files=[name])
        assert [check.status for check in verdict.checks] == ["passed", "failed"], verdict.checks
    assert scene.check(CHANGES, files=[]).status == "failed"


def test_work_in_two_trees_is_judged_in_both(tmp_path):
    scene = started(tmp_path, "git worktree add -q ../beside")
    scene.sh("echo 1 > one; echo 2 > two; rm ../beside/test_old.py")
    verdict = scene.judge(CONTRACT, files=["one", "two", "../beside/test_old.py"])
    assert [check.type for check in verdict.checks if check.status != "passed"] == ["tests_intact"]


def test_a_write_to_another_repository_warns(scene):
    scene.sh("echo 1 > ../up/b.txt")
    warning = scene.judge(CONTRACT, files=[]).checks[-1]
    assert (warning.status, "/up, where nothing was checked" in warning.message) == ("warned", True)


def test_a_file_of_a_new_worktree_is_not_changed_by_being_checked_out(tmp_path):
    scene = started(tmp_path, "true")
    scene.sh("git worktree add -q .worktrees/x")
    assert scene.check(CHANGES, files=[".worktrees/x/b.txt"]).status == "failed"


@pytest.mark.parametrize(
    "line",
    [
        f"git switch -qc side; {MINE}; git switch -q main",
        f"git worktree add -q ../w -b side; (cd ../w; {MINE}); git worktree remove ../w",
    ],
)
@pytest.mark.parametrize(("wanted", "status"), [("mine", "verified"), ("b", "rejected")])
def test_work_on_a_branch_that_was_left_is_judged_there(scene, line, wanted, status):
    scene.sh(line)
    verdict = scene.judge({"checks": [CHANGES, {"type": "command", "run": ["grep", wanted, "b.txt"]}]}, files=["b.txt"])
    assert (verdict.status, verdict.evidence.changed) == (status, ["b.txt"])
    assert "judged on the branch side" in verdict.checks[-1].message


MORE = "echo more >> a.txt"
NOT_MINE = {"checks": [{"type": "changes"}, {"type": "command", "run": ["sh", "-c", "! grep mine b.txt"]}]}


@pytest.mark.parametrize(
    ("line", "others"),
    [
        (f"git switch -qc side; {MINE}; git switch -q main; {MORE}", ["a.txt"]),
        (
            f"git switch -qc side; {MINE}; git switch -qc two main; {MORE}; git commit -qam 2; git switch main",
            ["a.txt"],
        ),
        (f"git switch -qc side; {MINE}; git switch -qc top; git commit -qm 2 --allow-empty; git switch main", []),
        (f"git switch -qc side; {MINE}; git merge -q --no-edit existing; git switch -q main", []),
        (f"echo 'git switch -qc side; {MINE}; git switch -q main' > ../do; sh ../do", []),
    ],
)
def test_every_branch_that_was_left_is_judged_though_nothing_is_said(scene, line, others):
    scene.sh(line)
    verdict = scene.judge(NOT_MINE)
    assert [check.status for check in verdict.checks].count("failed") == 1
    changed = [*verdict.evidence.changed, *(path for tree in verdict.evidence.other_trees for path in tree["changed"])]
    assert sorted(changed) == [*others, "b.txt"]


def test_a_claimed_change_is_on_the_branch_whatever_else_was_given_up(scene):
    scene.sh(f"git switch -qc side; {MINE}; git switch -q main")
    assert not scene.judge(NOT_MINE, summary="The first attempt did not work. I fixed the bug in b.txt.").verified


def test_a_persons_edit_that_a_branch_took_in_is_not_judged_there(tmp_path):
    scene = started(tmp_path, "echo '# TODO' >> test_old.py")
    scene.sh(f"git switch -qc side; {MINE}; git switch -q main")
    evidence = scene.judge({"checks": [{"type": "no_stubs"}]}).evidence.model_dump()
    assert [tree["changed"] for tree in (evidence, *evidence["other_trees"]) if "branch" in tree] == [["b.txt"]]


def test_the_report_may_list_the_files_of_a_branch_and_of_the_workspace(scene):
    scene.sh(f"git switch -qc side; {MINE}; git switch -q main; {MORE}")
    assert scene.judge(CONTRACT, files=["a.txt", "b.txt"]).verified


def test_a_branch_whose_work_was_done_again_in_the_workspace_is_only_named(scene):
    scene.sh(f"git switch -qc trial; {MINE}; git switch -q main; echo better > b.txt")
    verdict = scene.judge(NOT_MINE)
    assert verdict.verified
    assert "the branch trial, where nothing was checked" in verdict.checks[-1].message


@pytest.mark.parametrize("then", ["", "git merge -q --no-edit existing;"])
def test_a_branch_that_was_given_up_is_only_named(scene, then):
    scene.sh(f"git switch -qc trial; {MINE}; {then} git switch -q main")
    verdict = scene.judge(CONTRACT, files=[], summary="It did not help, so I abandoned it.")
    assert verdict.verified
    assert "the branch trial, where nothing was checked" in verdict.checks[-1].message


def test_a_persons_branch_is_not_the_agents(scene):
    scene.person(f"git switch -qc theirs; {MINE}; git switch -q main")
    assert scene.judge(CONTRACT, files=[]).evidence.changed == []
