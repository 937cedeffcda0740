"""Tells a project's own files from its dependencies and from what its tools leave behind."""

import os
from collections.abc import Iterator
from pathlib import Path

from verifier import hosts
from verifier.runners.toolchains import BUILD_FOLDERS, CACHE_FOLDERS

_CACHES = {".git", ".jj", "__pycache__", *CACHE_FOLDERS}
_NOT_OWN = {".git", ".jj", "node_modules", *hosts.CONFIG_FOLDERS}
_REPORTS = {".coverage", "coverage.xml", "coverage.out", "htmlcov", ".nyc_output", ".eslintcache", ".DS_Store"}


def is_environment(folder: str | Path) -> bool:
    """Tell whether this is a Python environment, whatever its name."""
    return any(os.path.exists(os.path.join(folder, mark)) for mark in ("pyvenv.cfg", "conda-meta"))


def is_php_vendor(folder: Path) -> bool:
    return folder.name == "vendor" and os.path.isfile(folder / "composer/installed.json")


def is_dependency(folder: Path) -> bool:
    return os.path.isdir(folder) and (folder.name == "node_modules" or is_environment(folder) or is_php_vendor(folder))


def is_build_cache(folder: Path) -> bool:
    """Tell whether a build tool fills this folder again by itself."""
    return any(folder.with_name(name).exists() for name in BUILD_FOLDERS.get(folder.name, ()))


def is_by_product(path: str) -> bool:
    """Tell whether test runs write this path, and need nothing that is in it."""
    is_named_so = path.endswith((".pyc", ".log")) or os.path.basename(path).startswith(".coverage.")
    return is_named_so or any(name in _CACHES or name in _REPORTS for name in path.split("/"))


def own_folders(root: Path) -> Iterator[tuple[str, list[str]]]:
    """Yield each folder with the names of its files. Dependencies and agents' worktrees are left out."""
    for folder, subfolders, files in os.walk(root):
        if "pyvenv.cfg" in files and folder != str(root):
            subfolders.clear()
            continue
        subfolders[:] = [name for name in subfolders if name not in _NOT_OWN]
        yield folder, files
