"""Members and servers that differ from the agent's machine."""

import os

import pytest

from tests.execution.remote.judged import checked, sh
from tests.support.scene import Scene, put, shell
from verifier.diagnosis.pool import diagnose
from verifier.errors import ConfigError
from verifier.model.project import Project
from verifier.workspace.large_files import LARGE_BYTES

SPAWN = "import sys, billiard\nif '--remote' in sys.orig_argv: billiard.set_start_method('spawn')\n"


def test_a_member_works_under_the_spawn_start_method(empty, scene, tmp_path):
    put(tmp_path, {"site/sitecustomize.py": SPAWN})
    empty.join("mac", PYTHONPATH=str(tmp_path / "site"))
    result = checked(scene, empty.variables, sh('grep one notes.txt && test -z "$VERIFIER_REMOTE_KEY"'))
    assert (result.status, result.ran_on) == ("passed", "mac")
    assert "exited with status 0" in empty.log


def test_a_member_gets_filtered_and_large_files_as_they_are_here(single, tmp_path):
    scene = Scene(tmp_path, {".gitattributes": "a filter=x\nb working-tree-encoding=ISO-8859-1\n"})
    shell(scene.root, r"git config filter.x.clean cksum; echo plain > a; printf '\351' > b")
    (scene.root / "c").write_bytes(os.urandom(LARGE_BYTES + 1))
    sums = shell(scene.root, "cat a b c | cksum").strip()
    assert checked(scene, single.variables, sh(f'test "$(cat a b c | cksum)" = "{sums}"')).status == "passed"


def test_an_old_server_is_named(empty, scene, tmp_path, monkeypatch):
    from verifier.execution.remote.member import serve

    monkeypatch.setattr("redis.Redis.info", lambda *_: {"redis_version": "6.0.16"})
    message = "runs Redis 6.0.16, and the pool needs Redis 6.2"
    result = checked(scene, empty.variables, sh("true"))
    assert result.status == "error"
    assert message in result.message
    assert checked(scene, empty.variables, sh("true"), settings={"fallback": True}).ran_on == "local"
    with pytest.raises(ConfigError, match=message):
        serve(empty.pool, "old", tmp_path / "member", 1)
    for name, value in empty.variables.items():
        monkeypatch.setenv(name, value)
    [diagnosis] = diagnose(Project(str(scene.root)))
    assert diagnosis.status == "failed"
    assert message in diagnosis.message
