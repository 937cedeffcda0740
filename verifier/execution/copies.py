"""Exports a snapshot to a temporary folder where the project's programs work as they do in the workspace."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from verifier.execution.ignored_files import IgnoredFileCopier
from verifier.execution.model import UnfaithfulCopy
from verifier.execution.relocation import Relocation
from verifier.workspace import Workspace
from verifier.workspace.git import Git

_MAX_NEIGHBOURS = 500


@dataclass(frozen=True, slots=True)
class Copy:
    relocation: Relocation
    left_out: list[str]
    """Ignored files that the workspace has and the copy lacks."""


@contextmanager
def copy_of(
    workspace: Workspace, tree: str, *, project: Path, from_project: Sequence[str], written_before: float
) -> Iterator[Copy]:
    """Includes ignored files older than `written_before`, and for a worktree the entries `from_project`."""
    root = Path(workspace.root)
    try:
        with tempfile.TemporaryDirectory(prefix="verifier-copy-", ignore_cleanup_errors=True) as scratch:
            above = Path(workspace.top).parent
            base = Path(os.path.realpath(scratch), "in")
            relocation = Relocation(base / root.relative_to(above), root, project)
            copier = IgnoredFileCopier(relocation, written_before)
            _clone(workspace, base / Path(workspace.top).name)
            copier.left_out += workspace.export(tree, relocation.target)
            _relocate_links(workspace, tree, relocation)
            copier.add(root, workspace.ignored())
            copier.add(project, from_project)
            _link_neighbours(root, above, base, copier)
            yield Copy(relocation, copier.left_out)
    except OSError as error:
        raise UnfaithfulCopy(f"cannot copy the workspace: {error}") from error


def _clone(workspace: Workspace, top: Path) -> None:
    """Make the copy a git repository, for programs that call git. It shares only objects with the original."""
    top.mkdir(parents=True)
    if workspace.is_repository:
        git = Git(str(top), session=workspace.session)
        # Git has accepted this repository already, but does not hand the session's `safe.directory` to upload-pack.
        trusting = "--upload-pack=git -c 'safe.directory=*' upload-pack"
        git(
            "clone",
            "--quiet",
            "--shared",
            "--no-checkout",
            "--template=",
            trusting,
            "--",
            workspace.top,
            ".",
            check=False,
        )
        if (top / ".git").is_dir():
            git("remote", "remove", "origin", check=False)
            git("read-tree", "HEAD", check=False)


def _relocate_links(workspace: Workspace, tree: str, relocation: Relocation) -> None:
    for path in workspace.paths(tree):
        link = relocation.target / path
        if link.is_symlink() and (inside := relocation.relative(link.readlink())) is not None:
            link.unlink()
            link.symlink_to(relocation.target / inside)


def _link_neighbours(root: Path, above: Path, base: Path, copier: IgnoredFileCopier) -> None:
    """Link the workspace's neighbours, since a project may name a sibling folder or use the packages of a parent."""
    for folder in root.parents:
        if not folder.is_relative_to(above):
            if (packages := folder / "node_modules").is_dir():
                return copier.link_packages(packages, base.parent / packages.name)
            continue
        with suppress(PermissionError):
            names = os.listdir(folder)
            if folder == above and len(names) > _MAX_NEIGHBOURS:
                continue
            for name in names:
                source, target = folder / name, base / folder.relative_to(above) / name
                if name == "node_modules" and source.is_dir():
                    copier.link_packages(source, target)
                elif name != ".git" and not os.path.lexists(target):
                    target.symlink_to(source)
    return None
