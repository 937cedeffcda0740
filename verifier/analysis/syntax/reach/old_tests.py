"""Looks things up in the tests and their support as they were before a change."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import PurePosixPath

from verifier.analysis.syntax.layout import in_test_folder, named_as_test
from verifier.analysis.syntax.pieces import Piece, pieces_of
from verifier.analysis.syntax.sources import Sources
from verifier.analysis.syntax.tree import language_of


class ReachesAll(Exception):
    """The change may alter the result of any test."""


class OldTests:
    def __init__(self, sources: Sources) -> None:
        self.sources, self.paths = sources, sources.paths

    @cached_property
    def texts(self) -> dict[str, str]:
        return self.sources.load(self.sources.test_paths)

    @cached_property
    def folders(self) -> set[PurePosixPath]:
        folders = map(PurePosixPath, {path.rpartition("/")[0] for path in self.paths} | {""})
        return {above for folder in folders for above in (folder, *folder.parents)}

    def pieces(self, path: str) -> list[Piece]:
        return self.sources.once(pieces_of, path)

    def holding(self, text: str) -> list[str]:
        return [path for path, source in self.texts.items() if text in source]

    def readers(self, path: str, name: str = "") -> Iterator[str]:
        """Yield the other files that hold a name and may have it from this file."""
        folder = PurePosixPath(path).parent
        for other in self.holding(name):
            if other == path or language_of(other) != language_of(path):
                continue
            source = self.texts[other]
            if path.endswith(".go"):
                can_see = PurePosixPath(other).parent == folder
            elif path.endswith("conftest.py"):
                can_see = PurePosixPath(other).is_relative_to(folder) or "conftest" in source
            else:
                can_see = not is_test_file(path) or bool(re.search(rf"\b{re.escape(import_name(path))}\b", source))
            if can_see:
                yield other


def is_test_file(path: str) -> bool:
    if path.endswith(".rs"):
        return in_test_folder(path) and PurePosixPath(path).parent.name == "tests" and "src/" not in path
    return named_as_test(path) and language_of(path) is not None


def import_name(path: str) -> str:
    """Return what an import calls this file. Unlike `module_name`, it tells `calc.test.js` from `calc.js`."""
    file = PurePosixPath(path)
    return file.parent.name if file.stem in ("__init__", "index") else file.stem
