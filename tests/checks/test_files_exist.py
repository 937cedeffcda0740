from hashlib import sha256

import pytest

from tests.support.scene import Scene, shell
from verifier.checks import files_exist
from verifier.checks.support import reading
from verifier.errors import ConfigError

CHECK = {"type": "files_exist", "paths": "$.files[*]"}
NUMBERED = {"schema": {"type": "object", "required": ["n"]}}


@pytest.mark.parametrize(
    ("content", "keys", "status", "told"),
    [
        ("x", {}, "passed", "my é.txt"),
        ("", {}, "failed", "is empty"),
        ("\ufeff\r\n", {}, "failed", "is empty"),
        ("", {"allow_empty": True}, "passed", ""),
        ("\ufeff# Title\r\nété\r\n", {"contains": ["^# Title$", "^été$"]}, "passed", ""),
        ("one", {"contains": ["one", "two"]}, "failed", "`two`"),
        ("f(x)", {"contains": "$.word"}, "passed", ""),
        ("fx", {"contains": "$.word"}, "failed", "matches"),
        ("one".encode("utf-16"), {"contains": "one"}, "failed", "not UTF-8"),
        ('\ufeff{"n": 1}\r\n', NUMBERED, "passed", ""),
        ("{}", NUMBERED, "failed", "'n' is a required property"),
        ('{\n"n": 1,}', NUMBERED, "failed", "line 2"),
        ('{"n": NaN}', NUMBERED, "failed", "NaN"),
        pytest.param("[" * 100_000, NUMBERED, "error", "nested too deeply", id="deep"),
    ],
)
def test_content(tmp_path, content, keys, status, told):
    result = Scene(tmp_path, {"my é.txt": content}).check(CHECK | keys, files=["my é.txt"], word="f(x)")
    assert (result.status, told in result.message) == (status, True), result.message


@pytest.mark.parametrize(
    ("path", "told"),
    [
        ("ghost", "does not exist"),
        ("broken", "does not exist"),
        ("lib", "is a folder"),
        ("pipe", "not a regular file"),
        ("../outside", "not a path inside"),
        ("escape", "not a path inside"),
        ("a\0b", "not a path inside"),
    ],
)
def test_what_is_not_a_file_in_the_workspace(tmp_path, path, told):
    scene = Scene(tmp_path, {"lib/a": "x"})
    shell(scene.root, "mkfifo pipe; echo x > ../outside; ln -s ../outside escape; ln -s ghost broken")
    result = scene.check(CHECK, files=["lib/a", path])
    assert (result.status, told in result.message) == ("failed", True), result.message


def test_an_empty_list_is_skipped_and_an_absent_one_fails(tmp_path):
    scene = Scene(tmp_path)
    assert (scene.check(CHECK, files=[]).status, scene.check(CHECK).status) == ("skipped", "failed")


def test_a_large_file_is_hashed_but_not_searched(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "MAX_TEXT_BYTES", 10)
    scene = Scene(tmp_path, {"big": "x" * 100})
    verdict = scene.judge({"checks": [CHECK]}, files=[str(scene.root / "big")])
    assert (verdict.status, verdict.evidence.files) == ("verified", {"big": sha256(b"x" * 100).hexdigest()})
    assert scene.check(CHECK | {"contains": "x"}, files=["big"]).status == "error"


def test_bad_patterns(tmp_path, monkeypatch):
    monkeypatch.setattr(files_exist, "PATTERN_SECONDS", 0.05)
    scene = Scene(tmp_path, {"a": "a" * 60 + "!"})
    assert "simplify it" in scene.check(CHECK | {"contains": "^(a|aa)+$"}, files=["a"]).message
    with pytest.raises(ConfigError, match="not a regular expression"):
        scene.check(CHECK | {"contains": "("}, files=["a"])
