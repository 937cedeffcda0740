"""Tells when a path changed, by the file system's change times, which ordinary programs cannot set."""

import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from verifier.analysis.attribution.writing_calls import CLOCK_SLACK


@dataclass(frozen=True, slots=True)
class ChangeTime:
    time: float
    """The path changed no later than this."""
    is_own_time: bool = False
    """This is True if the time is the file's own.

    For a file that is gone, or that moved with its folder, it is a folder's.
    """
    is_likely: bool = False
    """Nothing else that we can see explains this time."""


class ChangeTimes:
    def __init__(self, root: str, since: float, until: float) -> None:
        self._root, self._since, self._until = Path(root), since - CLOCK_SLACK, until
        self._of_folder = cache(self._folder_moment)

    def of(self, path: str) -> ChangeTime:
        time = self._fresh_time(self._root / path)
        if time is not None and time > self._until:
            return ChangeTime(self._until)
        if time is not None:
            return ChangeTime(time, is_own_time=True, is_likely=True)
        moments = (self._of_folder(folder, (self._root / path).exists()) for folder in Path(path).parents)
        return next(filter(None, moments), ChangeTime(self._until))

    def _folder_moment(self, folder: Path, has_moved: bool) -> ChangeTime | None:
        time = self._fresh_time(self._root / folder)
        if time is None or not (self._root / folder).is_dir():
            return None
        # Making or replacing any entry also sets the time of its folder.
        times = (self._fresh_time(entry) for entry in (self._root / folder).iterdir())
        is_explained = any(other is not None and other >= time - CLOCK_SLACK for other in times)
        is_root_of_old_file = has_moved and folder == Path()
        is_likely = not (is_explained or is_root_of_old_file) and time <= self._until
        return ChangeTime(min(time, self._until), is_likely=is_likely)

    def _fresh_time(self, place: Path) -> float | None:
        try:
            time = os.lstat(place).st_ctime
        except OSError:
            return None
        # Some file systems keep whole seconds.
        earliest = self._since if time % 1 else self._since - 2
        if time < earliest:
            return None
        return time
