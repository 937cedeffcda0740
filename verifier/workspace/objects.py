"""Keeps the private store: our own git objects, which borrow from the user's repositories and add nothing to them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from verifier.store.files import Lock, names_in


def prepare(store: str) -> None:
    """Make the store if there is none. It is also an empty repository, which serves folders that have none."""
    if os.path.exists(f"{store}/HEAD"):
        return
    os.makedirs(store, 0o700, exist_ok=True)
    for folder in ("objects/info", "refs", "indexes", "drafts"):
        os.makedirs(f"{store}/{folder}", exist_ok=True)
    with draft(store) as path:
        with open(path, "w") as file:
            file.write("ref: refs/heads/none\n")
        os.replace(path, f"{store}/HEAD")


def borrow(store: str, objects: str) -> None:
    """Let the store read a repository's objects, and forget the repositories that are gone."""
    path = f"{store}/objects/info/alternates"
    wanted = os.path.realpath(objects)
    listed = _alternates(path)
    if wanted in listed and all(map(os.path.isdir, listed)):
        return
    with Lock(f"{store}/alternates.lock"), draft(store) as written:
        folders = [os.path.realpath(os.path.join(store, "objects", folder)) for folder in _alternates(path)]
        with open(written, "wb") as file:
            for folder in dict.fromkeys(filter(os.path.isdir, [*folders, wanted])):
                escaped = folder.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
                file.write(os.fsencode(f'"{escaped}"\n'))
        os.replace(written, path)


def _alternates(path: str) -> list[str]:
    try:
        with open(path, "rb") as file:
            lines = file.read().split(b"\n")
    except FileNotFoundError:
        return []
    return [os.fsdecode(_unquoted(line)) for line in lines if line]


def _unquoted(line: bytes) -> bytes:
    if not line.startswith(b'"'):
        return line
    # Latin-1 gives each byte back as it was.
    return line[1:-1].decode("unicode_escape").encode("latin-1")


def refresh(path: str) -> bool:
    """Mark a stored file as just used, so that it is not pruned, and return whether it exists."""
    try:
        os.utime(path)
    except FileNotFoundError:
        return False
    return True


def bytes_in(folder: str) -> int:
    total = 0
    for name in names_in(folder):
        with suppress(FileNotFoundError):
            total += os.path.getsize(f"{folder}/{name}")
    return total


@contextmanager
def draft(store: str) -> Iterator[str]:
    """Yield a path of our own for a short while, as for a temporary index."""
    path = f"{store}/drafts/{os.urandom(8).hex()}"
    try:
        yield path
    finally:
        with suppress(FileNotFoundError):
            os.remove(path)


def copy_index(source: str, target: str) -> None:
    """Copy an index with its time, by which git knows the entries that are too young to trust."""
    try:
        with open(source, "rb") as original:
            status, content = os.fstat(original.fileno()), original.read()
    except FileNotFoundError:
        return
    with open(target, "wb") as copy:
        copy.write(content)
    os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))
