"""Finds the tests that are nearest to a change, for choosing what to run first."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from verifier.analysis.syntax.changed_code import ChangedCode
from verifier.analysis.syntax.layout import is_code, is_test_path
from verifier.analysis.syntax.modules.importers import importers_by_distance
from verifier.analysis.syntax.modules.index import ModuleIndex, module_name
from verifier.analysis.syntax.pieces import pieces_of
from verifier.analysis.syntax.sources import Sources

MAX_FUNCTIONS = 20
MAX_MODULES = 20
MAX_DISTANCE = 2
_AFFIXES = re.compile(r"^test_?|_?(tests?|spec)$", re.IGNORECASE)

Near = tuple[str, list[str]]
"""This is a file of tests, with the names of those in it that are meant. With none, any may be."""


class NearTests:
    """`index` is of the work as it was handed in."""

    def __init__(self, before: Sources, index: ModuleIndex, changed: list[str], code: ChangedCode) -> None:
        self._before, self._index, self._after = before, index, index.sources
        self._changed, self._code = changed, code

    def edited(self) -> Iterator[Near]:
        for path in filter(is_test_path, self._changed):
            then, now = _definitions(self._before, path), _definitions(self._after, path)
            yield path, [name for name, source in now.items() if then.get(name) != source]

    def calling(self) -> Iterator[Near]:
        """Yield the files that may import the changed code and that name one of its functions."""
        if not self._functions:
            return
        word = re.compile(rf"\b({'|'.join(map(re.escape, self._functions))})\b")
        sources = self._after.load(self.importing)
        for path in self.importing:
            if word.search(sources[path]):
                yield path, [name for name, source in _definitions(self._after, path).items() if word.search(source)]

    @cached_property
    def importing(self) -> list[str]:
        """Return the files among the tests that may import the changed code. Its namesakes go first."""
        modules = list(filter(is_code, self._changed))[:MAX_MODULES]
        levels = islice(importers_by_distance(self._index, modules), MAX_DISTANCE)
        paths = [path for level in levels for path in sorted(level) if is_test_path(path)]
        names = set(map(module_name, modules))
        return sorted(paths, key=lambda path: _AFFIXES.sub("", module_name(path)) not in names)

    @cached_property
    def _functions(self) -> list[str]:
        """Return the names by which a test would call the changed functions."""
        names: list[str] = []
        places = dict.fromkeys((statement.path, statement.function) for statement in self._code.statements)
        for path, function in islice(places, MAX_FUNCTIONS):
            names += _public_names(function or "")
            if function and not _public_names(function):
                # A private helper is reached through the functions that use it.
                helper = re.compile(rf"\b{re.escape(function.partition('.')[0])}\b")
                users = (name for name, source in _definitions(self._after, path).items() if helper.search(source))
                names += [public for user in users for public in _public_names(user)]
        return list(dict.fromkeys(names))[:MAX_FUNCTIONS]


def _public_names(qualified: str) -> list[str]:
    """Return the names in `Class.method` or `function.inner` that code elsewhere can use."""
    names = qualified.split(".")
    if names[0][:1].isupper() and names[-1][:1].isalpha() and names[-1] != "constructor":
        return names[-1:]
    return [name for name in names[:1] if name[:1].isalpha()]


def _definitions(sources: Sources, path: str) -> dict[str, str]:
    """Return the source of each function and `Class.method` of a Python file. Other runners start whole files."""
    if not path.endswith(".py"):
        return {}
    functions = (piece for piece in sources.once(pieces_of, path) if piece.is_python_function)
    return {".".join((*piece.groups[-1:], piece.names[0])): piece.code for piece in functions}
