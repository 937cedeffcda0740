"""The hooks of pre-commit are read as commands."""

import json

import pytest

from tests.support.scene import Scene, put
from verifier.runners.ci import pre_commit
from verifier.runners.ci.pre_commit import CONFIG, read_pre_commit
from verifier.runners.detection.folders import ProjectFiles
from verifier.runners.linters import as_check, rewrites
from verifier.workspace import Workspace

REMOTE = "https://example.org/hooks"
NAMES = {"pass_names": True}


def top_of(folder, text):
    put(folder / "project", {CONFIG: text})
    workspace = Workspace(str(folder / "project"), str(folder / "store"))
    return ProjectFiles(workspace, workspace.snapshot()["tree"]).top


def config(repository, *hooks, **keys):
    return json.dumps({"repos": [{"repo": repository, "hooks": hooks}], **keys})


@pytest.mark.parametrize(
    ("repository", "hook", "text", "files"),
    [
        (REMOTE, {"id": "flake8", "args": ["--max-line-length", 99]}, "flake8 --max-line-length 99", None),
        (REMOTE, {"id": "mypy", "args": ["--strict"], "types_or": [], "types": ["python"]}, None, None),
        (REMOTE, {"id": "eslint", "files": "ts$", "types": ["file"]}, "eslint", {"include": ["ts$"], **NAMES}),
        ("local", {"id": "ruff", "entry": "uv run ruff check", "args": ["a b"]}, "uv run ruff check 'a b'", NAMES),
        ("local", {"id": "a", "entry": "mypy app", "pass_filenames": False}, "mypy app", {}),
        ("local", {"id": "a", "entry": "pnpm exec eslint"}, "pnpm exec eslint", NAMES),
        ("local", {"id": "a", "entry": "lint.sh", "language": "script"}, "./lint.sh", {}),
        ("local", {"id": "a", "entry": "make a", "files": "a", "always_run": True}, "make a", {}),
        ("local", {"id": "a", "entry": "yarn a", "files": "a"}, "yarn a", {"include": ["a"], "pass_names": False}),
    ],
)
def test_a_hook_becomes_its_command(tmp_path, repository, hook, text, files):
    [script] = read_pre_commit(top_of(tmp_path, config(repository, hook)))
    if files is None:
        files = {"types": ["python"], **NAMES}
    assert (script.text, script.files) == (text or "mypy --no-site-packages --strict", files)
    assert (script.source, script.left_out_because) == (CONFIG, None)


def test_every_known_hook_is_a_check_that_rewrites_nothing(tmp_path):
    top = top_of(tmp_path, config(REMOTE, *({"id": name} for name in pre_commit._KNOWN)))
    lines = [script.text.split() for script in read_pre_commit(top)]
    assert len(lines) == len(pre_commit._KNOWN)
    assert [words for words in lines if rewrites(words) or not as_check(words, top)] == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (config(REMOTE, {"id": "check-yaml"}), REMOTE),
        (config(REMOTE, {"id": "ruff", "stages": ["manual"]}), "only at manual"),
        (config(REMOTE, {"id": "ruff"}, default_stages=["commit-msg"]), "only at commit-msg"),
        (config(REMOTE, {"id": "mypy", "additional_dependencies": ["attrs"]}), "packages"),
        (config(REMOTE, {"id": "ruff", "files": "("}), "patterns"),
        (config("local", {"id": "a", "entry": "ruff check", "language": "pygrep"}), "only pre-commit"),
        (config("local", {"id": "a", "entry": "ruff '"}), "No closing quotation"),
        (config("local", {"entry": "ruff"}), "repos.0.hooks.0.id"),
        ("", "repos: Field required"),
        ("repos: [", "line 1"),
        ("repos: &a [*a]", "expands"),
        ("a0: &a0 {a: b}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(60)), "expands"),
        ("[" * 2000, "nested"),
        ("#" * 500_001, "characters"),
    ],
    ids=lambda value: value[:20],
)
def test_what_cannot_be_run_is_left_out_with_its_cause(tmp_path, text, cause):
    [script] = read_pre_commit(top_of(tmp_path, text))
    assert cause in script.left_out_because


def test_a_hook_judges_only_the_files_that_it_would_see(tmp_path):
    text = f"\ufeffexclude: ^gen/\r\nrepos:\r\n- repo: {REMOTE}\r\n  hooks:\r\n  - id: ruff\r\n    args: [--fix]\r\n"
    top = top_of(tmp_path, text)
    [script] = read_pre_commit(top)
    check = {"type": "lint", "run": as_check(script.text.split(), top).run, "files": script.files}
    scene = Scene(tmp_path / "scene", {CONFIG: text})
    scene.write("gen/a.py", "print(missing)\n")
    assert scene.check(check).status == "skipped"
    scene.write("a.py", "print(missing)\n")
    assert [location.path for location in scene.check(check).locations] == ["a.py"]
