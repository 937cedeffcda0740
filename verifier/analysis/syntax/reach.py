"""Finds which of the old tests a change to tests and their support can affect. In doubt, it can affect more."""

import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import filterfalse
from pathlib import PurePosixPath

from verifier.analysis.syntax.layout import in_test_folder, is_code, is_expected_output, is_vendored, named_as_test
from verifier.analysis.syntax.leaks import Leaks
from verifier.analysis.syntax.pieces import Piece, pieces_of
from verifier.analysis.syntax.sources import Sources
from verifier.analysis.syntax.tree import language_of

_LISTS_FILES = re.compile(r"(?i)glob|listdir|iterdir|scandir|readdir|walk")
_SHARED_FIXTURE = re.compile(r"fixture\([^)]*scope\s*=\s*.(?!function)[^)]*\)\s+(?:async )?def (\w+)")
_ALIAS = re.compile(r"^[^\n(]* = [A-Za-z_][\w.]*;?$")
_SNAPSHOT_ENTRY = re.compile(r"^(?=exports\[|# name: )", re.MULTILINE)


class _ReachesAll(Exception):
    pass


class ReachedTests:
    """Follows each changed piece to the old pieces that name it, until it comes to tests."""

    def __init__(self, before: Sources, after: Sources) -> None:
        self.whole_files: set[str] = set()
        self.tests: dict[str, list[Piece]] = {}
        """These are the tests that are reached in other files."""
        self._before, self._after = before, after
        self._seen: set[tuple[str, Piece]] = set()
        self._data: set[PurePosixPath] = set()
        self._waiting: list[tuple[str, Piece]] = []

    @classmethod
    def of(cls, before: Sources, after: Sources, changed: list[str]) -> "ReachedTests | None":
        """Return None if the change may alter the result of any test."""
        reach = cls(before, after)
        try:
            for path in changed:
                reach._add_file(path)
            while reach._waiting:
                reach._follow(*reach._waiting.pop())
        except _ReachesAll:
            return None
        return reach

    @property
    def files(self) -> list[str]:
        return sorted({*self.whole_files, *self.tests})

    def successors(self, path: str) -> list[Piece]:
        """Return the new tests of a file, if one of its old tests is gone and may be among them."""
        old, new = (
            {(piece.groups, piece.names): piece for piece in sources.once(pieces_of, path) if piece.kind == "test"}
            for sources in (self._before, self._after)
        )
        return [piece for key, piece in new.items() if key not in old] if old.keys() - new.keys() else []

    def _add_file(self, path: str) -> None:
        before, after, file = self._before, self._after, PurePosixPath(path)
        if not is_code(path) or is_vendored(path):
            return self._add_data(path)
        before.text(path), after.text(path)
        if path not in after.paths or path in before.read_errors | after.read_errors or "__mocks__/" in path:
            raise _ReachesAll
        if not _is_test_file(path) and file.name != "conftest.py":
            if language_of(path) not in ("python", "javascript") or self._may_hide_a_module(file):
                raise _ReachesAll
            # It may be run or read, and not imported.
            is_imported = re.compile(rf"(import|from|require)\b.*\b{re.escape(file.stem)}\b")
            if path not in before.paths or not any(map(is_imported.search, self._texts.values())):
                self._add_data(path)
        return self._add_code(path)

    def _may_hide_a_module(self, file: PurePosixPath) -> bool:
        if str(file) in self._before.paths or file.suffix != ".py":
            return False
        if file.stem == "__init__":
            if file.parent in self._folders:
                return True
            file = file.parent
        is_on_path = str(file.with_name("__init__.py")) not in self._before.paths
        return is_on_path and file.stem in {*self._before.module_names, *sys.stdlib_module_names}

    def _add_code(self, path: str) -> None:
        is_old, language = path in self._before.paths, language_of(path)
        old, new = self._pieces(path) if is_old else [], self._after.once(pieces_of, path)
        added, removed = list(Counter(new) - Counter(old)), list(Counter(old) - Counter(new))
        if _in_order(old, {*added, *removed}) != _in_order(new, {*added, *removed}):
            self._add_whole(path)
        groups = {piece.groups for piece in old}
        old_names = {(piece.groups, name) for piece in old for name in piece.names}
        for piece in added:
            leaks = Leaks(language, _own_names(piece, added, old_names), self._shared_fixtures)
            earlier = [other for other in removed if (other.groups, other.names) == (piece.groups, piece.names)]
            setup = "\n".join(other.code for other in new if other.kind == "setup" and _is_around(other, piece))
            patches = leaks.patches(piece).difference(*map(leaks.patches, earlier))
            mutations = leaks.mutations(piece, setup).difference(*(leaks.mutations(it, setup) for it in earlier))
            runs = leaks.calls_on_load(piece, is_in_new_group=piece.groups not in groups)
            # The runners of other languages run each file, or each package, apart.
            if (patches and language in ("python", "java")) or (runs and language == "python"):
                raise _ReachesAll
            hides_a_class = language == "python" and any((name,) in groups for name in piece.names)
            may_override = piece.groups in groups and not earlier and self._may_override(piece)
            is_doubtful = (is_old or language == "go") and (runs or mutations or hides_a_class or may_override)
            if patches or is_doubtful or (piece.kind == "import" and self._imports_a_patch(piece, old)):
                self._add_whole(path)
            elif piece.kind == "test":
                self._add(path, (other for other in old if _is_namesake(other, piece, language)))
            elif is_old or path.endswith(("conftest.py", ".go")):
                self._waiting.append((path, piece))
        self._add(path, removed)

    def _imports_a_patch(self, piece: Piece, old: list[Piece]) -> bool:
        """Tell whether one of the project's modules does more to its importer than to give it names."""
        loaded = {word for other in old if other.kind == "import" for word in other.words}
        paths = [path for word in piece.words for path in self._modules.get(word, [])]
        for path, source in self._after.load(paths).items():
            if re.search(rf"autouse[^@]*?def {re.escape(piece.names[0])}\b", source):
                return True
            was, leaks = self._before.text(path), Leaks(language_of(path))
            if _module_name(path) in loaded or (source == was and path not in self._texts):
                continue
            pieces = self._after.once(pieces_of, path)
            run = [other for other in pieces if other.kind == "statement" or leaks.calls_on_load(other)]
            if run and any(leaks.patches(other) for other in pieces if other in run or other.code not in was):
                return True
            if any(other.kind == "statement" and other.code not in was and leaks.calls_on_load(other) for other in run):
                return True
        return False

    def _may_override(self, piece: Piece) -> bool:
        """Tell whether a new member of a class may take the place of an inherited one."""
        for base in piece.bases if piece.names else ():
            holders = self._before.containing(f"class {base}", self._texts)
            members = [other for path in holders for other in self._pieces(path) if other.groups[-1:] == (base,)]
            if not members or any(other.bases or other.names == piece.names for other in members):
                return True
        return False

    def _add_data(self, path: str) -> None:
        file, is_old = PurePosixPath(path), path in self._before.paths
        if is_old and is_expected_output(path) and _only_adds_entries(self._before.text(path), self._after.text(path)):
            return
        # Nothing can have named a file in a new folder but through that folder.
        while file.parent not in self._folders:
            file = file.parent
        if self._has_unread_tests or re.match(r"\.(?!(git)?keep)", file.name):
            raise _ReachesAll
        if file in self._data:
            return
        self._data.add(file)
        names = [file.name, file.stem]
        folders = [folder.name for folder in file.parents if not re.fullmatch("tests?|specs?|src|", folder.name)]
        lists = [*folders, f"*{file.suffix}"] if folders else [f"*{file.suffix}", file.suffix, file.parent.name]
        is_used = False
        if is_old and not folders and not self._before.containing(file.name, self._texts):
            raise _ReachesAll
        for other, source in self._texts.items():
            words = [*names, *lists] if is_old or _LISTS_FILES.search(source) else names
            choices = "|".join(map(re.escape, filter(None, words)))
            mention = re.compile(rf"""["'`/]({choices})["'`/]|(import|from) .*\b{re.escape(file.stem)}\b""")
            if not is_code(path):
                mention = re.compile(rf"""["'`/}} ]({choices})["'`/]|go:embed""")
            # A snapshot or a recording is found by the name of its test file, or of its test.
            is_its_own = PurePosixPath(other).stem in re.split(r"/|\.(?!test|spec)", path) and other != path
            if is_old and _is_test_file(other) and is_its_own:
                self._add_whole(other)
                is_used = True
            elif mention.search(source) or file.stem in source:
                users = [p for p in self._pieces(other) if mention.search(p.code) or _is_test_called(p, file.stem)]
                self._add(other, users)
                is_used = is_used or bool(users)
        if is_old and not is_used:
            raise _ReachesAll

    def _add(self, path: str, pieces: Iterable[Piece]) -> None:
        for piece in pieces:
            if (path, piece) not in self._seen:
                self._seen.add((path, piece))
                self._waiting.append((path, piece))

    def _add_whole(self, path: str) -> None:
        if not _is_test_file(path):
            raise _ReachesAll
        if path not in self.whole_files and (path in self._before.paths or path.endswith(".go")):
            self.whole_files.add(path)
            for other in self._readers(path, "") if not path.endswith(".go") else ():
                self._add_whole(other)

    def _follow(self, path: str, piece: Piece) -> None:
        old = self._pieces(path)
        is_python = path.endswith(".py")
        if piece.groups and not any(other.groups[:1] == piece.groups[:1] for other in old):
            # A new group holds no old test, but a class may take the name of something old.
            if is_python:
                self._follow_name(path, piece.groups[0], ())
            return None
        if piece.kind == "test":
            if not piece.names or not _is_test_file(path):
                return self._add_whole(path)
            self.tests.setdefault(path, []).append(piece)
        elif piece.kind in ("setup", "statement") or (is_python and piece.groups and piece in old):
            if piece.groups and not self._may_inherit_tests(piece):
                self._add(path, (other for other in old if _is_around(piece, other)))
            elif path in self._before.paths or not _is_test_file(path):
                self._add_whole(path)
        if piece.kind == "definition" and piece in old and self._is_found_by_a_runner(piece):
            self._add_whole(path)
        if is_python or piece.kind != "test":
            for name in piece.names:
                self._follow_name(path, name, piece.groups, is_import=piece.kind == "import")
        if is_python and piece.groups:
            self._follow_name(path, piece.groups[0], ())
        return None

    def _may_inherit_tests(self, piece: Piece) -> bool:
        if piece.bases and "Test" in "".join((*piece.groups, *piece.bases)):
            return True
        return any(self._before.containing(f"class {base}", self._texts) for base in piece.bases)

    def _is_found_by_a_runner(self, piece: Piece) -> bool:
        """Tell whether it may be a test or a fixture that nothing names, as under the project's own naming rule."""
        if not piece.names or not re.search("assert|raises|fixture", piece.code):
            return False
        names = re.compile(rf"\b({'|'.join(map(re.escape, piece.names))})\b")
        return sum(len(names.findall(source)) for source in self._texts.values()) < 2

    def _follow_name(self, path: str, name: str, groups: tuple[str, ...], *, is_import: bool = False) -> None:
        for piece in self._pieces(path):
            if piece.groups[: len(groups)] == groups and name in piece.words and (groups or name in piece.uses):
                self._add(path, [piece])
        if path.endswith(".py"):
            # A fixture takes the place of another for the fixtures that ask for it too.
            asks = re.compile(rf"fixture[^\n]*\s+(async )?def ({name}\b|\w+\([^)]*\b{name}\b)")
            for other in self._before.containing(name, filterfalse(_is_test_file, self._texts)):
                self._add(other, (piece for piece in self._pieces(other) if other != path and asks.search(piece.code)))
        if groups or (is_import and not path.endswith(".py")):
            return
        stem = _module_name(path)
        for other in self._readers(path, name):
            pieces = self._pieces(other)
            imports = [piece for piece in pieces if piece.kind == "import" and name in piece.names]
            # A file that has the name from another module does not have it from this one.
            if not imports or any(
                stem in piece.code or not is_import for piece in imports if _may_be_ours(piece, path)
            ):
                naming = (piece for piece in pieces if name in piece.words)
                if stem not in self._texts[other] and path.endswith(".py"):
                    naming = (piece for piece in naming if piece.kind != "statement" and name in piece.uses)
                self._add(other, naming)

    def _readers(self, path: str, name: str) -> Iterator[str]:
        """Yield the other files that hold a name and may have it from this file."""
        folder = PurePosixPath(path).parent
        for other, source in self._texts.items():
            if other == path or name not in source or language_of(other) != language_of(path):
                continue
            if path.endswith(".go"):
                can_see = PurePosixPath(other).parent == folder
            elif path.endswith("conftest.py"):
                can_see = PurePosixPath(other).is_relative_to(folder) or "conftest" in source
            else:
                can_see = not _is_test_file(path) or bool(re.search(rf"\b{re.escape(_module_name(path))}\b", source))
            if can_see:
                yield other

    def _pieces(self, path: str) -> list[Piece]:
        return self._before.once(pieces_of, path)

    @cached_property
    def _texts(self) -> dict[str, str]:
        return self._before.load(self._before.test_paths)

    @cached_property
    def _has_unread_tests(self) -> bool:
        return any(named_as_test(path) and not language_of(path) for path in self._before.paths)

    @cached_property
    def _folders(self) -> set[PurePosixPath]:
        folders = map(PurePosixPath, {path.rpartition("/")[0] for path in self._before.paths} | {""})
        return {above for folder in folders for above in (folder, *folder.parents)}

    @cached_property
    def _modules(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self._after.paths:
            if path.endswith((".py", "js", "ts")) and language_of(path) and not is_vendored(path):
                found.setdefault(_module_name(path), []).append(path)
        return found

    @cached_property
    def _shared_fixtures(self) -> set[str]:
        return {name for source in self._texts.values() for name in _SHARED_FIXTURE.findall(source)}


def _is_test_file(path: str) -> bool:
    if path.endswith(".rs"):
        return in_test_folder(path) and PurePosixPath(path).parent.name == "tests" and "src/" not in path
    return named_as_test(path) and language_of(path) is not None


def _module_name(path: str) -> str:
    file = PurePosixPath(path)
    return file.parent.name if file.stem in ("__init__", "index") else file.stem


def _may_be_ours(imported: Piece, path: str) -> bool:
    return not path.endswith(("conftest.py", ".go")) or "conftest" in imported.code


def _is_around(outer: Piece, inner: Piece) -> bool:
    return inner.groups[: len(outer.groups)] == outer.groups


def _is_namesake(old: Piece, test: Piece, language: str | None) -> bool:
    """Tell whether a test takes the place of an old piece. In JavaScript, two with one title both run."""
    return language != "javascript" and (old.groups, old.names) == (test.groups, test.names)


def _is_test_called(piece: Piece, name: str) -> bool:
    return piece.kind == "test" and name in piece.names


def _own_names(piece: Piece, added: list[Piece], old_names: set[tuple[tuple[str, ...], str]]) -> set[str]:
    """Return the new names around a piece that are not just other names for something old."""
    own: set[str] = set()
    for other in added:
        if other.kind == "definition" and _is_around(other, piece) and not _ALIAS.search(other.code):
            own.update(name for name in other.names if (other.groups, name) not in old_names)
    return own


def _in_order(pieces: list[Piece], changed: set[Piece]) -> list[Piece]:
    """Return the unchanged pieces whose order may matter."""
    bound = Counter(piece.names for piece in pieces if piece not in changed)
    return [piece for piece in pieces if piece not in changed and (piece.kind != "import" or bound[piece.names] > 1)]


def _only_adds_entries(old: str, new: str) -> bool:
    was, now = ([entry.strip() for entry in _SNAPSHOT_ENTRY.split(source)] for source in (old, new))
    titles = {entry.partition("\n")[0].partition("] = ")[0] for entry in now}
    return len(was) > 1 and set(was) <= set(now) and len(titles) == len(now)
