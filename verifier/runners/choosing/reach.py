"""Tells whether one command does all that another does, so that each check runs once."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from verifier.runners.detection.folders import Folder

_SELECTING = {"-m", "-k", "-p", "-c", "--config", "--config-file", "--project", "--select", "-tags", "--features"}
_NAME_NO_TARGET = {"--cov", "--source", "--rootdir", "--ignore", "--exclude", "--import", "--require", "-r"}
_USUAL_FOLDERS = {"test", "tests", "spec"}


@dataclass(frozen=True)
class Reach:
    """Says what a command is pointed at."""

    folder: str
    paths: frozenset[PurePosixPath]
    """These are named from the top. With none, the tool goes by its settings."""
    filters: frozenset[tuple[str, str]]

    def covers(self, other: "Reach") -> bool:
        if self.filters != other.filters or self.folder != other.folder:
            return False
        if self.paths:
            return bool(other.paths) and all(any(map(path.is_relative_to, self.paths)) for path in other.paths)
        # Settings may leave out any other folder, as `testpaths` does.
        usual = [PurePosixPath(self.folder, name) for name in _USUAL_FOLDERS]
        return all(any(map(path.is_relative_to, usual)) for path in other.paths)

    def names(self, folder: str) -> bool:
        """Tell whether one of its paths leads to files of this folder."""
        return any(path.is_relative_to(folder) or PurePosixPath(folder).is_relative_to(path) for path in self.paths)


def reach_of(arguments: Sequence[str], folder: Folder) -> Reach:
    paths, filters = set(), set()
    for previous, word in zip(["", *arguments], arguments, strict=False):
        option, equals, value = word.partition("=")
        path = word.partition("*")[0].removesuffix("...")
        if previous in _SELECTING:
            filters.add((previous, word))
        elif equals and option in _SELECTING:
            filters.add((option, value))
        elif previous not in _NAME_NO_TARGET and path and folder.holds(path) and folder.path(path) != folder.name:
            paths.add(PurePosixPath(folder.path(path)))
    return Reach(folder.name, frozenset(paths), frozenset(filters))
