"""Finds new modules that only tests import."""

import os
import re
from collections.abc import Iterator
from itertools import islice

from verifier.analysis.source_findings import SourceFinding
from verifier.analysis.syntax.layout import is_code, is_test_path
from verifier.analysis.syntax.modules.index import folders_above, is_indexed, module_name
from verifier.checks.loose_ends.change import IndexedChange

_FOUND_BY_PLACE = re.compile(
    r"(^|/)(bin|cmd|scripts?|tools|examples?|docs?|bench\w*|migrations|versions|commands|templatetags|plugins?|pages"
    r"|functions|dags|testing|\.\w+)/"
    r"|(^|/)(__\w+__|main|cli|manage|setup|[aw]sgi|admin|apps|models|tasks|page|layout|route|middleware|\+\w+)\.\w+$"
    r"|\.(config|stories|d)\.\w+$|(^|/)_?test|^(src/)?index\.\w+$"
)
_IS_PROGRAM = re.compile(r"^#!|__name__ *== *.__main__|require\.main|import\.meta\.main|\.argv\b|^package main$", re.M)
_LOADS_A_FOLDER = re.compile(
    r"iter_modules|walk_packages|import_module|readdir|meta\.glob|require\.context|[aA]uto[lL]oad"
)
_ASKS_FOR_A_PART = re.compile(
    r"(?i)\b(an?|new)( [\w-]+){0,2} (module|helper|utility|function|class|library|package)\b|\bnot? (\w+ )?wir"
)
_COMMON_WORDS = {"add", "get", "set", "run", "use", "new", "make", "main", "test", "fix", "and", "the", "for"}
_SHOWS_AN_IMPORT = re.compile(r"import |require\(|automodule|:::")
_MAX_JUDGED = 10
"""Each module that is judged costs a search of the whole tree."""


def unwired_modules(change: IndexedChange) -> Iterator[SourceFinding]:
    """Yield the new modules that only tests import, where there was something to wire them into.

    In a library nothing but tests imports a new module either. So the task must speak of code that was there, or
    the module's neighbours must be imported by other code.
    """
    old_packages = {os.path.dirname(path) for path in change.before.paths if path.endswith(".go")}
    new = []
    for path in change.product:
        is_old = path in change.before.paths or path in change.old_paths
        is_in_old_package = path.endswith(".go") and os.path.dirname(path) in old_packages
        if path in change.written and not (is_old or is_in_old_package or _FOUND_BY_PLACE.search(path)):
            new.append(path)
    if not new or _ASKS_FOR_A_PART.search(change.task):
        return
    mentions = change.new.mentioning(map(module_name, new))
    task_words = set(re.findall(r"\w+(?:[.-]\w+)*", change.task))
    unused = (path for path in new if _only_tests_use(change, path, mentions[module_name(path)]))
    for path in islice(unused, _MAX_JUDGED):
        folder = os.path.dirname(path)
        is_asked_for = not task_words.isdisjoint([os.path.basename(path), *change.new.module(path).public])
        if is_asked_for or _IS_PROGRAM.search(change.after.text(path)) or _is_discovered(change, folder):
            continue
        is_named = module_name(path) in task_words
        if _speaks_of_old_code(change, path) or (not is_named and _has_wired_modules(change, folder)):
            yield SourceFinding(path, 1, "is new, and only tests import it: wire it in, if the program is to use it")


def _only_tests_use(change: IndexedChange, path: str, mentioning: set[str]) -> bool:
    tests = set(filter(is_test_path, mentioning))
    return any(_users(change, path, tests)) and not any(_users(change, path, mentioning - tests))


def _users(change: IndexedChange, path: str, mentioning: set[str]) -> Iterator[str]:
    """Yield the files that name a module as an import, an entry point or a setting would."""
    name = re.escape(module_name(path))
    reference = re.compile(rf"""(?:[/.]|import |from ){name}(?![\w-])|["' ]{name}(?:[:/]\w|\.py|\.[cm]?[jt]s)""")
    for other in mentioning - {path}:
        source = change.after.text(other)
        # Prose may tell of a module that nothing uses. It counts only if it shows how to import it.
        if other.endswith((".md", ".rst", ".txt")):
            source = "\n".join(line for line in source.split("\n") if _SHOWS_AN_IMPORT.search(line))
        is_setting = not is_code(other) and re.search(rf"""["']{name}["']""", source)
        is_in_package = other.endswith("_test.go") and os.path.dirname(other) == os.path.dirname(path)
        imports = (module_name(path) in (use.module, *use.names) for use in change.new.module(other).uses)
        if is_setting or is_in_package or reference.search(source) or any(imports):
            yield other


def _speaks_of_old_code(change: IndexedChange, path: str) -> bool:
    """Tell whether the task names a module, or a public definition, that was in a folder above this path."""
    words = {word.lower().removesuffix("s") for word in re.findall(r"\w{3,}", change.task)} - _COMMON_WORDS
    folders = {folder.rstrip("/") for folder in folders_above(path)}
    near = (old for old in change.before.code_paths if os.path.dirname(old) in folders and is_indexed(old))
    for old in change.before.load(near):
        if any(name.lower().removesuffix("s") in words for name in (module_name(old), *change.old.module(old).public)):
            return True
    return False


def _has_wired_modules(change: IndexedChange, folder: str) -> bool:
    """Tell whether other code imports most of the modules that were in this folder, going by a sample."""
    inside = (path for path in change.before.code_paths if os.path.dirname(path) == folder and is_indexed(path))
    neighbours = sorted(path for path in inside if not _FOUND_BY_PLACE.search(path))[:_MAX_JUDGED]
    mentions = change.new.mentioning(map(module_name, neighbours))
    code = set(change.after.code_paths)
    wired = sum(any(_users(change, path, mentions[module_name(path)] & code)) for path in neighbours)
    return 2 * wired >= len(neighbours) > 0


def _is_discovered(change: IndexedChange, folder: str) -> bool:
    """Tell whether some code loads whatever is in this folder."""
    name = os.path.basename(folder)
    loaders = change.new.mentioning([name])[name] | {
        f"{folder}/{file}" for file in ("__init__.py", "index.js", "index.ts")
    }
    return any(map(_LOADS_A_FOLDER.search, change.after.load(filter(is_indexed, loaders)).values()))
