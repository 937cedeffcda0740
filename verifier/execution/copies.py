"""Exports a snapshot to a temporary folder where the project's programs work as they do in the workspace."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from verifier import hosts
from verifier.execution.empty_folders import add_empty_folders
from verifier.execution.ignored_files import IgnoredFileCopier
from verifier.execution.model import UnfaithfulCopy
from verifier.execution.relocation import Relocation
from verifier.execution.scratch import scratch_folder
from verifier.workspace import Workspace
from verifier.workspace.git import Git, fields

_MAX_NEIGHBOURS = 500
_NO_PUSH = "/dev/null/a-copy-made-by-verifier-cannot-push"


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
        with scratch_folder("verifier-copy-") as scratch:
            above = Path(workspace.top).parent
            base = Path(os.path.realpath(scratch), "in")
            relocation = Relocation(base / root.relative_to(above), root, project)
            copier = IgnoredFileCopier(relocation, written_before)
            _clone(workspace, base / Path(workspace.top).name)
            copier.left_out += workspace.export(tree, relocation.target)
            _relocate_links(workspace, tree, relocation)
            ignored = workspace.ignored()
            copier.add(root, ignored)
            skipped = [*ignored, *workspace.excluded, *hosts.WORKTREE_FOLDERS]
            add_empty_folders(root, relocation.target, skipped, written_before)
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
            _copy_remotes(Git(workspace.top), git)


def _copy_remotes(original: Git, copy: Git) -> None:
    """Give the copy the original's branches and remotes. A push to such a remote fails."""
    refs = original(
        "for-each-ref", "--format=update %(refname) %(objectname)", "refs/heads", "refs/remotes", check=False
    )
    copy("update-ref", "--stdin", stdin=refs, check=False)
    # Of the branches, only the current one: each setting costs a process.
    branch = os.fsdecode(original("branch", "--show-current", check=False)).strip()
    for setting in fields(original("config", "--local", "-z", "--get-regexp", r"^(remote|branch)\.", check=False)):
        key, _, value = setting.partition("\n")
        section, _, name = key.rpartition(".")
        is_remote = section.startswith("remote.") and name in ("url", "fetch")
        if is_remote or (section == f"branch.{branch}" and name in ("remote", "merge")):
            copy("config", "--add", "--", key, value)
        if is_remote and name == "url":
            copy("config", "--", f"{section}.pushurl", _NO_PUSH)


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
