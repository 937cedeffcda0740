"""Finds the pieces that changed in a file of tests or of their helpers, and how far each may reach."""

import re
import sys
from collections import Counter
from pathlib import PurePosixPath

from verifier.analysis.syntax.layout import is_vendored
from verifier.analysis.syntax.pieces import Piece, pieces_of
from verifier.analysis.syntax.reach.following import ReachedTests
from verifier.analysis.syntax.reach.leaks import Leaks
from verifier.analysis.syntax.reach.old_tests import OldTests, ReachesAll, import_name, is_test_file
from verifier.analysis.syntax.sources import Sources
from verifier.analysis.syntax.tree import language_of

_SHARED_FIXTURE = re.compile(r"fixture\([^)]*scope\s*=\s*.(?!function)[^)]*\)\s+(?:async )?def (\w+)")
_ALIAS = re.compile(r"^[^\n(]* = [A-Za-z_][\w.]*;?$")


class CodeChange:
    """Stands for one changed file. Raises ReachesAll if the file cannot be followed piece by piece."""

    def __init__(self, path: str, old: OldTests, after: Sources) -> None:
        self._path, self._old, self._after = path, old, after
        self._is_old, self._language = path in old.paths, language_of(path)
        self._is_helper = not is_test_file(path) and PurePosixPath(path).name != "conftest.py"
        if not self._can_be_followed():
            raise ReachesAll
        self._then = old.pieces(path) if self._is_old else []
        self._now = after.once(pieces_of, path)
        self._added = list(Counter(self._now) - Counter(self._then))
        self._removed = list(Counter(self._then) - Counter(self._now))
        self._old_groups = {piece.groups for piece in self._then}
        self._old_names = {(piece.groups, name) for piece in self._then for name in piece.names}

    def may_be_data(self) -> bool:
        """Tell whether it may be run or read, and not imported."""
        if not (self._is_helper and self._is_old):
            return self._is_helper
        imports_it = re.compile(rf"(import|from|require)\b.*\b{re.escape(PurePosixPath(self._path).stem)}\b")
        return not any(map(imports_it.search, self._old.texts.values()))

    def add_to(self, reach: ReachedTests) -> None:
        path, changed = self._path, {*self._added, *self._removed}
        if _in_order(self._then, changed) != _in_order(self._now, changed):
            reach.add_whole(path)
        for piece in self._added:
            if self._reaches_whole_file(piece) or (piece.kind == "import" and self._imports_a_patch(piece)):
                reach.add_whole(path)
            elif piece.kind == "test":
                # In JavaScript, two tests with one title both run.
                if self._language != "javascript":
                    reach.add(path, filter(piece.is_namesake, self._then))
            elif self._is_old or path.endswith(("conftest.py", ".go")):
                reach.add(path, [piece])
        reach.add(path, self._removed)

    def _can_be_followed(self) -> bool:
        path = self._path
        for sources in (self._old.sources, self._after):
            sources.load([path])
            if path in sources.read_errors:
                return False
        if path not in self._after.paths or "__mocks__/" in path:
            return False
        return not self._is_helper or (self._language in ("python", "javascript") and not self._may_hide_a_module())

    def _may_hide_a_module(self) -> bool:
        file = PurePosixPath(self._path)
        if self._is_old or file.suffix != ".py":
            return False
        if file.stem == "__init__":
            if file.parent in self._old.folders:
                return True
            file = file.parent
        is_on_path = str(file.with_name("__init__.py")) not in self._old.paths
        return is_on_path and file.stem in {*self._old.sources.module_names, *sys.stdlib_module_names}

    def _reaches_whole_file(self, piece: Piece) -> bool:
        """Tell whether a new piece may affect tests that do not name it. Raises ReachesAll if other files' too."""
        language, is_in_old_group = self._language, piece.groups in self._old_groups
        leaks = Leaks(language, self._own_names(piece), self._old.sources.once(_shared_fixtures))
        setup = "\n".join(other.code for other in self._now if other.kind == "setup" and other.is_around(piece))
        patches, mutations = leaks.patches(piece), leaks.mutations(piece, setup)
        earlier = list(filter(piece.is_namesake, self._removed))
        for version in earlier:
            patches -= leaks.patches(version)
            mutations -= leaks.mutations(version, setup)
        runs = leaks.calls_on_load(piece, is_in_new_group=not is_in_old_group)
        # The runners of other languages run each file, or each package, apart.
        if (patches and language in ("python", "java")) or (runs and language == "python"):
            raise ReachesAll
        if patches or not (self._is_old or language == "go"):
            return bool(patches)
        hides_a_class = language == "python" and any((name,) in self._old_groups for name in piece.names)
        may_override = is_in_old_group and not earlier and self._may_override(piece)
        return runs or bool(mutations) or hides_a_class or may_override

    def _own_names(self, piece: Piece) -> set[str]:
        """Return the new names around a piece that are not just other names for something old."""
        own: set[str] = set()
        for other in self._added:
            if other.kind == "definition" and other.is_around(piece) and not _ALIAS.search(other.code):
                own.update(name for name in other.names if (other.groups, name) not in self._old_names)
        return own

    def _may_override(self, piece: Piece) -> bool:
        """Tell whether a new member of a class may take the place of an inherited one."""
        if not piece.names:
            return False
        for base in piece.bases:
            members: list[Piece] = []
            for path in self._old.holding(f"class {base}"):
                members += (other for other in self._old.pieces(path) if other.groups[-1:] == (base,))
            if not members or any(member.bases or member.names == piece.names for member in members):
                return True
        return False

    def _imports_a_patch(self, piece: Piece) -> bool:
        """Tell whether one of the project's modules does more to its importer than to give it names."""
        loaded = {word for other in self._then if other.kind == "import" for word in other.words}
        paths = [path for word in piece.words for path in self._after.once(_modules_by_name).get(word, [])]
        for path, source in self._after.load(paths).items():
            if re.search(rf"autouse[^@]*?def {re.escape(piece.names[0])}\b", source):
                return True
            was = self._old.sources.text(path)
            is_suspect = import_name(path) not in loaded and (source != was or path in self._old.texts)
            if is_suspect and _acts_on_load(self._after.once(pieces_of, path), was, Leaks(language_of(path))):
                return True
        return False


def _acts_on_load(module: list[Piece], old_source: str, leaks: Leaks) -> bool:
    run = [piece for piece in module if piece.kind == "statement" or leaks.calls_on_load(piece)]
    new = [piece for piece in module if piece.code not in old_source]
    if run and any(map(leaks.patches, run + new)):
        return True
    return any(piece.kind == "statement" and leaks.calls_on_load(piece) for piece in new)


def _in_order(pieces: list[Piece], changed: set[Piece]) -> list[Piece]:
    """Return the unchanged pieces whose order may matter."""
    unchanged = [piece for piece in pieces if piece not in changed]
    bound = Counter(piece.names for piece in unchanged)
    return [piece for piece in unchanged if piece.kind != "import" or bound[piece.names] > 1]


def _modules_by_name(sources: Sources) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for path in sources.paths:
        if path.endswith((".py", "js", "ts")) and language_of(path) and not is_vendored(path):
            found.setdefault(import_name(path), []).append(path)
    return found


def _shared_fixtures(sources: Sources) -> set[str]:
    return {name for source in sources.load(sources.test_paths).values() for name in _SHARED_FIXTURE.findall(source)}
