"""Presents a folder as git sees it: through its own repository, or through our store if it has none."""

import os
from collections.abc import Mapping
from zlib import crc32

from verifier import hosts
from verifier.runners.toolchains import BUILD_FOLDERS, CACHE_FOLDERS
from verifier.store.spelling import composed, folded
from verifier.workspace import objects
from verifier.workspace.git import Git, GitError
from verifier.workspace.location import work_trees_above

# What installing, running tests and jj leave behind. Unless git tracks it, it is nobody's work.
BY_PRODUCTS = (
    "__pycache__/",
    "*.py[co]",
    "*.egg-info/",
    ".coverage",
    ".DS_Store",
    ".eslintcache",
    ".jj/",
    ".nyc_output/",
    *(f"{folder}/" for folder in CACHE_FOLDERS),
    ".venv",
    "node_modules",
)
# Folders of these names may hold source, unless the file that tells otherwise is there.
_BULK = BUILD_FOLDERS | {"venv": ("venv/pyvenv.cfg",), "env": ("env/pyvenv.cfg",)}


class Checkout:
    def __init__(
        self, root: str, store: str, session: Mapping[str, str] | None = None, *, as_plain_folder: bool = False
    ) -> None:
        self.root, self.store, self.session = root, store, session
        self.key = f"{crc32(os.fsencode(root)):08x}"
        """This names what the store has for this folder alone."""
        self.prefix = ""
        """This is the way from the top of the work tree to the root, as git spells it."""
        objects.prepare(store)
        found = None
        if not as_plain_folder:
            found = _repository(Git(root, session=session))
        self.is_repository = found is not None
        if found:
            self.top, self.prefix, git_folder, borrowed = found
            self.index = f"{git_folder}/index"
            objects.borrow(store, borrowed)
        else:
            self.top, git_folder = root, store
            self.index = f"{store}/indexes/{self.key}"
        variables = {"GIT_DIR": git_folder, "GIT_WORK_TREE": self.top, "GIT_OBJECT_DIRECTORY": f"{store}/objects"}
        self.git = Git(self.top, variables, session)

    def exclusions(self, generated: tuple[str, ...]) -> list[str]:
        """Return options for `git ls-files` that leave out what is not the project's own."""
        bulk = [name for name, signs in _BULK.items() if any(os.path.exists(f"{self.root}/{sign}") for sign in signs)]
        folders = [f"/{_escaped(self.prefix + folder)}/" for folder in (*generated, *bulk)]
        patterns = (*BY_PRODUCTS, *(f"**/{folder}/" for folder in hosts.WORKTREE_FOLDERS), *folders)
        return ["--exclude-standard", *(f"--exclude={pattern}" for pattern in patterns)]


def is_generated(path: str, generated: tuple[str, ...]) -> bool:
    is_in_worktree = any(f"/{folder}/" in f"/{path}/" for folder in hosts.WORKTREE_FOLDERS)
    return is_in_worktree or any(f"{path}/".startswith(f"{folder}/") for folder in generated)


def _repository(git: Git) -> tuple[str, str, str, str] | None:
    """Return the top of the work tree, the way from there to git's folder, the git folder and its objects."""
    root = git.folder
    if not next(work_trees_above(root), None):
        return None
    try:
        answer = git("rev-parse", "--show-toplevel", "--show-prefix", "--absolute-git-dir", "--git-path", "objects")
    except GitError as error:
        if "not a git repository" in str(error):
            return None
        raise
    top, prefix, git_folder, borrowed = os.fsdecode(answer).removesuffix("\n").split("\n")
    # A repository that ignores the whole project, as one of dotfiles does, would show no change in it.
    if prefix and git.using(GIT_LITERAL_PATHSPECS="0")("check-ignore", f"{top}/{prefix[:-1]}", check=False):
        return None
    # Git may spell the top in another letter case or Unicode form. Callers compare it with the root.
    above = os.path.normpath(root + "/.." * prefix.count("/"))
    if folded(above) == folded(top):
        top = above
    return top, _as_listed(top, prefix), git_folder, os.path.join(root, borrowed)


def _as_listed(top: str, prefix: str) -> str:
    """Return the prefix in the letter case of the folders' own names.

    On Linux, git repeats the case that it was given.
    """
    listed = ""
    for name in prefix.split("/")[:-1]:
        names = os.listdir(f"{top}/{listed}")
        if composed(name) not in map(composed, names):
            name = next((spelling for spelling in names if folded(spelling) == folded(name)), name)
        listed += f"{name}/"
    return listed


def _escaped(path: str) -> str:
    return path.translate({ord(special): f"\\{special}" for special in "*?[\\ "})
