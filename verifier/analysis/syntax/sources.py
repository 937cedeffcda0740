"""Reads the files of one snapshot when they are first needed."""

from collections.abc import Callable, Hashable, Iterable
from functools import cached_property, lru_cache
from typing import Self, TypeVar, cast

from verifier.analysis.syntax.layout import is_code, is_test_path, is_vendored
from verifier.analysis.syntax.tree import language_of, nests_deeper_than
from verifier.workspace import Workspace
from verifier.workspace.large_files import LARGE_BYTES

MAX_SOURCE_BYTES = LARGE_BYTES
MAX_NESTING = 5000
_REMEMBERED_SNAPSHOTS = 16

Built = TypeVar("Built")


class Sources:
    def __init__(
        self, paths: Iterable[str], read_many: Callable[[list[str]], dict[str, bytes]], identity: Hashable = None
    ) -> None:
        self.paths = set(paths)
        self._identity = identity
        """Two that have the same identity hold the same files. It is None if that is not known."""
        self.read_errors: dict[str, str] = {}
        """This maps the path of each file that was not read to the reason."""
        self._read_many = read_many
        self._texts: dict[str, str] = {}
        self._built: dict[Hashable, object] = {}

    @classmethod
    def of(cls, workspace: Workspace, tree: str) -> Self:
        return cls(workspace.paths(tree), lambda paths: workspace.read_many(tree, paths), (workspace.root, tree))

    def load(self, paths: Iterable[str]) -> dict[str, str]:
        """Return the text of each path that exists. A file that is binary, too large or too deep reads as empty."""
        present = sorted(self.paths.intersection(paths))
        if unread := [path for path in present if path not in self._texts]:
            contents = self._read_many(unread)
            for path in unread:
                content = contents.get(path)
                source = (content or b"").decode("utf-8-sig", "replace").replace("\r\n", "\n")
                if content is None or len(content) > MAX_SOURCE_BYTES:
                    self.read_errors[path] = f"{path} was not read: it is larger than {MAX_SOURCE_BYTES:,} bytes"
                elif b"\0" in content:
                    self.read_errors[path] = f"{path} was not read: it is not UTF-8 text"
                elif language_of(path) and nests_deeper_than(MAX_NESTING, source):
                    self.read_errors[path] = f"{path} was not read: it nests more than {MAX_NESTING:,} levels deep"
                else:
                    self._texts[path] = source
        return {path: self._texts.setdefault(path, "") for path in present}

    def text(self, path: str) -> str:
        return self.load([path]).get(path, "")

    def once(self, build: Callable[..., Built], *arguments: Hashable) -> Built:
        """Return `build(self, *arguments)`, which is computed once for this snapshot."""
        if (build, arguments) not in self._built:
            self._built[build, arguments] = build(self, *arguments)
        return cast(Built, self._built[build, arguments])

    def shared(self, key: Hashable, build: Callable[[], Built], *others: "Sources") -> Built:
        """Return `build()`, or what it gave for these snapshots in another check or verdict. Do not change the result.

        `key` names the work, and holds all that it depends on besides the files of this snapshot and the `others`.
        """
        snapshots = (self, *others)
        if any(sources._identity is None for sources in snapshots):
            return build()
        known = _shared_results(tuple(sources._identity for sources in snapshots))
        if key not in known:
            built = build()
            # Each check must meet an unreadable file itself, so that it can say so.
            if any(sources.read_errors for sources in snapshots):
                return built
            known[key] = built
        return cast(Built, known[key])

    def compared(
        self, after: "Sources", compare: Callable[..., Iterable[Built]], changed: list[str], *arguments: Hashable
    ) -> list[Built]:
        """Return `compare(self, after, changed, *arguments)`. A hand-in thus reuses what its try found."""
        key = (compare, tuple(changed), arguments)
        return list(self.shared(key, lambda: list(compare(self, after, changed, *arguments)), after))

    def containing(self, piece: str, paths: Iterable[str]) -> dict[str, str]:
        """Return the text of each of these files that holds the piece."""
        unread_or_holding = self.load(path for path in paths if piece in self._texts.get(path, piece))
        return {path: source for path, source in unread_or_holding.items() if piece in source}

    def named(self, *names: str) -> dict[str, str]:
        """Return the text of the project's own files that have one of these names, in whichever folder."""
        paths: list[str] = []
        for name in names:
            paths += self._by_name.get(name, [])
        return self.load(path for path in paths if not is_vendored(path))

    @cached_property
    def test_paths(self) -> list[str]:
        """Return the paths of the tests and their support files, in the languages that can be parsed."""
        return sorted(path for path in self.paths if is_test_path(path) and language_of(path) and not is_vendored(path))

    @cached_property
    def code_paths(self) -> list[str]:
        """Return the paths of the code other than tests."""
        return [path for path in self.paths if is_code(path) and not is_test_path(path)]

    @cached_property
    def module_names(self) -> set[str]:
        """Return the names of the folders and files that hold code other than tests."""
        names: set[str] = set()
        for path in self.code_paths:
            names.update(part.partition(".")[0] for part in path.split("/"))
        return names - {""}

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self.paths:
            found.setdefault(path.rpartition("/")[2], []).append(path)
        return found


@lru_cache(_REMEMBERED_SNAPSHOTS)
def _shared_results(identities: tuple[Hashable, ...]) -> dict[Hashable, object]:
    """Return the table of what has been worked out from these snapshots."""
    return {}
