"""Exports a snapshot to a temporary folder where the project's programs work as they do in the workspace."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from verifier import hosts
from verifier.execution import ignored_files
from verifier.execution.dependencies import add_dependencies
from verifier.execution.empty_folders import add_empty_folders
from verifier.execution.ignored_files import IgnoredFileCopier
from verifier.execution.installing import installs_packages
from verifier.execution.model import Program, UnfaithfulCopy
from verifier.execution.neighbours import add_neighbours, detach_links, named_neighbours
from verifier.execution.private_copies import Allowance
from verifier.execution.relocation import Relocation
from verifier.execution.scratch import scratch_folder
from verifier.execution.shelf import SHELF
from verifier.workspace import Workspace
from verifier.workspace.capture import SYMLINK
from verifier.workspace.git import Git, fields

_NO_PUSH = "/dev/null/a-copy-made-by-verifier-cannot-push"


@dataclass(frozen=True, slots=True)
class Copy:
    relocation: Relocation
    top: Path
    """This is the top of the copy's repository."""
    left_out: list[str]
    """The workspace has these ignored files, and the copy lacks them."""


@contextmanager
def copy_of(
    workspace: Workspace,
    tree: str,
    program: Program,
    *,
    project: Path,
    from_project: Sequence[str],
    written_before: float,
    started: float,
) -> Iterator[Copy]:
    """Yield a temporary copy of `tree`. Files that the last copy had too are moved from there, and not written.

    It includes the ignored files older than `written_before`, and for a worktree the entries `from_project`.
    """
    root, top = Path(workspace.root), Path(workspace.top)
    try:
        with ExitStack() as cleanup:
            # Each copy has a path of its own, since tools keep caches elsewhere under the project's path.
            base = cleanup.enter_context(scratch_folder("verifier-copy-")).resolve() / "in"
            relocation = Relocation(base / root.relative_to(top.parent), root, project)
            kept = cleanup.enter_context(SHELF.lend(workspace, relocation.target, keep=program.may_keep_copy))
            copier = IgnoredFileCopier(
                relocation, Relocation(base / top.name, top, top), written_before, kept.copy_file
            )
            copier.left_out += workspace.export(tree, relocation.target, partial(kept.supply, relocation.target))
            kept.record_tree(relocation.target)
            entries = workspace.entries(tree)
            links = _relocate_links([path for path, (mode, _) in entries.items() if mode == SYMLINK], relocation)
            named = named_neighbours(top, relocation.target)
            if workspace.is_repository:
                _add_repository(workspace, base / top.name, base.with_name("clone"))
            ignored = workspace.ignored()
            copier.add(root, ignored)
            skipped = [*ignored, *workspace.excluded, *hosts.WORKTREE_FOLDERS]
            add_empty_folders(root, relocation.target, skipped, written_before)
            copier.add(project, from_project)
            installs = installs_packages(program, relocation.target, entries)
            allowance = Allowance.small()
            if installs:
                allowance = Allowance(ignored_files.MAX_FILES, ignored_files.MAX_BYTES)
            add_neighbours(root, top, base, named, copier, allowance)
            add_dependencies(copier, installs=installs, started=started)
            if program.lints:
                copier.add_linter_caches(program.cwd)
            detach_links([*links, *copier.links], base.parent, copier, allowance)
            kept.wait_for_clock()
            yield Copy(relocation, base / top.name, copier.left_out)
    except OSError as error:
        raise UnfaithfulCopy(f"cannot copy the workspace: {error}") from error


def _add_repository(workspace: Workspace, top: Path, clone: Path) -> None:
    """Make the copy a git repository, for programs that call git. It shares only objects with the original."""
    # Git clones only into an empty folder.
    clone.mkdir()
    git = Git(str(clone), {"GIT_DEFAULT_REF_FORMAT": workspace.ref_format}, workspace.session)
    # Git has accepted this repository already, but does not hand the session's `safe.directory` to upload-pack.
    trusting = "--upload-pack=git -c 'safe.directory=*' upload-pack"
    git("clone", "--quiet", "--shared", "--no-checkout", "--template=", trusting, "--", workspace.top, ".", check=False)
    if (clone / ".git").is_dir():
        git("remote", "remove", "origin", check=False)
        git("read-tree", "HEAD", check=False)
        _copy_remotes(Git(workspace.top), git)
        (clone / ".git").rename(top / ".git")
    clone.rmdir()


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


def _relocate_links(paths: list[str], relocation: Relocation) -> list[Path]:
    """Point the links that name the workspace by its absolute path at the copy, and return all the links."""
    links = [relocation.target / path for path in paths if os.path.islink(f"{relocation.target}/{path}")]
    for link in links:
        if (inside := relocation.relative(link.readlink())) is not None:
            link.unlink()
            link.symlink_to(relocation.target / inside)
    return links
