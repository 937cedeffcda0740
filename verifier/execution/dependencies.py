"""Gives a copy of the workspace its folders of packages and its Python environments."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from verifier.execution.ignored_files import IgnoredFileCopier
from verifier.execution.private_copies import Allowance, copy_environment, is_movable_environment
from verifier.runners.toolchains import NODE_CACHE_FOLDERS
from verifier.workspace.folders import is_environment, is_php_vendor

_HOLD_PACKAGES = {".bin", ".pnpm", ".bun", ".deno", ".store", "node_modules"}


def add_dependencies(copier: IgnoredFileCopier, *, installs: bool, started: float) -> None:
    """Give the copy the folders of dependencies that the copier has noted.

    A folder is linked only if it is large and nothing shows a write to it. A write since the agent `started` shows that
    the project's own commands change its packages.
    """

    def needs_copy(*folders: Path) -> bool:
        return installs or Allowance.small().take(*folders) or _has_newer_package_file(folders, started)

    sources = copier.dependencies
    packages = {
        target: source for target, source in sources.items() if not (is_environment(source) or is_php_vendor(source))
    }
    # All or none: a linked package loads the originals of its dependencies, and two instances of one do not mix.
    copies_packages = needs_copy(*packages.values())
    for target, source in sources.items():
        if target in packages and copies_packages:
            copier.copy_whole(source, target, NODE_CACHE_FOLDERS)
        elif target in packages:
            _link_packages(source, target, copier)
        elif is_php_vendor(source):
            # Its autoloader finds the project's classes from its own real path.
            copier.copy_whole(source, target)
        elif is_movable_environment(source) and needs_copy(source):
            copy_environment(source, target, copier.copy_file)
        else:
            target.symlink_to(source)


def _has_newer_package_file(folders: Iterable[Path], moment: float) -> bool:
    """Tell whether a file in a package has changed since `moment`.

    What lies beside the packages does not count, since it is copied anyway or is a cache.
    """
    if not moment:
        return False
    waiting = [(str(folder), False) for folder in folders]
    while waiting:
        folder, is_in_package = waiting.pop()
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    if entry.name not in NODE_CACHE_FOLDERS and entry.name != "__pycache__":
                        waiting.append((entry.path, True))
                elif is_in_package and entry.stat(follow_symlinks=False).st_ctime >= moment:
                    return True
    return False


def _link_packages(source: Path, target: Path, copier: IgnoredFileCopier) -> None:
    """Link each package separately, and copy what tools keep beside the packages."""
    target.mkdir()
    for entry in source.iterdir():
        name, place = entry.name, target / entry.name
        if name in NODE_CACHE_FOLDERS:
            continue
        is_scope = name.startswith("@") and "@" not in name[1:]
        if entry.is_symlink():
            copier.copy_link(entry, place)
        elif entry.is_dir() and (is_scope or name in _HOLD_PACKAGES):
            _link_packages(entry, place, copier)
        elif entry.is_file() or (name.startswith(".") and Allowance.small().take(entry)):
            copier.copy_whole(entry, place)
        else:
            place.symlink_to(entry)
