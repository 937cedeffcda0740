"""Finds the old tests that may read a changed file of data."""

import re
from pathlib import PurePosixPath

from verifier.analysis.syntax.layout import is_code, is_expected_output, named_as_test
from verifier.analysis.syntax.reach.following import ReachedTests
from verifier.analysis.syntax.reach.old_tests import OldTests, ReachesAll, is_test_file
from verifier.analysis.syntax.sources import Sources
from verifier.analysis.syntax.tree import language_of

_LISTS_FILES = re.compile(r"(?i)glob|listdir|iterdir|scandir|readdir|walk")
_SNAPSHOT_ENTRY = re.compile(r"^(?=exports\[|# name: )", re.MULTILINE)
_HIDDEN = re.compile(r"\.(?!(git)?keep)")
_USUAL_FOLDERS = {"test", "tests", "spec", "specs", "src", ""}


class DataChanges:
    def __init__(self, old: OldTests, after: Sources, reach: ReachedTests) -> None:
        self._old, self._after, self._reach = old, after, reach
        self._seen: set[PurePosixPath] = set()

    def add(self, path: str) -> None:
        old = self._old
        file, is_old = PurePosixPath(path), path in old.paths
        if is_old and is_expected_output(path) and _only_adds_entries(old.sources.text(path), self._after.text(path)):
            return
        # Nothing can have named a file in a new folder but through that folder.
        while file.parent not in old.folders:
            file = file.parent
        if old.sources.once(_has_unread_tests) or _HIDDEN.match(file.name):
            raise ReachesAll
        if file in self._seen:
            return
        self._seen.add(file)
        is_used = self._add_users(path, file)
        if is_old and not (is_used and (_telling_folders(file) or old.holding(file.name))):
            raise ReachesAll

    def _add_users(self, path: str, file: PurePosixPath) -> bool:
        """Add what names `file`, which is the path or a new folder above it. Return whether anything does."""
        is_old, is_used = path in self._old.paths, False
        names = [file.name, file.stem]
        holders = _telling_folders(file) or [file.suffix, file.parent.name]
        by_name = _mention(path, file, names)
        by_listing = _mention(path, file, [*names, *holders, f"*{file.suffix}"])
        # A snapshot or a recording is found by the name of its test file, or of its test.
        owners = re.split(r"/|\.(?!test|spec)", path)
        for other, source in self._old.texts.items():
            mention = by_listing if is_old or _LISTS_FILES.search(source) else by_name
            if is_old and other != path and is_test_file(other) and PurePosixPath(other).stem in owners:
                self._reach.add_whole(other)
                is_used = True
            elif mention.search(source) or file.stem in source:
                for piece in self._old.pieces(other):
                    if mention.search(piece.code) or (piece.kind == "test" and file.stem in piece.names):
                        self._reach.add(other, [piece])
                        is_used = True
        return is_used


def _telling_folders(file: PurePosixPath) -> list[str]:
    return [folder.name for folder in file.parents if folder.name not in _USUAL_FOLDERS]


def _mention(path: str, file: PurePosixPath, words: list[str]) -> re.Pattern[str]:
    choices = "|".join(map(re.escape, filter(None, words)))
    if is_code(path):
        return re.compile(rf"""["'`/]({choices})["'`/]|(import|from) .*\b{re.escape(file.stem)}\b""")
    return re.compile(rf"""["'`/}} ]({choices})["'`/]|go:embed""")


def _has_unread_tests(sources: Sources) -> bool:
    return any(named_as_test(path) and not language_of(path) for path in sources.paths)


def _only_adds_entries(old: str, new: str) -> bool:
    was, now = ([entry.strip() for entry in _SNAPSHOT_ENTRY.split(source)] for source in (old, new))
    titles = {entry.partition("\n")[0].partition("] = ")[0] for entry in now}
    return len(was) > 1 and set(was) <= set(now) and len(titles) == len(now)
