"""Follows each changed piece to the old pieces that name it, until it comes to tests."""

import re
from collections.abc import Iterable
from itertools import filterfalse

from verifier.analysis.syntax.pieces import Piece
from verifier.analysis.syntax.reach.old_tests import OldTests, ReachesAll, import_name, is_test_file


class ReachedTests:
    def __init__(self, old: OldTests) -> None:
        self.whole_files: set[str] = set()
        self.tests: dict[str, list[Piece]] = {}
        """These are the tests that are reached in other files."""
        self._old = old
        self._seen: set[tuple[str, Piece]] = set()
        self._waiting: list[tuple[str, Piece]] = []

    @property
    def files(self) -> list[str]:
        return sorted({*self.whole_files, *self.tests})

    def add(self, path: str, pieces: Iterable[Piece]) -> None:
        for piece in pieces:
            if (path, piece) not in self._seen:
                self._seen.add((path, piece))
                self._waiting.append((path, piece))

    def add_whole(self, path: str) -> None:
        if not is_test_file(path):
            raise ReachesAll
        if path.endswith(".go"):
            self.whole_files.add(path)
        elif path in self._old.paths and path not in self.whole_files:
            self.whole_files.add(path)
            for other in self._old.readers(path):
                self.add_whole(other)

    def follow(self) -> None:
        while self._waiting:
            self._follow_piece(*self._waiting.pop())

    def _follow_piece(self, path: str, piece: Piece) -> None:
        old = self._old.pieces(path)
        is_python = path.endswith(".py")
        if is_python and piece.groups:
            # Even a new class may take the name of something old.
            self._follow_name(path, piece.groups[0], ())
        if piece.groups and not any(other.groups[:1] == piece.groups[:1] for other in old):
            return
        if piece.kind == "test":
            if not piece.names or not is_test_file(path):
                self.add_whole(path)
                return
            self.tests.setdefault(path, []).append(piece)
        elif piece.kind in ("setup", "statement") or (is_python and piece.groups and piece in old):
            if piece.groups and not self._may_inherit_tests(piece):
                self.add(path, filter(piece.is_around, old))
            elif path in self._old.paths or not is_test_file(path):
                self.add_whole(path)
        if piece.kind == "definition" and piece in old and self._is_found_by_a_runner(piece):
            self.add_whole(path)
        if is_python or piece.kind != "test":
            for name in piece.names:
                self._follow_name(path, name, piece.groups, is_import=piece.kind == "import")

    def _may_inherit_tests(self, piece: Piece) -> bool:
        if piece.bases and "Test" in "".join((*piece.groups, *piece.bases)):
            return True
        return any(self._old.holding(f"class {base}") for base in piece.bases)

    def _is_found_by_a_runner(self, piece: Piece) -> bool:
        """Tell whether it may be a test or a fixture that nothing names, as under the project's own naming rule."""
        if not piece.names or not re.search("assert|raises|fixture", piece.code):
            return False
        names = re.compile(rf"\b({'|'.join(map(re.escape, piece.names))})\b")
        return sum(len(names.findall(source)) for source in self._old.texts.values()) < 2

    def _follow_name(self, path: str, name: str, groups: tuple[str, ...], *, is_import: bool = False) -> None:
        is_python = path.endswith(".py")
        for piece in self._old.pieces(path):
            if piece.groups[: len(groups)] == groups and name in piece.words and (groups or name in piece.uses):
                self.add(path, [piece])
        if is_python:
            # A fixture takes the place of another for the fixtures that ask for it too.
            asks = re.compile(rf"fixture[^\n]*\s+(async )?def ({name}\b|\w+\([^)]*\b{name}\b)")
            for other in filterfalse(is_test_file, self._old.holding(name)):
                if other != path:
                    self.add(other, (piece for piece in self._old.pieces(other) if asks.search(piece.code)))
        if not groups and (is_python or not is_import):
            for other in self._old.readers(path, name):
                self.add(other, self._users_in(other, path, name, is_import=is_import))

    def _users_in(self, reader: str, path: str, name: str, *, is_import: bool) -> list[Piece]:
        """Return the pieces of `reader` that may use the name that `path` defines or imports."""
        pieces, module = self._old.pieces(reader), import_name(path)
        imports = [piece.code for piece in pieces if piece.kind == "import" and name in piece.names]
        ours = imports
        if path.endswith(("conftest.py", ".go")):
            ours = [code for code in ours if "conftest" in code]
        if is_import:
            ours = [code for code in ours if module in code]
        # A file that has the name from another module does not have it from this one.
        if imports and not ours:
            return []
        naming = [piece for piece in pieces if name in piece.words]
        if path.endswith(".py") and module not in self._old.texts[reader]:
            return [piece for piece in naming if piece.kind != "statement" and name in piece.uses]
        return naming
