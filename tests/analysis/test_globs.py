import pytest

from tests.support.policy import Governed
from verifier.analysis.globs import path_matcher
from verifier.errors import ConfigError


@pytest.mark.parametrize(
    ("patterns", "path", "matches"),
    [
        (["*.py"], "deep/down/a.py", True),
        (["src"], "src/a/b.py", True),
        (["src/*.py"], "src/a/b.py", False),
        (["src/**"], "src/a/b.py", True),
        (["src/**"], "other/src/b.py", False),
        (["./src"], "src/a.py", True),
        (["./src"], "lib/src/a.py", False),
        (["*"], ".hidden", True),
        (["src/", "!src/keep.py"], "src/keep.py", False),
        (["my docs/é*"], "my docs/été.md", True),
        ([], "a", False),
    ],
)
def test_globs_are_read_as_git_reads_them(patterns, path, matches):
    assert path_matcher(patterns)(path) is matches


def test_a_broken_glob_is_a_configuration_error():
    with pytest.raises(ConfigError, match="glob"):
        path_matcher(["a\\"])


@pytest.mark.parametrize(
    "globs", [["[^a]*.py"], ["[!a]*.py"], ["*.py", "!gen/"], ["./b.py"], ["."], ["gen/**"], ["\\[x].py"]], ids=str
)
def test_policy_and_checks_read_a_glob_alike(tmp_path, globs):
    paths = ["a.py", "b.py", "^.py", "gen/b.py", "[x].py"]
    governed = Governed(tmp_path, {"write": globs})
    writable = [path for path in paths if governed.decision("Write", file_path=path) is None]
    assert writable == list(filter(path_matcher(globs), paths))
    assert writable
