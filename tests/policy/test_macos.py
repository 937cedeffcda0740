"""What differs on macOS: /tmp is a link, and the disk ignores letter case and Unicode form."""

import os

import pytest

from tests.support.policy import Governed
from verifier.store import spelling


@pytest.fixture
def root(tmp_path):
    (tmp_path / "café/contracts").mkdir(parents=True)
    return tmp_path / "café"


@pytest.fixture(params=[True, False], ids=["ignores case", "minds case"])
def ignores_case(request, monkeypatch):
    for module in ("verifier.store.spelling", "verifier.policy.paths"):
        monkeypatch.setattr(f"{module}.ignores_case", lambda _: request.param)
    return request.param


@pytest.mark.parametrize("start", ["/{home}", "~"])
def test_a_glob_may_go_through_a_link(root, tmp_path, monkeypatch, start):
    (tmp_path / "private/tmp").mkdir(parents=True)
    (tmp_path / "tmp").symlink_to("private/tmp")
    (tmp_path / "tmp/out").symlink_to(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    start = start.format(home=tmp_path)
    governed = Governed(root, {"write": [f"{start}/tmp/**", f"!{start}/tmp/*.key"]})
    expected = {"tmp/a": None, "private/tmp/b/c": None, "tmp/a.key": "deny", "private/a": "deny", "tmp/out/a": "deny"}
    assert {path: governed.bash(f"echo > {tmp_path}/{path}") for path in expected} == expected


@pytest.mark.parametrize(
    "path",
    ["Contracts/x.json", "contracts/x.JSON", "Verifier.toml", ".VERIFIER/a", "../CAFE\u0301/contracts/x.json"],
)
def test_protection_follows_the_disk(root, ignores_case, path):
    expected = "deny" if ignores_case else None
    assert Governed(root).decision("Write", file_path=path) == expected
    assert Governed(root).bash(f"echo > '{path}'") == expected


def test_removing_a_protected_folder_follows_the_disk(root, ignores_case):
    assert Governed(root).bash("rm -rf CONTRACTS") == ("deny" if ignores_case else None)


def test_write_globs_follow_the_disk(root, ignores_case):
    governed = Governed(root, {"write": ["src/**", "!src/clé.*"]})
    assert governed.decision("Write", file_path="src/CLE\u0301.py") == ("deny" if ignores_case else None)
    for path in ("SRC/a.py", "../CAFÉ/src/a.py"):
        assert governed.decision("Write", file_path=path) == (None if ignores_case else "deny")


def test_the_disk_is_asked(root, monkeypatch):
    assert spelling.ignores_case(f"{root}/new/a") == (root / "CONTRACTS").exists()
    monkeypatch.setattr(os.path, "lexists", lambda _: True)
    assert spelling.ignores_case(f"{root}/new/a")
    monkeypatch.setattr(os, "listdir", lambda _: ["contracts", "CONTRACTS"])
    assert not spelling.ignores_case(f"{root}/new/a")
