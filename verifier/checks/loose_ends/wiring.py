"""Finds new modules that only tests import."""

import os
import re
from collections.abc import Iterator
from functools import cache

from verifier.analysis.source_findings import SourceFinding
from verifier.analysis.syntax.layout import is_code, is_test_path
from verifier.analysis.syntax.modules.index import is_indexed, module_name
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
_COMMON_WORDS = {"add", "get", "set", "run", "use", "new", "make", "main", "test", "fix", "and", "the", "for", "script"}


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
    mentions = change.new.mentioning(map(module_name, new))
    speaks_of_old_code = cache(lambda: _speaks_of_old_code(change))
    has_wired_modules = cache(lambda folder: _has_wired_modules(change, folder))
    is_discovered = cache(lambda folder: _is_discovered(change, folder))
    task_words = set(re.findall(r"\w+(?:[.-]\w+)*", change.task))
    for path in new:
        name, folder = module_name(path), os.path.dirname(path)
        users = _users(change, path, mentions[name])
        if not users or not all(map(is_test_path, users)) or _IS_PROGRAM.search(change.after.text(path)):
            continue
        is_asked_for = not task_words.isdisjoint([os.path.basename(path), *change.new.module(path).public])
        if is_asked_for or _ASKS_FOR_A_PART.search(change.task) or is_discovered(folder):
            continue
        if speaks_of_old_code() or (name not in task_words and has_wired_modules(folder)):
            yield SourceFinding(path, 1, "is new, and only tests import it: wire it in, if the program is to use it")


def _users(change: IndexedChange, path: str, mentioning: set[str]) -> set[str]:
    """Return the files that import a module, or that name it as an import, an entry point or a setting would."""
    name = re.escape(module_name(path))
    reference = re.compile(rf"""(?:[/.]|import |from ){name}(?![\w-])|["' ]{name}(?:[:/]\w|\.py|\.[cm]?[jt]s)""")
    users = set()
    for other in mentioning - {path}:
        source = change.after.text(other)
        if is_indexed(other):
            uses = change.new.module(other).uses
            if any(change.new.provider(other, use) == path for use in uses if module_name(path) in str(use)):
                users.add(other)
        # Prose may tell of a module that nothing uses. It counts only if it shows how to import it.
        if other.endswith((".md", ".rst", ".txt")):
            source = "\n".join(re.findall(r".*(?:import |require\(|automodule|:::).*", source))
        if reference.search(source) or (not is_code(other) and re.search(rf"""["']{name}["']""", source)):
            users.add(other)
    if path.endswith(".go"):
        users.update(
            other for other in mentioning if other.endswith("_test.go") and module_name(other) == module_name(path)
        )
    return users


def _speaks_of_old_code(change: IndexedChange) -> bool:
    """Tell whether the task has the name of a module or a public definition that was there at the start."""
    words = {word for found in re.findall(r"\w{3,}", change.task) for word in (found, found.lower().removesuffix("s"))}
    words -= _COMMON_WORDS
    code = set(filter(is_indexed, change.before.code_paths))
    if not words.isdisjoint(map(module_name, code)):
        return True
    mentioning = set().union(*change.old.mentioning(words).values())
    return any(not words.isdisjoint(change.old.module(path).public) for path in mentioning & code)


def _has_wired_modules(change: IndexedChange, folder: str) -> bool:
    """Tell whether other code imports most of the modules that were in this folder."""
    code = filter(is_indexed, change.before.code_paths)
    neighbours = [path for path in code if os.path.dirname(path) == folder and not _FOUND_BY_PLACE.search(path)]
    mentions = change.new.mentioning(map(module_name, neighbours))
    wired = [
        path for path in neighbours if not all(map(is_test_path, _users(change, path, mentions[module_name(path)])))
    ]
    return 2 * len(wired) >= len(neighbours) > 0


def _is_discovered(change: IndexedChange, folder: str) -> bool:
    """Tell whether some code loads whatever is in this folder."""
    name = os.path.basename(folder)
    loaders = {
        f"{folder}/__init__.py",
        f"{folder}/index.js",
        f"{folder}/index.ts",
        *change.new.mentioning([name])[name],
    }
    return any(map(_LOADS_A_FOLDER.search, change.after.load(filter(is_indexed, loaders)).values()))
