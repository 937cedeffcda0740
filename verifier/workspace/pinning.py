"""Copies into the store the objects of a snapshot that only the user's repository has, and that `git gc` could prune.

Git writes no object that it can borrow. So staged work and unpushed commits would otherwise be in the repository alone.
"""

import os

from verifier.store.files import names_in, read_bytes, write_bytes
from verifier.workspace.checkout import Checkout
from verifier.workspace.git import GitError, fields

MAX_OBJECTS = 25_000
MAX_BYTES = 100_000_000


def pin(checkout: Checkout, tree: str) -> None:
    """Copy what the tree borrows into the store, but for what was last pinned and what has been pushed."""
    marker = f"{checkout.store}/indexes/{checkout.key}.pinned"
    previous = (read_bytes(marker) or b"").decode()
    # A plain folder's store borrows too, once it has read a jj repository.
    if tree == previous or not os.path.exists(f"{checkout.store}/objects/info/alternates"):
        return
    borrowed = {name for name in _new_objects(checkout, previous, tree) if not _is_loose(checkout.store, name)}
    if borrowed and (pushed := _last_pushed(checkout)):
        borrowed &= _new_objects(checkout, f"{pushed}:{checkout.prefix}", tree)
    if len(borrowed) > MAX_OBJECTS:
        borrowed &= _new_objects(checkout, f"HEAD:{checkout.prefix}", tree)
    if borrowed:
        _pack(checkout, _within_limits(checkout, borrowed, tree))
    write_bytes(marker, tree.encode())


def _new_objects(checkout: Checkout, base: str, tree: str) -> set[str]:
    """Return the trees and files of `tree` that `base` lacks. With no such base, that is all of them."""
    if base:
        try:
            changes = fields(checkout.git("diff-tree", "-r", "-t", "-z", "--diff-filter=d", base, tree, "--"))
        except GitError:
            pass
        else:
            return {tree, *(about.split()[3] for about in changes[::2])}
    return {tree, *(line.split(None, 3)[2] for line in fields(checkout.git("ls-tree", "-r", "-t", "-z", tree)))}


def _is_loose(store: str, name: str) -> bool:
    return os.path.exists(f"{store}/objects/{name[:2]}/{name[2:]}")


def _last_pushed(checkout: Checkout) -> str | None:
    """Return a commit of HEAD's history that a remote has, as near to HEAD as there is one."""
    if not checkout.git("for-each-ref", "--count=1", "refs/remotes"):
        return None
    lines = checkout.git("rev-list", "--boundary", "HEAD", "--not", "--remotes", "--", check=False).decode().split()
    if not lines:
        return "HEAD"
    return next((line[1:] for line in lines if line.startswith("-")), None)


def _within_limits(checkout: Checkout, names: set[str], tree: str) -> list[str]:
    """Leave out the objects that git lacks, such as large files. Past the limit, uncommitted work comes first."""
    query = "".join(f"{name}\n" for name in names).encode()
    answers = checkout.git("cat-file", "--batch-check=%(objectname) %(objectsize:disk)", "--buffer", stdin=query)
    pairs = (line.split() for line in answers.decode().splitlines())
    sizes = {name: int(size) for name, size in pairs if size.isdigit()}
    if sum(sizes.values()) <= MAX_BYTES:
        return list(sizes)
    uncommitted = _new_objects(checkout, f"HEAD:{checkout.prefix}", tree)
    chosen, room = [], MAX_BYTES
    for name in sorted(sizes, key=lambda name: (name not in uncommitted, sizes[name])):
        if sizes[name] <= room:
            chosen.append(name)
            room -= sizes[name]
    return chosen


def _pack(checkout: Checkout, names: list[str]) -> None:
    folder = f"{checkout.store}/objects/pack"
    os.makedirs(folder, exist_ok=True)
    skip_stored = [f"--keep-pack={file}" for file in names_in(folder) if file.endswith(".pack")]
    options = ("--quiet", "--non-empty", "--window=0", "--compression=1", *skip_stored)
    checkout.git("pack-objects", *options, f"{folder}/pack", stdin="".join(f"{name}\n" for name in names).encode())
