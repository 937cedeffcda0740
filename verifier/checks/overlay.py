"""Builds a git tree with the code of one tree and the tests of another."""

import re

from verifier.analysis.syntax.layout import is_test_path
from verifier.analysis.syntax.tree import parse, parts, text
from verifier.model.changes import paths_of
from verifier.workspace import Workspace
from verifier.workspace.git import records
from verifier.workspace.objects import draft

_RUNNER_SETTINGS = re.compile(r"(^|/)(\.?pytest\.(ini|toml)|(jest|vitest)\.config\.\w+)$")
_FOR_TESTS = re.compile(r"#\[\s*(cfg\((all\()?\s*test\b|(\w+::)*(test|rstest|test_case)\b)")


def overlay_tests(workspace: Workspace, code: str, tests: str) -> str:
    """The tree `code`, with its tests as they are in the tree `tests`."""
    changed = paths_of(workspace.diff(code, tests))
    whole = {path for path in changed if is_test_path(path) or _RUNNER_SETTINGS.search(path)}
    tree = workspace.overlay(code, tests, whole)
    rust = [path for path in changed if path.endswith(".rs") and path not in whole]
    old, new = workspace.read_many(code, rust), workspace.read_many(tests, rust)
    mixed = {path: _split(path, old[path])[0] + _split(path, new[path])[1] for path in old.keys() & new.keys()}
    return _with_files(workspace, tree, mixed) if mixed else tree


def _split(path: str, content: bytes) -> tuple[bytes, bytes]:
    """Rust keeps tests in the file that they test. This gives the code, and the tests."""
    source = content.decode(errors="replace")
    encoded = source.encode()
    code, tests = bytearray(), bytearray(b"\n")
    position, is_test = 0, False
    for item in parts(parse(path, source)):
        if item.type == "attribute_item":
            is_test |= bool(_FOR_TESTS.match(text(item)))
        else:
            section = tests if is_test else code
            section.extend(encoded[position : item.end_byte])
            position, is_test = item.end_byte, False
    return bytes(code) + encoded[position:], bytes(tests)


def _with_files(workspace: Workspace, tree: str, files: dict[str, bytes]) -> str:
    entries = [
        f"100644 {workspace.git('hash-object', '-w', '--stdin', stdin=content).decode().strip()}\t{path}"
        for path, content in files.items()
    ]
    with draft(workspace.store) as index:
        workspace.git("read-tree", tree, GIT_INDEX_FILE=index)
        workspace.git("update-index", "-z", "--index-info", stdin=records(entries), GIT_INDEX_FILE=index)
        return workspace.git("write-tree", "--missing-ok", GIT_INDEX_FILE=index).decode().strip()
