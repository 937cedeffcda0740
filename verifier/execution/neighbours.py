"""Gives a copy of the workspace what lies outside it: the folders beside it, and what its links lead to."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from verifier.execution.ignored_files import IgnoredFileCopier
from verifier.execution.private_copies import Allowance
from verifier.workspace.folders import is_build_cache, is_by_product, is_dependency
from verifier.workspace.git import Git

_MAX_NEIGHBOURS = 500


def named_neighbours(top: Path, exported: Path) -> set[str]:
    """Return the entries beside the repository that the exported files name, as in `../library`."""
    search = ("grep", "--no-index", "-I", "-h", "-o", "-E")
    found = Git(str(exported))(*search, r"\.\./[[:alnum:]_][[:alnum:]_.-]*", check=False)
    return {line.removeprefix("../") for line in os.fsdecode(found).splitlines()} - {top.name}


def add_neighbours(
    root: Path, top: Path, base: Path, named: set[str], copier: IgnoredFileCopier, allowance: Allowance
) -> None:
    """Copy the rest of the repository and the `named` entries beside it as far as they fit, and link the others."""
    above = top.parent
    # A parent's lock file is what a tool most often rewrites, so large folders must not crowd it out.
    for_files = replace(allowance)
    for folder in root.parents:
        if not folder.is_relative_to(above):
            if (packages := folder / "node_modules").is_dir():
                copier.add_dependency(packages, base.parent / packages.name)
                return
            continue
        with suppress(PermissionError):
            entries = list(folder.iterdir())
            if folder == above and len(entries) > _MAX_NEIGHBOURS:
                continue
            for source in entries:
                room = for_files if os.path.isfile(source) else allowance
                target = base / source.relative_to(above)
                is_related = folder != above or source.name in named
                if is_by_product(source.name) or is_build_cache(source) or os.path.lexists(target):
                    continue
                if source.name in ("node_modules", ".venv") and is_dependency(source):
                    copier.add_dependency(source, target)
                elif is_related and _is_data(source) and room.take(source):
                    copier.copy_whole(source, target)
                else:
                    target.symlink_to(source)


def detach_links(links: Iterable[Path], scratch: Path, copier: IgnoredFileCopier, allowance: Allowance) -> None:
    """Point each link that leads out of `scratch` at a copy of its destination, as far as these fit."""
    copies: dict[Path, Path] = {}
    for link in links:
        destination = Path(os.path.realpath(link))
        # A program finds its own files by its real path.
        is_program = os.path.isfile(destination) and os.access(destination, os.X_OK)
        if destination.is_relative_to(scratch) or is_program or not _is_data(destination):
            continue
        if destination not in copies and not scratch.is_relative_to(destination) and allowance.take(destination):
            copies[destination] = scratch / f"linked-{len(copies)}" / destination.name
            copies[destination].parent.mkdir()
            copier.copy_whole(destination, copies[destination])
        if destination in copies:
            link.unlink()
            link.symlink_to(copies[destination])


def _is_data(path: Path) -> bool:
    return os.path.isfile(path) or os.path.isdir(path)
