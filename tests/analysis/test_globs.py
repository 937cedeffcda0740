import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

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


def _paths_of(pieces):
    names = st.lists(st.sampled_from(pieces), min_size=1, max_size=4).map("".join)
    return st.lists(names | st.just("**") if "*" in pieces else names, min_size=1, max_size=5).map("/".join)


@settings(max_examples=500, deadline=None)
@given(_paths_of(["a", "*", "*", "?", "[ab]"]), st.sampled_from(["", "/"]), st.lists(_paths_of("aab"), min_size=5))
def test_a_glob_matches_what_pathspec_says_it_does(glob, ending, paths):
    regex, _ = GitIgnoreSpecPattern.pattern_to_regex(glob + ending)
    assert list(filter(path_matcher([glob + ending]), paths)) == [path for path in paths if re.search(regex, path)]


@pytest.mark.parametrize(("glob", "path"), [("*a" * 30, "a" * 200), ("*?" * 30, "a" * 200), ("**/a/" * 30, "a/" * 200)])
def test_many_stars_come_to_an_end(glob, path):
    matches = path_matcher([f"{glob}b"])
    assert matches(f"{path}b")
    assert not matches(f"{path}c")
