"""Builds a git tree with the code of one tree and the tests of another."""

import re

from verifier.analysis.syntax.inline_tests import with_tests_of
from verifier.analysis.syntax.layout import is_expected_output, is_test_path
from verifier.analysis.syntax.sources import Sources
from verifier.analysis.syntax.support_files import support_files
from verifier.model.changes import paths_of
from verifier.runners.registry import RUNNERS, SETTINGS, SHARED_SETTINGS, runners_set_by
from verifier.workspace import Workspace
from verifier.workspace.git import records
from verifier.workspace.objects import draft

_TEST_DATA = re.compile(r"(^|/)(fixtures|goldens?|snapshots)/")


def overlay_tests(workspace: Workspace, code: str, tests: str) -> str:
    """Return the tree `code` with its tests, their data and the runner's settings as they are in the tree `tests`."""
    changes = workspace.diff(code, tests)
    changed = paths_of(changes)
    whole = _only_for_tests(Sources.of(workspace, code), Sources.of(workspace, tests), changed)
    mixed = [path for path in changed if path not in whole and _is_mixed(path)]
    ours, theirs = texts_at(workspace, code, mixed), texts_at(workspace, tests, mixed)
    moved = {change.old_path: change.path for change in changes if change.old_path}
    merged = {}
    for path, source in ours.items():
        content = _merged(path, source, theirs.get(moved.get(path, path)))
        if content != source:
            merged[path] = content.encode()
    return with_files(workspace, workspace.overlay(code, tests, whole), merged)


def with_settings_of(path: str, text: str, other: str) -> str:
    """Return a file that runners share with other tools, with the runners' parts as they are in `other`."""
    try:
        for runner in runners_set_by(path):
            text = runner.with_settings_of(path, text, other)
    except (ValueError, AttributeError, TypeError):
        # One version is malformed, so its parts cannot be told apart.
        return other
    return text


def _only_for_tests(code: Sources, tests: Sources, changed: list[str]) -> set[str]:
    found = set()
    for path in changed:
        if is_test_path(path) or is_expected_output(path) or SETTINGS.search(path) or _TEST_DATA.search(path):
            found.add(path)
    for runner in RUNNERS:
        found |= runner.support_files(code, tests, changed)
    return found | support_files(tests, [path for path in changed if path not in found])


def _is_mixed(path: str) -> bool:
    return path.endswith(".rs") or bool(SHARED_SETTINGS.search(path))


def _merged(path: str, source: str, other: str | None) -> str:
    if not path.endswith(".rs"):
        return with_settings_of(path, source, other or "")
    # The tests of a file that only one tree has may have moved there with their code.
    if other is None:
        return source
    return with_tests_of(path, source, other)


def texts_at(workspace: Workspace, tree: str, paths: list[str]) -> dict[str, str]:
    contents = workspace.read_many(tree, paths)
    return {path: content.decode("utf-8-sig", "replace").replace("\r\n", "\n") for path, content in contents.items()}


def with_files(workspace: Workspace, tree: str, files: dict[str, bytes]) -> str:
    """Return `tree` with these files laid over it."""
    if not files:
        return tree
    entries = []
    blobs = {
        content: workspace.git("hash-object", "-w", "--stdin", stdin=content).decode().strip()
        for content in set(files.values())
    }
    for path, content in files.items():
        mode = "100755" if content.startswith(b"#!") else "100644"
        entries.append(f"{mode} {blobs[content]}\t{path}")
    with draft(workspace.store) as index:
        workspace.git("read-tree", tree, GIT_INDEX_FILE=index)
        workspace.git("update-index", "-z", "--index-info", stdin=records(entries), GIT_INDEX_FILE=index)
        return workspace.git("write-tree", "--missing-ok", GIT_INDEX_FILE=index).decode().strip()
