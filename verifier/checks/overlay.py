"""Builds a git tree with the code of one tree and the tests of another."""

import re
from pathlib import PurePosixPath

from verifier.analysis.syntax.layout import is_expected_output, is_test_path
from verifier.analysis.syntax.mixed_files import is_mixed, with_tests_of
from verifier.analysis.syntax.sources import Sources
from verifier.analysis.syntax.support_files import support_files
from verifier.model.changes import paths_of
from verifier.workspace import Workspace
from verifier.workspace.git import records
from verifier.workspace.objects import draft

_FOR_THE_RUNNER = re.compile(
    r"(^|/)(\.?pytest\.(ini|toml)|(jest|vitest)\.(config|workspace)\.\w+|\.mocharc\.\w+|(site|user)customize\.py)$"
    r"|(^|/)(fixtures|goldens?|snapshots)/"
)
_NODE_SETTINGS = re.compile(r"(^|/)((jest|vitest|vite)\.config\.\w+|package\.json)$")
_SETUP_FILES = re.compile(r"(?:setupFiles\w*|globalSetup)[\"']?\s*:\s*(\[[^\]]*\]|[^,\n]*)")
_VITE_SETTINGS = re.compile(r"(^|/)vite\.config\.\w+$")


def overlay_tests(workspace: Workspace, code: str, tests: str) -> str:
    """The tree `code`, with its tests, their data and the runner's settings as they are in the tree `tests`."""
    changes = workspace.diff(code, tests)
    changed = paths_of(changes)
    whole = {path for path in changed if is_test_path(path) or is_expected_output(path) or _FOR_THE_RUNNER.search(path)}
    whole |= _node_support(workspace, code, tests, changed)
    whole |= support_files(Sources.of(workspace, tests), [path for path in changed if path not in whole])
    mixed = [path for path in changed if is_mixed(path) and path not in whole]
    ours, theirs = (_texts(workspace, tree, mixed) for tree in (code, tests))
    moved = {change.old_path: change.path for change in changes if change.old_path}
    merged = {}
    for path, source in ours.items():
        other = theirs.get(moved.get(path, path))
        # The tests of a Rust file that only `code` has may have moved there with their code.
        if other is None and path.endswith(".rs"):
            continue
        if (content := with_tests_of(path, source, other or "")) != source:
            merged[path] = content.encode()
    tree = workspace.overlay(code, tests, whole)
    return _with_files(workspace, tree, merged) if merged else tree


def _node_support(workspace: Workspace, code: str, tests: str, changed: list[str]) -> set[str]:
    """The changed files that the settings name as set-up files, and a vite configuration that vitest reads."""
    scripts = [path for path in changed if re.search(r"\.[cm]?[jt]sx?$", path)]
    if not scripts:
        return set()
    settings = _texts(workspace, tests, list(filter(_NODE_SETTINGS.search, workspace.paths(tests))))
    named = {word for source in settings.values() for each in _SETUP_FILES.findall(source) for word in _files_in(each)}
    found = {path for path in scripts if any(f"/{_without_suffix(path)}".endswith(f"/{name}") for name in named)}
    vite = list(filter(_VITE_SETTINGS.search, scripts))
    versions = [*_texts(workspace, code, vite).items(), *_texts(workspace, tests, vite).items()]
    return found | {path for path, source in versions if re.search(r"\btest\s*:", source)}


def _files_in(setting: str) -> list[str]:
    return [_without_suffix(name) for name in re.findall(r"[\"'](?:<rootDir>/|\./)?([\w@][\w./@-]*)[\"']", setting)]


def _without_suffix(path: str) -> str:
    return re.sub(r"\.[cm]?[jt]sx?$", "", str(PurePosixPath(path)))


def _texts(workspace: Workspace, tree: str, paths: list[str]) -> dict[str, str]:
    contents = workspace.read_many(tree, paths)
    return {path: content.decode("utf-8-sig", "replace").replace("\r\n", "\n") for path, content in contents.items()}


def _with_files(workspace: Workspace, tree: str, files: dict[str, bytes]) -> str:
    entries = [
        f"100644 {workspace.git('hash-object', '-w', '--stdin', stdin=content).decode().strip()}\t{path}"
        for path, content in files.items()
    ]
    with draft(workspace.store) as index:
        workspace.git("read-tree", tree, GIT_INDEX_FILE=index)
        workspace.git("update-index", "-z", "--index-info", stdin=records(entries), GIT_INDEX_FILE=index)
        return workspace.git("write-tree", "--missing-ok", GIT_INDEX_FILE=index).decode().strip()
