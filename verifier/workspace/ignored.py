"""Keeps copies of the small files that git ignores and no tool makes again, such as `.env`.

They are plain files in the store's `ignored/`, named by their SHA-256, and never git objects. So no filter changes
them, and no diff or remote job can reach them. A manifest in `manifests/` lists the files of one moment.
"""

import os
import stat
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from verifier.store.files import decode, encode, read_bytes, write_bytes
from verifier.workspace.checkout import Checkout
from verifier.workspace.objects import bytes_in, refresh

MAX_FILE_BYTES = 10_000_000
MAX_SNAPSHOT_BYTES = 50_000_000
MAX_STORED_BYTES = 500_000_000
COPIES = "ignored"
MIRRORS = "mirrors"
"""This folder of the store holds the larger ignored data that a run may change."""


class IgnoredFile(NamedTuple):
    """This is a file, a link, or a folder that has too many files to list."""

    mode: int
    size: int
    inode: int
    modified_ns: int
    changed_ns: int
    """This is 0 if the file was so new that a second write could leave its times the same."""
    digest: str = ""
    """This names the file's copy. It is empty if none was made."""

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)

    def is_untouched(self, status: os.stat_result) -> bool:
        return self.changed_ns == status.st_ctime_ns and self.looks_like(status)

    def looks_like(self, status: os.stat_result) -> bool:
        """Tell whether this is the same file with the same content, even if it has been moved."""
        return (self.inode, self.size, self.modified_ns) == (status.st_ino, status.st_size, status.st_mtime_ns)


class IgnoredFiles:
    """These are the ignored files of one snapshot. With no `manifest`, or one that is gone, there are none."""

    def __init__(self, root: str, store: str, manifest: str | None) -> None:
        self._root, self._store = root, store
        self.manifest = manifest
        self.files: dict[str, IgnoredFile] = {}
        if manifest:
            self.files = read_manifest(f"{store}/manifests/{manifest}")

    def changed(self) -> list[str]:
        """Return the paths that are gone or have other content now. Only files whose times have changed are read."""
        return [path for path in self.files if self._has_changed(path)]

    def copy_of(self, path: str) -> str | None:
        """Return where the file's content is kept, if it is. For a link, the content is its target."""
        file = self.files.get(path)
        if file is None or not file.digest:
            return None
        copy = f"{self._store}/{COPIES}/{file.digest}"
        return copy if os.path.exists(copy) else None

    def read(self, path: str) -> bytes | None:
        copy = self.copy_of(path)
        return read_bytes(copy) if copy else None

    def covers(self, path: str) -> bool:
        """Tell whether the path is listed, or is in a folder that stands for its files."""
        while path and path not in self.files:
            path = os.path.dirname(path)
        return bool(path)

    def _has_changed(self, path: str) -> bool:
        file, place = self.files[path], f"{self._root}/{path}"
        try:
            status = os.lstat(place)
            if stat.S_IFMT(status.st_mode) != stat.S_IFMT(file.mode):
                return True
            if file.is_folder or file.is_untouched(status):
                return False
            if not file.digest:
                return not file.looks_like(status)
            return status.st_size != file.size or digest_of(_content(place)) != file.digest
        except OSError:
            return True


def is_env_file(path: str) -> bool:
    return os.path.basename(path).startswith(".env")


def keep_ignored(checkout: Checkout, paths: Iterable[str]) -> str | None:
    """Copy the files that have no copy yet, smallest first, and return the name of their manifest."""
    statuses = {}
    for path in paths:
        with suppress(OSError):
            status = os.lstat(f"{checkout.root}/{path}")
            if stat.S_IFMT(status.st_mode) in (stat.S_IFREG, stat.S_IFLNK, stat.S_IFDIR):
                statuses[path] = status
    if not statuses:
        return None
    store = checkout.store
    latest = f"{store}/indexes/{checkout.key}.ignored"
    known, copier = read_manifest(latest), _Copier(store)
    files = {}
    for path in sorted(statuses, key=lambda path: (statuses[path].st_size, path)):
        files[path] = copier.record(f"{checkout.root}/{path}", statuses[path], known.get(path))
    content = encode({path: list(file) for path, file in files.items()})
    name = digest_of(content)
    if not refresh(f"{store}/manifests/{name}"):
        _write_private(f"{store}/manifests/{name}", content)
    if files != known:
        _write_private(latest, content)
    return name


def read_manifest(path: str) -> dict[str, IgnoredFile]:
    try:
        with open(path, "rb") as file:
            return {name: IgnoredFile(*values) for name, values in decode(file.read()).items()}
    except (FileNotFoundError, ValueError):
        return {}


def digest_of(content: bytes) -> str:
    # Imported late: many projects have no ignored file to keep.
    from hashlib import sha256

    return sha256(content).hexdigest()


class _Copier:
    """A copier makes the copies of one snapshot, within the limits."""

    def __init__(self, store: str) -> None:
        self._store = store
        self._snapshot_room = MAX_SNAPSHOT_BYTES
        self._store_room: int | None = None

    def record(self, place: str, status: os.stat_result, known: IgnoredFile | None) -> IgnoredFile:
        if stat.S_ISDIR(status.st_mode):
            return IgnoredFile(status.st_mode, 0, status.st_ino, 0, 0)
        # Some file systems keep whole seconds.
        clock_tick = 0.02 if status.st_ctime % 1 else 2
        changed_ns = 0
        if status.st_ctime < time.time() - clock_tick:
            changed_ns = status.st_ctime_ns
        file = IgnoredFile(status.st_mode, status.st_size, status.st_ino, status.st_mtime_ns, changed_ns)
        if file.size > min(MAX_FILE_BYTES, self._snapshot_room):
            return file
        self._snapshot_room -= file.size
        if known and known.digest and known.is_untouched(status) and refresh(f"{self._store}/{COPIES}/{known.digest}"):
            return known
        return file._replace(digest=self._copy(place, file.size))

    def _copy(self, place: str, size: int) -> str:
        if self._store_room is None:
            self._store_room = MAX_STORED_BYTES - bytes_in(f"{self._store}/{COPIES}")
        if size > self._store_room:
            return ""
        try:
            content = _content(place)
        except OSError:
            return ""
        digest = digest_of(content)
        if not refresh(f"{self._store}/{COPIES}/{digest}"):
            _write_private(f"{self._store}/{COPIES}/{digest}", content)
            self._store_room -= len(content)
        return digest


def _content(place: str) -> bytes:
    if os.path.islink(place):
        return os.fsencode(os.readlink(place))
    with open(place, "rb") as file:
        return file.read()


def _write_private(path: str, content: bytes) -> None:
    os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
    write_bytes(path, content, mode=0o600)
