"""Compares a branch with its base: where they parted and what its commits declare. Merges branches on a copy."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from shutil import copyfile
from tempfile import TemporaryDirectory

from verifier.errors import ConfigError, VerifierError
from verifier.workspace.git import Git, GitError, fields
from verifier.workspace.location import common_folder
from verifier.workspace.trees import Workspace

_MERGER = dict.fromkeys(
    ("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL"), "verifier"
)
_WHOLE_HISTORY = "`git fetch --unshallow origin`, or set `fetch-depth: 0` on actions/checkout"


class MergeConflict(VerifierError):
    def __init__(self, ref: str, lines: dict[str, int]) -> None:
        super().__init__(f"{ref} conflicts in {', '.join(lines)}")
        self.ref = ref
        self.lines = lines
        """This gives the line of each file's first conflict, by the file's path from the workspace."""


def commit_of(workspace: Workspace, ref: str) -> str:
    """Return the commit that `ref` names. A CI checkout has no local branches, so origin's branch counts too."""
    if not workspace.is_repository:
        raise ConfigError(f"{workspace.root} is not in a git repository, so it has no branches")
    if commit := workspace.resolve(f"{ref}^{{commit}}") or workspace.resolve(f"origin/{ref}^{{commit}}"):
        return commit
    name = ref.removeprefix("origin/")
    options, clone = "", "this repository"
    if workspace.is_shallow:
        options, clone = "--unshallow ", "this shallow clone"
    fetch = f"git fetch {options}origin {name}:refs/remotes/origin/{name}"
    raise ConfigError(f"{ref!r} is not a commit of {clone}. If it is a branch of the remote, run `{fetch}`")


def merge_base(workspace: Workspace, base: str, branch: str) -> str:
    commits = commit_of(workspace, base), commit_of(workspace, branch)
    if found := workspace.git("merge-base", *commits, check=False).decode().strip():
        return found
    if workspace.is_shallow:
        raise ConfigError(f"this shallow clone lacks the commit at which {branch} left {base}. Run {_WHOLE_HISTORY}")
    raise ConfigError(f"{branch} and {base} have no commit in common")


def trailers(workspace: Workspace, base: str, tips: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield the key, in lower case, and the value of each trailer of the commits that `tips` have and `base` lacks.

    Git reads only a message's last paragraph, but tools append paragraphs of their own, so any line counts.
    """
    printed = workspace.git("log", "--no-show-signature", "--format=%B", *tips, f"^{base}", "--")
    for line in printed.decode(errors="replace").split("\n"):
        key, _, value = line.partition(":")
        if value.strip():
            yield key.strip().lower(), value.strip()


@contextmanager
def merged_copy(workspace: Workspace, base: str, branches: dict[str, str]) -> Iterator[str]:
    """Yield the workspace's folder in a temporary repository that has merged each commit, or raise MergeConflict."""
    with TemporaryDirectory(prefix="verifier-merge-", ignore_cleanup_errors=True) as scratch:
        top, store = Path(scratch, "in", Path(workspace.top).name).resolve(), Path(scratch, "git")
        top.mkdir(parents=True)
        git = Git(str(top), _MERGER | {"GIT_DEFAULT_REF_FORMAT": workspace.ref_format}, workspace.session)
        object_format = workspace.git("rev-parse", "--show-object-format").decode().strip()
        # With its git folder elsewhere it looks like a worktree, and so is lent the project's dependencies.
        git("init", "--quiet", "--template=", f"--object-format={object_format}", f"--separate-git-dir={store}")
        common = common_folder(workspace.top)
        (store / "objects/info/alternates").write_bytes(os.fsencode(f"{common}/objects\n"))
        with suppress(FileNotFoundError):
            copyfile(f"{common}/shallow", store / "shallow")
        merged = [base]
        for commit in branches.values():
            parted = workspace.git("merge-base", "--all", commit, *merged, check=False).decode().split()
            workspace.fetch_files_of(base, commit, *parted)
            merged.append(commit)
        git("checkout", "--quiet", "--detach", base)
        root = top / os.path.relpath(workspace.root, workspace.top)
        for ref, commit in branches.items():
            _merge(git, ref, commit, root)
        yield str(root)


def _merge(git: Git, ref: str, commit: str, root: Path) -> None:
    try:
        git("merge", "--quiet", "--no-ff", "--no-edit", "--no-gpg-sign", "--no-verify-signatures", commit)
    except GitError:
        paths = [Path(git.folder, path) for path in fields(git("diff", "--name-only", "-z", "--diff-filter=U"))]
        if not paths:
            raise
        raise MergeConflict(ref, {os.path.relpath(path, root): _first_conflict(path) for path in paths}) from None


def _first_conflict(path: Path) -> int:
    if not path.is_file():
        return 1
    lines = path.read_bytes().split(b"\n")
    return next((number for number, line in enumerate(lines, 1) if line.startswith(b"<<<<<<< ")), 1)
