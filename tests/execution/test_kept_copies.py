"""A copy that is made from the last one equals a fresh one, and kept copies do not pile up."""

import math
import os
import random
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest

from tests.execution.projects import at_start, fingerprint, runner, sh
from tests.execution.test_leftovers import eventually
from tests.support.scene import Scene, environment, put, shell
from tests.support.tools import from_npm
from verifier import hosts
from verifier.execution import copies, sandboxing, shelf
from verifier.execution.model import Confinement
from verifier.execution.scratch import open_scratch_folders
from verifier.execution.shelf import Shelf
from verifier.model.permissions import Permissions, Sandbox

TRACKED = {
    ".gitignore": "data/\n.env\nnode_modules\n.venv\nout\n",
    "a.txt": "one\n",
    "still.txt": "still\n",
    "src/é b.py": "x = 1\n",
    "src/deep/c.py": "y = 1\n",
    "notes.txt": "see ../library\n",
}
IGNORED = {
    "data/set/rows.csv": "1,2\n",
    "data/still.csv": "3,4\n",
    "node_modules/left/index.js": "left\n",
    ".venv/pyvenv.cfg": "home = /usr\n",
    "../library/lib.txt": "lib\n",
}
RUNS = [
    "echo two > a.txt",
    "cp -p a.txt was; echo ONE > a.txt; touch -r was a.txt",
    "cp -p data/set/rows.csv was; echo 9,9 > data/set/rows.csv; touch -r was data/set/rows.csv",
    "rm -r src data",
    "chmod 600 a.txt data/set/rows.csv; chmod 700 src",
    "chmod 000 src/deep data/set",
    "chmod 500 .",
    "mkdir -p out/x src/__pycache__ src/empty; touch out/x/y src/__pycache__/b.pyc src/new.py; chmod 500 out/x",
    "echo two > a.txt; git commit -qam more; git tag t; git config a.b c; git checkout -qb other",
    "rm -rf .git; git init -q src",
    "echo 2 > node_modules/left/index.js; mkdir node_modules/right; echo 2 > .venv/pyvenv.cfg",
    "echo 2 >> .env; echo 2 > ../library/lib.txt; touch ../beside",
    'rm -r src data; ln -s "$USERS/src" src; ln -s "$USERS/data" data',
    'rm a.txt; ln -s "$USERS/a.txt" a.txt; mkdir shut; ln -s "$USERS/src" shut/link; chmod 500 shut',
    'here=$PWD; cd ..; mv "$here" moved; ln -s "$USERS" "$here"',
    "mv a.txt was; mkdir a.txt; mv src/deep deep; mkfifo src/deep",
    "ln -f a.txt src/deep/c.py",
]
EDITS = [
    "echo three > a.txt",
    "chmod +x a.txt",
    "rm -rf src/deep; echo file > src/deep",
    "rm -rf src/deep; mkdir src/deep; echo 2 > src/deep/c.py",
    'rm -rf src/deep; ln -s "$PWD/data" src/deep',
    "echo '*.txt text eol=crlf' > .gitattributes",
    "rm -f .gitattributes; git config core.autocrlf true",
    "mkdir -p data/set; echo 5,6 > data/set/rows.csv",
    "rm -rf data/set; mkdir -p empty",
    "echo RIGHT > node_modules/left/index.js; echo LIB > ../library/lib.txt",
    "mkdir -p data/set; echo 7,8 > data/set/rows.csv; git add -f data/set",
    "git add -A; git commit -qm more --allow-empty",
]


@pytest.fixture
def kept(monkeypatch):
    own = Shelf()
    monkeypatch.setattr(copies, "SHELF", own)
    monkeypatch.setattr(sandboxing, "SHELF", own)
    yield own
    own.close()


def project(folder):
    scene = Scene(folder, TRACKED, uncommitted=IGNORED)
    put(scene.root, {".env": f"DB={scene.root}/db\n", ".venv/bin/tool": f"#!{scene.root}/.venv/bin/python\n"})
    scene.begin()
    return scene


def open_copy(scene, tree=None, written_before=math.inf):
    tree = tree or scene.start["tree"]
    keys = {"project": scene.root, "from_project": [], "written_before": written_before, "started": 0}
    return copies.copy_of(scene.workspace, tree, sh("true"), **keys)


def describe(copy):
    """Return all that a program could tell of a copy, but for its path and the time at which it was made."""
    scratch = copy.top.parent.parent
    found = {}
    for name, (mode, content) in fingerprint(scratch).items():
        status = (scratch / name).lstat()
        content = os.fsencode(content or b"").replace(os.fsencode(scratch), b"")
        is_new = status.st_mtime_ns >= (scratch / "began").stat().st_mtime_ns
        found[name] = (mode, content, status.st_nlink, is_new or status.st_mtime_ns)
    git = shell(copy.top, "git status --porcelain -b --ignored; git for-each-ref; git config --local -l")
    return found, git, copy.left_out


def look(scene, tree, written_before, line):
    began = scene.folder / "store/began"
    began.touch()
    with open_copy(scene, tree, written_before) as copy:
        shutil.copy2(began, copy.top.parent.parent)
        seen = describe(copy)
        variables = environment() | {"USERS": str(scene.root)}
        subprocess.run(["sh", "-c", line], cwd=copy.top, env=variables, capture_output=True)
    return seen


def test_a_reused_copy_equals_a_fresh_one(tmp_path, monkeypatch, kept):
    scene, chance = project(tmp_path), random.Random(0)
    trees = [scene.start["tree"]]
    edits = chance.sample(EDITS, len(EDITS))
    for line in [*chance.sample(RUNS, len(RUNS)), "true"]:
        if edits:
            shell(scene.root, edits.pop())
            trees.append(scene.workspace.snapshot()["tree"])
            time.sleep(0.03)  # A file that was just written is never kept.
        wanted = (chance.choice(trees[-3:]), chance.choice([math.inf, math.inf, scene.start["time"]]))
        users = fingerprint(scene.root), fingerprint(tmp_path / "library")
        reused = look(scene, *wanted, line)
        assert (fingerprint(scene.root), fingerprint(tmp_path / "library")) == users
        with monkeypatch.context() as patch:
            patch.setattr(copies, "SHELF", empty := Shelf())
            fresh = look(scene, *wanted, "true")
            empty.close()
        assert reused == fresh


def test_only_what_differs_is_written(tmp_path, kept):
    scene = project(tmp_path)
    names = ["a.txt", "still.txt", "data/still.csv", "node_modules/left/index.js", "../library/lib.txt"]
    with open_copy(scene) as first:
        # An open file keeps its inode from being given to another.
        held = {name: os.open(first.top / name, os.O_RDONLY) for name in names}
    scene.write("a.txt", "two\n")
    with open_copy(scene, scene.workspace.snapshot()["tree"]) as second:
        same = [name for name in names if os.path.samestat(os.fstat(held[name]), os.stat(second.top / name))]
    for file in held.values():
        os.close(file)
    assert same == names[1:]
    assert first.top != second.top


def test_a_kept_source_is_newer_than_what_was_built_from_other_code(tmp_path, kept):
    scene = project(tmp_path)
    at_start(scene, sh("true"))
    put(scene.root, {"out": "built"})
    assert runner(scene).run(sh("test -f out && test a.txt -nt out", may_write=True)).succeeded


def test_a_kept_copy_that_was_edited_is_not_trusted(tmp_path, kept):
    scene = project(tmp_path)
    at_start(scene, sh("true"))
    for file in filter(Path.is_file, kept.folder().rglob("*")):
        file.write_text("bad\n")
    assert at_start(scene, sh("cat a.txt data/still.csv")).output.split() == ["one", "3,4"]
    shutil.rmtree(kept.folder())
    assert at_start(scene, sh("cat a.txt")).output.split() == ["one"]


def test_one_of_two_copies_stays_and_is_private(tmp_path, kept):
    scene = project(tmp_path)
    with open_copy(scene) as first, open_copy(scene) as second:
        (first.top / "a.txt").write_text("two\n")
        assert (second.top / "a.txt").read_text() == "one\n"
        assert kept.folder() not in open_scratch_folders()
    assert len(os.listdir(kept.folder())) == 1
    assert kept.folder().stat().st_mode & 0o77 == 0
    files = filter(Path.is_file, kept.folder().rglob("*"))
    assert not [file for file in files if "DB=" in file.read_text()]


def test_a_sandboxed_program_cannot_read_a_kept_copy(tmp_path, kept):
    scene = project(tmp_path)
    files = {"allowWrite": [], "denyWrite": [], "allowRead": [], "denyRead": []}
    rules = {"filesystem": files, "network": {"allowedDomains": [], "deniedDomains": []}}
    sandbox = Sandbox(host=hosts.ALL[0].name, tool=str(from_npm(".bin/srt")), rules=rules)
    confinement = Confinement(sandbox, (str(scene.root),), str(tmp_path / "cache"))
    at_start(scene, sh("true"))
    search = f"grep -rhs 3,4 '{kept.folder()}' || echo hidden"
    assert runner(scene).run(sh(search)).output.split() == ["3,4"]
    assert runner(scene).run(sh(search, confinement=confinement)).output.split() == ["hidden"]


@pytest.mark.parametrize(("hides_files", "count"), [(False, 1), (True, 0)])
def test_no_copy_is_kept_if_the_agents_sandbox_hides_files(tmp_path, kept, hides_files, count):
    scene = project(tmp_path)
    scene.write("a.txt", "two\n")
    sandbox = Sandbox(host=hosts.ALL[0].name, hides_files=hides_files)
    work = replace(scene.work(), permissions=Permissions(sandbox=sandbox.to_json()))
    check = {"type": "lint", "run": ["sh", "-c", "echo 'a.txt:1:1: E1 old'; exit 1"]}
    assert scene.judge({"checks": [check], "run_programs": "unsandboxed"}, work).verified
    assert len(os.listdir(kept.folder())) == count


def test_copies_go_when_too_many_or_idle_or_without_a_workspace(tmp_path, monkeypatch, kept):
    scenes = [Scene(tmp_path / str(number), {"a.txt": "one"}) for number in range(shelf.MOST_KEPT + 1)]
    for scene in scenes:
        at_start(scene, sh("true"))
    assert len(os.listdir(kept.folder())) == shelf.MOST_KEPT
    shutil.rmtree(scenes[-1].root)
    assert eventually(lambda: len(os.listdir(kept.folder())) == shelf.MOST_KEPT - 1)
    monkeypatch.setattr(shelf, "IDLE_SECONDS", 0)
    kept.tidy()
    assert eventually(lambda: not os.listdir(kept.folder()))


@pytest.mark.parametrize("ending", ["pass", "os.kill(os.getpid(), 9)"])
def test_no_kept_copy_outlives_its_process(tmp_path, ending):
    temporary = tmp_path / "tmp"
    temporary.mkdir()
    script = f"""
import glob, os
from tests.execution.projects import at_start, sh
from tests.support.scene import Scene
at_start(Scene({str(tmp_path)!r}, {{"a.txt": "one"}}), sh("true"))
print(len(glob.glob({str(temporary)!r} + "/verifier-kept-*/*/tree/a.txt")), flush=True)
{ending}
"""
    done = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | {"TMPDIR": str(temporary)}, capture_output=True
    )
    assert done.stdout == b"1\n"
    assert eventually(lambda: not os.listdir(temporary))
