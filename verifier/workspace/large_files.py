"""Large files. A snapshot names one by its hash, as git would, but its content is not stored as an object.

The store has an empty file in `large/` for each such hash, and in `kept/` copies of the latest agent's starting files.
"""

import os
from collections.abc import Collection, Mapping
from contextlib import suppress

from verifier.workspace.checkout import Checkout
from verifier.workspace.git import Entry, Git, fields, records
from verifier.workspace.objects import copy_index, draft

LARGE_BYTES = 2_000_000
MAX_KEPT_BYTES = 256_000_000


def hash_files(checkout: Checkout, paths: Collection[str]) -> dict[str, Entry]:
    """The entries that git would give these files. An index of their own saves reading an unchanged one again."""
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
    """Replace the checkout's kept copies with these files, as far as there is room."""
    folder = f"{checkout.store}/kept"
    wanted = {f"{checkout.key}.{name}": path for path, (_, name) in entries.items()}
    room = MAX_KEPT_BYTES
    for file in _names_in(folder):
        with suppress(FileNotFoundError):
            if file.startswith(checkout.key) and wanted.pop(file, None) is None:
                os.remove(f"{folder}/{file}")
            else:
                room -= os.path.getsize(f"{folder}/{file}")
    for path in wanted.values():
        with suppress(FileNotFoundError):
            size = os.path.getsize(f"{checkout.top}/{path}")
            if size <= room:
                _keep_copy(checkout, path)
                room -= size


def kept_copies(store: str) -> dict[str, str]:
    """The path of each kept copy, by its hash."""
    return {file.partition(".")[2]: f"{store}/kept/{file}" for file in _names_in(f"{store}/kept")}


def _keep_copy(checkout: Checkout, path: str) -> None:
    from shutil import copyfile

    os.makedirs(f"{checkout.store}/kept", exist_ok=True)
    with draft(checkout.store) as copy:
        copyfile(f"{checkout.top}/{path}", copy)
        # The file may have changed since it was hashed.
        name = checkout.git("hash-object", f"--path={path}", "--", copy).decode().strip()
        os.replace(copy, f"{checkout.store}/kept/{checkout.key}.{name}")


def _names_in(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except FileNotFoundError:
        return []
