import os

import pytest

from tests.support.scene import Scene, put, shell
from verifier.errors import ConfigError
from verifier.workspace import Workspace, locate, prune

FILES = {"a.py": "a = 1\n", "lib/[b].py": "b = 1\n", "lib/b.py": "other\n", ".gitignore": "*.log\nbuild/\n"}


def test_reading(tmp_path):
    scene = Scene(tmp_path, FILES, uncommitted={"empty": "", "odd\nname": b"\0\n\xff"})
    workspace, tree = scene.workspace, scene.start["tree"]
    assert set(workspace.paths(tree)) == {*FILES, "empty", "odd\nname"}
    assert workspace.read(tree, "lib/[b].py") == b"b = 1\n"
    assert [workspace.read(tree, path) for path in ("lib", "absent", "../outside", "")] == [None] * 4
    assert workspace.read_many(tree, ["empty", "absent", "odd\nname"]) == {"empty": b"", "odd\nname": b"\0\n\xff"}


def test_what_was_listed_or_read_needs_no_git_again(tmp_path, monkeypatch):
    scene = Scene(tmp_path, FILES)
    put(scene.root, {"a.py": "a = 2\n"})
    workspace, start, end = scene.workspace, scene.start["tree"], scene.workspace.snapshot()["tree"]
    workspace.read_many(start, ["a.py", "lib/b.py"])
    workspace.entries(end).clear()
    assert workspace.read(end, "a.py") == b"a = 2\n"
    monkeypatch.setenv("PATH", "")
    assert set(workspace.paths(end)) == set(FILES)
    assert workspace.read_many(end, ["a.py", "lib/b.py"]) == {"a.py": b"a = 2\n", "lib/b.py": b"other\n"}
    assert workspace.read(start, "a.py") == b"a = 1\n"


def test_a_patch_holds_only_the_paths_asked_for(tmp_path):
    scene = Scene(tmp_path, FILES)
    put(scene.root, {"lib/[b].py": "b = 2\n", "lib/b.py": "changed\n"})
    patch = scene.workspace.patch(scene.start["tree"], scene.workspace.snapshot()["tree"], ["lib/[b].py"])
    assert "+b = 2" in patch
    assert "changed" not in patch


@pytest.mark.parametrize("git", [True, False])
def test_an_overlay_takes_only_the_paths_asked_for(tmp_path, git):
    scene = Scene(tmp_path, FILES, git=git)
    shell(scene.root, "rm -r lib; echo 2 > a.py; echo run > lib; chmod +x lib; ln -s a.py link")
    end = scene.workspace.snapshot()["tree"]
    scene.workspace.export(scene.workspace.overlay(scene.start["tree"], end, ["lib", "link"]), tmp_path / "copy")
    assert (tmp_path / "copy/link").read_text() == "a = 1\n"
    assert os.access(tmp_path / "copy/lib", os.X_OK)


def test_a_subfolder_is_exported_as_the_root(tmp_path):
    scene = Scene(tmp_path, FILES)
    workspace = Workspace(str(scene.root / "lib"), scene.workspace.store)
    workspace.export(workspace.snapshot()["tree"], tmp_path / "copy")
    assert sorted(os.listdir(tmp_path / "copy")) == ["[b].py", "b.py"]


@pytest.mark.parametrize("git", [True, False])
def test_ignored_gives_the_topmost_entries(tmp_path, git):
    names = ("build/x/y", "lib/x.log", "node_modules/p/i.js", "new/kept.py", "new/x.log", "verified/x", ".verifier/x")
    scene = Scene(tmp_path, FILES, uncommitted=dict.fromkeys((*names, ".claude/worktrees/a/x"), "x"), git=git)
    assert scene.workspace.ignored() == ["build", "lib/x.log", "new/x.log", "node_modules"]
    assert Workspace(str(scene.root / "lib"), scene.workspace.store).ignored() == (["x.log"] if git else [])


@pytest.mark.parametrize("ref", ["nothing", "--all", "HEAD^{tree}"])
def test_a_base_must_be_a_commit(tmp_path, ref):
    with pytest.raises(ConfigError, match="not a commit"):
        Scene(tmp_path, FILES).workspace.snapshot_at(ref)


def test_locate(tmp_path):
    root = Scene(tmp_path, FILES).root
    shell(root, "git worktree add -q .claude/worktrees/w; git init -q .claude/worktrees/w/nested; git init -q ../other")
    worktree = root / ".claude/worktrees/w"
    assert locate(str(root), str(root / "lib")) == str(root)
    assert locate(str(root), str(worktree / "nested")) == str(worktree)
    assert locate(str(root / "lib"), str(worktree)) == str(worktree / "lib")
    assert locate(str(worktree), str(worktree / "lib")) == str(worktree)
    assert locate(str(root), str(tmp_path / "other")) == str(root)


@pytest.mark.parametrize("init", ["true", "git init -q", "git init -q --object-format=sha256"])
def test_pruning_keeps_what_is_wanted_or_young(tmp_path, init):
    scene = Scene(tmp_path, git=False)
    shell(scene.root, f"{init}; echo kept > a")
    scene.begin()
    put(scene.root, {"a": "dropped"})
    workspace, kept = scene.workspace, scene.start["tree"]
    dropped = workspace.snapshot()["tree"]
    prune(workspace.store, [], older_than=3600)
    assert workspace.read(dropped, "a") == b"dropped"
    assert prune(workspace.store, [kept, "1" * len(kept)], older_than=0) > 0
    assert workspace.read(kept, "a") == b"kept\n"
    assert not workspace.git("cat-file", "-t", dropped, check=False)
    assert workspace.read(workspace.snapshot()["tree"], "a") == b"dropped"


def test_a_store_moves_with_its_project(tmp_path):
    root = Scene(tmp_path, FILES, uncommitted={"new": "x"}).root
    tree = Workspace(str(root), str(root / ".verifier/snapshots")).snapshot()["tree"]
    moved = root.rename(tmp_path / 'moved "here"')
    workspace = Workspace(str(moved), str(moved / ".verifier/snapshots"))
    assert workspace.snapshot()["tree"] == tree
    assert workspace.read(tree, "a.py") == b"a = 1\n"
