"""Finds which of the old tests a change to test files can affect."""

import re
from collections import Counter
from pathlib import PurePosixPath

from tree_sitter import Node

from verifier.analysis.syntax.layout import in_test_folder, named_as_test
from verifier.analysis.syntax.sources import Sources
from verifier.analysis.syntax.tree import field, find, language_of, parse, parts, text, walk

_DEFINITIONS = {"function_definition", "class_definition", "decorated_definition"}
_IMPORTS = {"import_statement", "import_from_statement", "future_import_statement"}
_CHANGES_STATE = re.compile(
    r"(?<!monkeypatch\.)\b(setattr|delattr)\(|\b(exec|reload|globals|vars)\(|\.start\(\)|__enter__|__dict__|__code__"
    r"|\bsys\.(modules|path)|\bos\.(environ\.|putenv|chdir)|\bpytest_plugins\b|\bscope\s*="
)
_GO_CHANGES_STATE = re.compile(r"\bfunc (init|TestMain)\(|^var |^\s*[\w.\[\]\"]+ = |\bos\.Setenv", re.MULTILINE)
_JAVA_CHANGES_STATE = re.compile(r"\bsetProperty\(|\bmockStatic\(|\b[A-Z]\w*\.(\w+ = |set[A-Z])")


def affected_files(before: Sources, after: Sources, changed: list[str]) -> list[str] | None:
    """Return the old test files whose results the change may alter, or None if it may alter any."""
    affected: set[str] = set()
    for path in changed:
        if path not in after.paths:
            return None
        old, new = before.text(path), after.text(path)
        if path in before.read_errors | after.read_errors:
            return None
        if path.endswith("_test.go"):
            if path in before.paths or _GO_CHANGES_STATE.search(new):
                affected.add(path)
        elif not _is_test_file(path) or _leaks(path, old, new):
            return None
        elif path in before.paths and not _only_adds_tests(path, old, new):
            affected.add(path)
    return _with_importers(before, affected)


def _is_test_file(path: str) -> bool:
    if path.endswith(".rs"):
        return in_test_folder(path) and PurePosixPath(path).parent.name == "tests" and "src/" not in path
    return named_as_test(path) and language_of(path) is not None and "__mocks__/" not in path


def _with_importers(sources: Sources, files: set[str]) -> list[str] | None:
    if not files:
        return []
    texts = sources.load(path for path in sources.test_paths if not path.endswith(".go"))
    waiting = list(files)
    while waiting:
        stem = re.compile(rf"\b{re.escape(PurePosixPath(waiting.pop()).stem)}\b")
        importers = {path for path, source in texts.items() if stem.search(source)} - files
        if not all(map(_is_test_file, importers)):
            return None
        files = files | importers
        waiting += importers
    return sorted(files)


def _leaks(path: str, old: str, new: str) -> bool:
    """Tell whether the change can reach other files' tests. jest, vitest and cargo run each file apart."""
    added = "\n".join(Counter(new.splitlines()) - Counter(old.splitlines()))
    if path.endswith(".java"):
        return bool(_JAVA_CHANGES_STATE.search(added))
    if not path.endswith(".py"):
        return False
    was, now = parse(path, old), parse(path, new)
    return bool(_CHANGES_STATE.search(added) or _python_effects(now) - _python_effects(was))


def _python_effects(module: Node) -> set[str]:
    """Return the statements that run on import, and the assignments to something that was imported."""
    imported: set[str] = set()
    for statement in find(module, *_IMPORTS):
        imported.update(text(name) for name in find(statement, "identifier"))
    effects = set()
    for statement in parts(module):
        if statement.type not in _DEFINITIONS and any(find(statement, "call", "attribute")):
            effects.add(text(statement))
    for node in find(module, "assignment", "augmented_assignment"):
        target = field(node, "left")
        if target and any(
            part.type in ("attribute", "subscript") and re.split(r"\W", text(part))[0] in imported
            for part in walk(target)
        ):
            effects.add(text(node))
    return effects


def _only_adds_tests(path: str, old: str, new: str) -> bool:
    """Tell whether Python tests with new names were appended, and nothing else changed."""
    if not path.endswith(".py"):
        return False
    was, now = parts(parse(path, old)), parts(parse(path, new))
    if list(map(text, was)) != list(map(text, now[: len(was)])):
        return False
    appended = now[len(was) :]
    definitions = [field(statement, "definition") or statement for statement in appended]
    names = [text(field(definition, "name")) for definition in definitions]
    is_fixture = any("fixture" in text(statement) for statement in appended)
    return not is_fixture and all(re.match("test_|Test", name) and not re.search(rf"\b{name}\b", old) for name in names)
