"""Copies what a snapshot's copy would otherwise link to, since a program can write through a link."""

import os
import shutil
import stat
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

MAX_FILES = 2_000
MAX_BYTES = 64 << 20
"""So much is copied in a few tenths of a second."""

_MAX_SCRIPT_BYTES = 1 << 20

Copying = Callable[[Path, Path], object]
"""This copies one file, or one link, from the first path to the second."""


@dataclass
class Allowance:
    """Counts how much may still be copied."""

    files: int
    size: int

    @classmethod
    def small(cls) -> "Allowance":
        return cls(MAX_FILES, MAX_BYTES)

    def take(self, *paths: Path) -> bool:
        """Return whether all of these files and folders fit, and if so deduct them."""
        files, size = self.files, self.size
        for path in paths:
            for file_size in _sizes(str(path)):
                files, size = files - 1, size - file_size
                if files < 0 or size < 0:
                    return False
        self.files, self.size = files, size
        return True


def copy_whole(
    source: Path, target: Path, copy_file: Copying, copy_link: Copying, skipped: Collection[str] = ()
) -> None:
    """Copy a file or folder. `skipped` names entries at its top."""
    # What is gone or unreadable is of no use in its own place either.
    with suppress(FileNotFoundError, PermissionError):
        if source.is_file():
            copy_file(source, target)
        elif source.is_dir():
            target.mkdir()
            for entry in source.iterdir():
                if entry.name in skipped:
                    continue
                if entry.is_symlink():
                    copy_link(entry, target / entry.name)
                else:
                    copy_whole(entry, target / entry.name, copy_file, copy_link)


def is_movable_environment(folder: Path) -> bool:
    """Return whether this is a virtual environment. One of conda's has its own path in its binaries."""
    return (folder / "pyvenv.cfg").is_file()


def copy_environment(source: Path, target: Path, copy_file: Copying = shutil.copy2) -> None:
    """Copy a virtual environment, and make its scripts and records name the copy."""
    original = source.resolve()

    def copy_link(link: Path, place: Path) -> None:
        destination = destination_of(link)
        if destination.is_relative_to(original):
            destination = target / destination.relative_to(original)
        place.symlink_to(destination)

    copy_whole(original, target, copy_file, copy_link)
    # Poetry lists an editable install's files by their absolute paths, and deletes those to install it again.
    for file in (*target.glob("bin/*"), *target.glob("lib/*/site-packages/*.dist-info/RECORD")):
        if file.is_symlink() or not file.is_file() or file.stat().st_size > _MAX_SCRIPT_BYTES:
            continue
        content = moved = file.read_bytes()
        for spelling in {source, original}:
            moved = moved.replace(os.fsencode(spelling), b"\0")
        if b"\0" in moved and b"\0" not in content:
            file.chmod(file.stat().st_mode | stat.S_IWUSR)
            file.write_bytes(moved.replace(b"\0", os.fsencode(target)))


def destination_of(link: Path) -> Path:
    """Return the absolute path that a link holds. That path may be a link too."""
    return Path(os.path.normpath(os.path.join(os.path.realpath(link.parent), os.readlink(link))))


def _sizes(path: str) -> Iterator[int]:
    with suppress(OSError):
        yield os.stat(path).st_size
        with os.scandir(path) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    yield from _sizes(entry.path)
                else:
                    yield entry.stat(follow_symlinks=False).st_size
