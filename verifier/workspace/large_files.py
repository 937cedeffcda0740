"""Handles large files. A snapshot names one by its hash, as git would, but its content is not stored as an object.

The store has an empty file in `large/` for each such hash, and in `kept/` copies of those that may have to be put back.
"""

import os
from collections.abc import Collection, Mapping
from contextlib import suppress

from verifier.workspace.checkout import Checkout
from verifier.workspace.git import Entry, Git, fields, records
from verifier.workspace.objects import bytes_in, copy_index, draft, refresh

LARGE_BYTES = 2_000_000
MAX_SNAPSHOT_BYTES = 256_000_000
MAX_STORED_BYTES = 1_000_000_000


def hash_files(checkout: Checkout, paths: Collection[str]) -> dict[str, Entry]:
    """Return the entries that git would give these files. An index of their own saves rereading unchanged ones."""
    if not paths:
        return {}
    remembered = f"{checkout.store}/indexes/{checkout.key}.hashes"
    with draft(checkout.store) as index:
        copy_index(remembered, index)
        entries = add_hashes(checkout.git.using(GIT_INDEX_FILE=index), paths)
        os.replace(index, remembered)
    return entries


def add_hashes(git: Git, paths: Collection[str]) -> dict[str, Entry]:
    """Add files to git's index without storing them, and give their entries."""
    if not paths:
        return {}
    options = ("--info-only", "--add", "--remove", "--replace", "--force-write-index")
    git("update-index", *options, "-z", "--stdin", stdin=records(paths))
    lines = (line.partition("\t") for line in fields(git("ls-files", "-z", "--stage")))
    return {path: (about[:6], about.split()[1]) for about, _, path in lines if path in paths}


def register(store: str, entries: Mapping[str, Entry]) -> None:
    """Note that these objects are absent on purpose, unlike one that was lost."""
    for _, name in entries.values():
        os.makedirs(f"{store}/large", exist_ok=True)
        with open(f"{store}/large/{name}", "wb"):
            pass


def registered(store: str) -> set[str]:
    return set(_names_in(f"{store}/large"))


def keep(checkout: Checkout, entries: Mapping[str, Entry]) -> None:
    """Copy the files that have no copy yet, smallest first, as far as there is room.

    No copy is removed for them: it may be the only one, while these files are still in the workspace.
    """
    if not entries:
        return
    sizes = {}
    for path in entries:
        with suppress(FileNotFoundError):
            sizes[path] = os.path.getsize(f"{checkout.top}/{path}")
    copies = kept_copies(checkout.store)
    snapshot_room = MAX_SNAPSHOT_BYTES
    store_room = MAX_STORED_BYTES - bytes_in(f"{checkout.store}/kept")
    for path in sorted(sizes, key=sizes.__getitem__):
        name = entries[path][1]
        snapshot_room -= sizes[path]
        has_copy = name in copies and refresh(copies[name])
        if not has_copy and snapshot_room >= 0 and sizes[path] <= store_room:
            with suppress(FileNotFoundError):
                _keep_copy(checkout, path)
                store_room -= sizes[path]


def kept_copies(store: str) -> dict[str, str]:
    """Return the path of each kept copy, by its hash."""
    return {file.rpartition(".")[2]: f"{store}/kept/{file}" for file in _names_in(f"{store}/kept")}


def _keep_copy(checkout: Checkout, path: str) -> None:
    from shutil import copyfile

    os.makedirs(f"{checkout.store}/kept", 0o700, exist_ok=True)
    with draft(checkout.store) as copy:
        copyfile(f"{checkout.top}/{path}", copy)
        os.chmod(copy, 0o600)
        # The file may have changed since it was hashed.
        name = checkout.git("hash-object", f"--path={path}", "--", copy).decode().strip()
        os.replace(copy, f"{checkout.store}/kept/{name}")


def _names_in(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except FileNotFoundError:
        return []
