"""Seeded properties. Bash, git's globs and jsonschema are the oracles."""

import fnmatch
import os
import shlex
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from pathspec import GitIgnoreSpec

from tests.support.policy import Governed
from verifier.analysis.globs import name_matches, path_matcher
from verifier.analysis.shell import writes
from verifier.analysis.shell.parsing import parse
from verifier.policy import conditions, hints

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)
NO_MARK = {"rules": [{"command": "mark", "decision": "deny"}]}

# Each runs the line that it is given.
CONTEXTS = [
    lambda line: f"true && {line}",
    lambda line: f"echo a | cat | cat\n{line}",
    lambda line: f"{line}\necho a > /dev/null",
    lambda line: f"( {line}\n)",
    lambda line: f"{{ {line}\n}} 2>&1 | cat",
    lambda line: f'echo "a $( {line}\n)"',
    lambda line: f"v=$( {line}\n)",
    lambda line: f"if true; then {line}\nfi",
    lambda line: f"for i in 1; do {line}\ndone",
    lambda line: f"case a in a) {line}\n;; esac",
    lambda line: f"f() {{ {line}\n}}; f",
    lambda line: f"eval {shlex.quote(line)}",
    lambda line: f"env A=1 timeout 9 bash -c {shlex.quote(line)}",
    lambda line: f"printf %s {shlex.quote(line)} | bash",
    lambda line: f"bash <<'E{len(line)}'\n{line}\nE{len(line)}\n:",
]
CORES = ["mark", "'ma'rk a", "\\mark", "A=1 mark", "echo mark", "echo 'mark; $(mark)'", ": # mark", "command -v mark"]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("project")
    (root / "mark").write_text("#!/bin/sh\n: > marked\n")
    (root / "mark").chmod(0o755)
    return root


@seeded
@given(st.sampled_from(CORES), st.lists(st.sampled_from(CONTEXTS), max_size=4))
def test_a_line_is_denied_exactly_when_bash_runs_the_command(root, line, contexts):
    for context in contexts:
        line = context(line)
    (root / "marked").unlink(missing_ok=True)
    subprocess.run(
        ["bash", "-c", line], cwd=root, env={"PATH": f"{root}:{os.defpath}"}, capture_output=True, check=True
    )
    assert (Governed(root, NO_MARK).bash(line) == "deny") == (root / "marked").exists()


@seeded
@given(st.lists(st.text(st.characters(codec="utf-8", exclude_categories=["Co"], exclude_characters="\0"))))
def test_quoted_words_come_back(words):
    assert parse(shlex.join(["echo", *words]))[0].arguments == words


@seeded
@given(st.lists(st.sampled_from([*"'\"`\\$(){}<>|&;#\n *~\0\ud800", "<<E", "E", "rm", "cd", "psql", "sh -c", "a"])))
def test_noise_is_decided_and_never_allowed(root, pieces):
    policy = {"write": ["a"], "rules": [{"sql": "write", "decision": "deny"}, {"command": "ls", "decision": "allow"}]}
    assert Governed(root, policy).bash("".join(pieces)) in ("deny", None)


def test_the_hints_know_every_writer():
    assert {*writes._IN_PLACE, *writes._COPIERS, *writes._OUTPUT_OPTIONS} <= hints.WRITERS


@seeded
@given(st.text("ab*?", max_size=6), st.text("ab", max_size=6))
def test_globs_agree_with_fnmatch(glob, text):
    assert name_matches(glob, text) == fnmatch.fnmatchcase(text, glob)


@seeded
@given(
    st.sampled_from(["", "/"]),
    st.lists(st.sampled_from(["a", "b", "*", "a*", "**"]), min_size=1, max_size=3),
    st.sampled_from(["", "/"]),
    st.lists(st.sampled_from(["a", "b", "ab"]), min_size=1, max_size=4),
)
def test_path_globs_agree_with_gitignore(lead, parts, tail, names):
    glob = lead + "/".join(parts) + tail * (parts[-1] != "**")  # pathspec and git differ on `**/`
    # Git ignores all that lies in an ignored folder.
    candidates = ["/".join(names), *("/".join(names[:end]) + "/" for end in range(1, len(names)))]
    assert path_matcher([glob])("/".join(names)) == any(map(GitIgnoreSpec.from_lines([glob]).match_file, candidates))


VALUES = st.sampled_from(["a", "b", True, 1, None, [], {}])
LEAVES = st.sampled_from([{"const": True}, {"enum": ["a", False]}, {"pattern": "^a"}, {"type": "string"}, {"const": 1}])


@seeded
@given(st.dictionaries(st.sampled_from("xy"), LEAVES), st.dictionaries(st.sampled_from("xy"), VALUES))
def test_simple_schemas_agree_with_jsonschema(properties, value):
    schema = {"type": "object", "required": ["x"], "properties": properties}
    assert conditions.input_matches(schema, value) == Draft202012Validator(schema).is_valid(value)
