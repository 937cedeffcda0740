import shutil
import sys
from pathlib import Path

import pytest

from tests.execution.projects import CODE, SRC_CALC, at_start, install, runner, sh
from tests.support.scene import GENERATED, Scene, put, shell
from verifier.execution import ignored_files
from verifier.execution.model import Program, UnfaithfulCopy
from verifier.workspace import Workspace

PRODUCT = ("-c", "import calc; print(calc.mul(2, 3))")
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")


def fixed(tmp_path, how):
    scene = Scene(tmp_path, SRC_CALC)
    scene.edit("src/calc/__init__.py", "a - b", "a * b")
    install(scene.root, how)
    return scene


def move_to_worktree(scene):
    project = scene.root
    shell(project, "git worktree add -q .claude/worktrees/a")
    scene.root = project / ".claude/worktrees/a"
    scene.begin()
    return project


def test_an_unchanged_workspace_is_used_once_and_in_place(tmp_path):
    scene = Scene(tmp_path, {"a": "1"})
    run = runner(scene).run(sh(f"pwd; echo run >> {tmp_path}/runs; echo > test.log"))
    assert (run.output, (tmp_path / "runs").read_text()) == (f"{scene.root}\n", "run\n")


def test_a_tree_that_moved_on_is_not_the_one_tested(tmp_path):
    scene = Scene(tmp_path, {"a": "handed in"})
    made = runner(scene)
    put(scene.root, {"a": "later"})
    assert made.run(sh("cat a")).output == "handed in"


@pytest.mark.parametrize("edit", ["echo later > a; cat a", "echo later > a; cat a; printf first > a", ": > b; ls"])
def test_a_run_during_which_the_tree_changed_does_not_count(tmp_path, edit):
    scene = Scene(tmp_path, {"a": "first"})
    once = f"if mkdir {tmp_path}/once 2>/dev/null; then sleep 0.02; {edit}; else cat a; fi"
    assert runner(scene).run(sh(once)).output == "first"


@pytest.mark.parametrize("git", [True, False])
def test_a_copy_leaves_the_workspace_alone_and_is_removed(tmp_path, git):
    scene = Scene(tmp_path, {".gitignore": "data/\n", "a": "old\n", "data/b": "kept\n"}, git=git)
    scene.write("a", "new\n")
    old, kept, folder = at_start(scene, sh("cat a data/b; pwd; echo | tee a data/b >/dev/null")).output.splitlines()
    assert (old, kept, Path(folder).name, Path(folder).exists()) == ("old", "kept", "my project", False)
    assert shell(scene.root, "cat a data/b") == "new\nkept"


def test_a_copy_is_a_repository_of_its_own(tmp_path):
    scene = Scene(tmp_path, {"a": "1"})
    run = at_start(scene, sh("git status --short; git log --format=%s; git tag stray"))
    assert (run.output, shell(scene.root, "git tag")) == ("start\n", "")


def test_a_copy_of_a_subfolder_has_its_neighbours(tmp_path):
    scene = Scene(tmp_path, {"app/a": "old ", "sibling/b": "shared"})
    scene.root /= "app"
    scene.begin()
    scene.write("a", "new ")
    assert at_start(scene, sh("cat a ../sibling/b")).output == "old shared"


def test_what_was_built_from_the_new_code_stays_out_of_the_old(tmp_path):
    scene = Scene(tmp_path, {".gitignore": "dist/\n.env\n"})
    scene.pause()
    scene.sh("mkdir dist; echo > dist/new.js; echo > .env")
    run = at_start(scene, sh("ls -A dist && test ! -e .env"))
    assert (run.exit_status, "new.js" in run.output, run.lacks) == (0, False, "dist/new.js")
    scene.write("a", "")
    run = runner(scene).run(sh("ls -A dist .env"), scene.workspace.snapshot()["tree"])
    assert (run.exit_status, "new.js" in run.output, run.lacks) == (0, False, "dist/new.js")


def test_an_ignored_folder_past_the_limit_is_left_out(tmp_path, monkeypatch):
    monkeypatch.setattr(ignored_files, "MAX_BYTES", 10)
    scene = Scene(tmp_path, {".gitignore": "data/\n", "data/big": "x" * 100})
    run = at_start(scene, sh("test -e data"))
    assert (run.exit_status, run.lacks) == (1, "data")


def test_absolute_paths_lead_into_the_copy(tmp_path):
    scene = Scene(tmp_path, {"a": "old ", "../my project-2/a": "other"})
    (tmp_path / "alias").symlink_to(scene.root)
    (scene.root / "link").symlink_to(scene.root / "a")
    scene.begin()
    scene.write("a", "new ")
    line = f'cat "{scene.root}/a" "$FOLDER/a" link "{scene.root}-2/a"'
    assert at_start(scene, sh(line, env={"FOLDER": f"{tmp_path}/alias"})).output == "old old old other"


@pytest.mark.parametrize("how", ["path", "finder", "editables"])
def test_an_editable_install_is_pointed_at_the_copy(tmp_path, how):
    scene = fixed(tmp_path, how)
    for python in (".venv/bin/python", f"{scene.root}/.venv/bin/python"):
        assert at_start(scene, Program((python, *PRODUCT), 60)).output == "-1\n"


@pytest.mark.parametrize(
    ("how", "options", "cause"),
    [
        ("unknown finder", (), r"reads .*src/calc/__init__\.py in place of"),
        ("copy", (), r"imports the installed .*pip install -e"),
        ("path", ("-I",), "ignores or replaces PYTHONPATH"),
    ],
)
def test_new_code_that_leaks_into_the_copy_is_an_error(tmp_path, how, options, cause):
    with pytest.raises(UnfaithfulCopy, match=cause):
        at_start(fixed(tmp_path, how), Program((".venv/bin/python", *options, *PRODUCT), 60, runs_tests=True))


def test_the_project_keeps_its_own_sitecustomize(tmp_path):
    scene = Scene(tmp_path, {"site/sitecustomize.py": "print('mine')"})
    program = Program((sys.executable, "-c", ""), 60, env={"PYTHONPATH": f"{scene.root}/site"})
    assert at_start(scene, program).output == "mine\n"


@pytest.mark.parametrize("inside", [True, False], ids=["own environment", "environment elsewhere"])
def test_a_worktree_is_tested_and_not_the_project_that_is_installed(tmp_path, inside):
    scene = Scene(tmp_path, SRC_CALC)
    install(scene.root)
    python = ".venv/bin/python" if inside else f"{(scene.root / '.venv').rename(tmp_path / 'env')}/bin/python"
    project = move_to_worktree(scene)
    scene.edit("src/calc/__init__.py", "a - b", "a * b")
    assert runner(scene, project).run(Program((python, *PRODUCT), 60)).output == "6\n"
    assert (project / "src/calc/__init__.py").read_text() == CODE
    assert Workspace(str(scene.root), scene.workspace.store, GENERATED).ignored() == []


def test_a_worktree_can_run_a_script_that_only_the_project_has(tmp_path):
    scene = Scene(tmp_path, {"a": "old"}, uncommitted={"check.sh": "cat a"})
    project = move_to_worktree(scene)
    scene.write("a", "new")
    assert runner(scene, project).run(Program(("sh", f"{project}/check.sh"), 60)).output == "new"


@needs_node
@pytest.mark.parametrize("worktree", [False, True])
def test_node_finds_dependencies_and_the_right_workspace_package(tmp_path, worktree):
    files = {".gitignore": "node_modules\n", "lib/index.js": "exports.v = 'old'"}
    scene = Scene(tmp_path, files | {"node_modules/dep/index.js": "exports.v = 'dep'"})
    shell(scene.root, "mkdir node_modules/@app; ln -s ../../lib node_modules/@app/lib")
    project = move_to_worktree(scene) if worktree else scene.root
    scene.edit("lib/index.js", "old", "new")
    program = Program(("node", "-p", "require('dep').v + ' ' + require('@app/lib').v"), 60)
    assert runner(scene, project).run(program).output == "dep new\n"
    assert runner(scene, project).run(program, scene.start["tree"]).output == "dep old\n"
