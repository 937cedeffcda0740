"""Deletes from the store what nothing needs any more."""

import os
import time
from collections.abc import Callable, Iterable
from contextlib import suppress

from verifier.store.files import names_in, read_bytes, remove
from verifier.workspace import dropped_objects, ignored, large_files
from verifier.workspace.git import Git, fields
from verifier.workspace.objects import bytes_in

RECENT_SECONDS = 3600
"""A file that was used this lately may belong to a snapshot that nothing names yet."""


def prune(store: str, keep: Iterable[str], older_than: float, manifests: Iterable[str] = ()) -> int:
    """Delete what nothing has written for `older_than` seconds, unless a tree in `keep` or a manifest needs it.

    Returns the bytes freed.
    """
    if not os.path.exists(f"{store}/HEAD"):
        return 0
    cutoff = time.time() - older_than
    trees, needed = set(keep), set(manifests)
    git = _git(store, trees)
    for manifest in list(needed):
        needed.update(file.digest for file in ignored.read_manifest(f"{store}/manifests/{manifest}").values())
    listing = ("rev-list", "--objects", "--no-object-names", "--ignore-missing", "--missing=print", "--stdin")
    needed.update(git(*listing, stdin=_lines(trees)).decode().replace("?", "").split())
    # A remembered index names objects that no kept tree may hold, so it goes first.
    freed = _remove(f"{store}/indexes", float("inf")) + _remove(f"{store}/drafts", time.time() - RECENT_SECONDS)
    for name in os.listdir(f"{store}/objects"):
        if len(name) == 2:
            freed += _remove_objects(f"{store}/objects/{name}", cutoff, needed)
    freed += _repack(git, f"{store}/objects/pack", cutoff, needed)
    for folder in ("large", "kept", ignored.COPIES, "manifests", "installed"):
        freed += _remove_copies(f"{store}/{folder}", cutoff, needed)
    for name in names_in(f"{store}/{ignored.MIRRORS}"):
        freed += _remove(f"{store}/{ignored.MIRRORS}/{name}", cutoff)
    return freed + _remove(f"{store}/dropped", time.time() - dropped_objects.KEPT_SECONDS)


def crowded_folders(store: str) -> list[str]:
    """Return the folders of copies that have used a quarter of their room."""
    limits = {f"{store}/kept": large_files.MAX_STORED_BYTES, f"{store}/{ignored.COPIES}": ignored.MAX_STORED_BYTES}
    return [folder for folder, limit in limits.items() if bytes_in(folder) > limit / 4]


def make_room(store: str, tree_pairs: set[tuple[str, str | None]], digests: set[str]) -> None:
    """Delete from the crowded folders the copies that no restore needs.

    A restore needs the ignored files with these digests, and the files of each pair's first tree that its second lacks.
    """
    git = _git(store, {start for start, _ in tree_pairs})
    needed = set(digests)
    for start, end in tree_pairs:
        changes: list[str] = []
        if end:
            changes = fields(git("diff-tree", "-r", "-z", start, end, check=False))
        if changes:
            needed.update(about.split()[2] for about in changes[::2])
        elif start != end:
            needed.update(line.split(None, 3)[2] for line in fields(git("ls-tree", "-r", "-z", start, check=False)))
    for folder in crowded_folders(store):
        _remove_copies(folder, time.time() - RECENT_SECONDS, needed)


def _git(store: str, trees: set[str]) -> Git:
    if not any(len(tree) == 64 for tree in trees):
        return Git(store, {"GIT_DIR": os.path.abspath(store)})
    folder = os.path.abspath(f"{store}/sha256")
    Git(store)("init", "--quiet", "--bare", "--template=", "--object-format=sha256", folder)
    return Git(store, {"GIT_DIR": folder, "GIT_OBJECT_DIRECTORY": os.path.abspath(f"{store}/objects")})


def _repack(git: Git, folder: str, cutoff: float, needed: set[str]) -> int:
    """Replace the old packs with one that holds what is needed of them."""
    packs = [f"{folder}/{file.removesuffix('.idx')}" for file in names_in(folder) if file.endswith(".idx")]
    old = [pack for pack in packs if os.stat(f"{pack}.pack").st_ctime < cutoff]
    packed: set[str] = set()
    for pack in old:
        listing = git("show-index", stdin=read_bytes(f"{pack}.idx") or b"").decode()
        packed.update(line.split()[1] for line in listing.splitlines())
    if len(old) <= 1 and packed <= needed:
        return 0
    before = bytes_in(folder)
    options = ("--quiet", "--non-empty", "--window=0", os.path.abspath(f"{folder}/pack"))
    written = git("pack-objects", *options, stdin=_lines(packed & needed)).decode().split()
    for pack in old:
        if pack.rpartition("-")[2] not in written:
            for ending in (".idx", ".rev", ".pack"):
                remove(pack + ending)
    return before - bytes_in(folder)


def _lines(names: Iterable[str]) -> bytes:
    return "".join(f"{name}\n" for name in names).encode()


def _remove_objects(folder: str, cutoff: float, needed: set[str]) -> int:
    return _remove(folder, cutoff, keep=lambda file: folder[-2:] + file in needed)


def _remove_copies(folder: str, cutoff: float, needed: set[str]) -> int:
    return _remove(folder, cutoff, keep=lambda file: file.rpartition(".")[2] in needed)


def _remove(folder: str, cutoff: float, *, keep: Callable[[str], bool] = lambda _: False) -> int:
    freed = 0
    for name in names_in(folder):
        with suppress(FileNotFoundError):
            status = os.stat(f"{folder}/{name}")
            # A copy of an index has the old mtime of the original.
            if status.st_ctime < cutoff and not keep(name):
                os.remove(f"{folder}/{name}")
                freed += status.st_size
    return freed
