"""Finds the files that may import others, by the names in their imports. It parses nothing, and errs towards more."""

import re
from collections.abc import Collection, Iterator

from verifier.analysis.syntax.layout import is_code
from verifier.analysis.syntax.modules.index import ModuleIndex, module_name

_IMPORTS = re.compile(
    r"^[ \t]*(?:from[ \t]+[\w.]+[ \t]+import[ \t]*\([^()]*\)|(?:from|import|use)[ \t].*)|['\"][\w@./~#-]+['\"]",
    re.MULTILINE,
)
"""This finds import statements, and strings that may name a module."""
_SERVES_ITS_FOLDER = re.compile(r"(^|/)(__init__\.py|conftest\.py|index\.[cm]?[jt]sx?)$")


def importers_by_distance(index: ModuleIndex, paths: Collection[str]) -> Iterator[set[str]]:
    """Yield the files that may import these, then those that may import them, and so on."""
    seen, latest = set(paths), set(paths)
    while latest := (_naming(index, latest) | _beside(index, latest)) - seen:
        yield latest
        seen |= latest


def _naming(index: ModuleIndex, paths: set[str]) -> set[str]:
    found: set[str] = set()
    for name, files in index.mentioning(set(map(module_name, paths))).items():
        word = re.compile(rf"(?<![\w-]){re.escape(name)}(?![\w-])")
        for file in filter(is_code, files - found):
            if any(map(word.search, _IMPORTS.findall(index.sources.text(file)))):
                found.add(file)
    return found


def _beside(index: ModuleIndex, paths: set[str]) -> set[str]:
    """Return the files that can use one of these without naming it, since they are in its package."""
    holders = tuple({_folder(path) for path in paths if _SERVES_ITS_FOLDER.search(path)})
    packages = {_folder(path) for path in paths if path.endswith((".go", ".java"))}
    found = (path for path in index.sources.paths if path.startswith(holders) or _folder(path) in packages)
    return set(filter(is_code, found))


def _folder(path: str) -> str:
    return path[: path.rfind("/") + 1]
