"""A folder as git sees it: through its own repository, or through our store if it has none."""

import os
from zlib import crc32

from verifier import hosts
from verifier.workspace import objects
from verifier.workspace.git import Git, GitError
from verifier.workspace.location import work_trees_above

# What installing and running tests leave behind. Unless git tracks it, it is nobody's work.
BY_PRODUCTS = (
    "__pycache__/",
    "*.py[co]",
    "*.egg-info/",
    ".coverage",
    ".DS_Store",
    ".eslintcache",
    ".gradle/",
    ".hypothesis/",
    ".mypy_cache/",
    ".nox/",
    ".nyc_output/",
    ".pytest_cache/",
    ".ruff_cache/",
    ".tox/",
    ".venv",
    "node_modules",
)
# Folders of these names may hold source, unless the file that tells otherwise is there.
_BULK = {"target": ("Cargo.toml", "pom.xml"), "venv": ("venv/pyvenv.cfg",), "env": ("env/pyvenv.cfg",)}


class Checkout:
    def __init__(self, root: str, store: str, *, as_plain_folder: bool = False) -> None:
        self.root, self.store = root, store
        objects.prepare(store)
        found = None if as_plain_folder else _repository(root)
        self.is_repository = found is not None
        if found:
            self.top, git_folder, borrowed = found
            self.index = f"{git_folder}/index"
            objects.borrow(store, borrowed)
        else:
            self.top, git_folder = root, store
            self.index = f"{store}/indexes/{crc32(os.fsencode(root)):08x}"
        self.prefix = "" if root == self.top else f"{os.path.relpath(root, self.top)}/"
        """The way from the top of the work tree to the root."""
        variables = {"GIT_DIR": git_folder, "GIT_WORK_TREE": self.top, "GIT_OBJECT_DIRECTORY": f"{store}/objects"}
        self.git = Git(self.top, variables)

    def exclusions(self, generated: tuple[str, ...]) -> list[str]:
        """Options for `git ls-files` that leave out what is not the project's own."""
        bulk = [name for name, signs in _BULK.items() if any(os.path.exists(f"{self.root}/{sign}") for sign in signs)]
        folders = [f"/{_escaped(self.prefix + folder)}/" for folder in (*generated, *bulk)]
        patterns = (*BY_PRODUCTS, *(f"**/{folder}/" for folder in hosts.WORKTREE_FOLDERS), *folders)
        return ["--exclude-standard", *(f"--exclude={pattern}" for pattern in patterns)]


def is_generated(path: str, generated: tuple[str, ...]) -> bool:
    is_in_worktree = any(f"/{folder}/" in f"/{path}/" for folder in hosts.WORKTREE_FOLDERS)
    return is_in_worktree or any(f"{path}/".startswith(f"{folder}/") for folder in generated)


def _repository(root: str) -> tuple[str, str, str] | None:
    """The top of the work tree, its git folder and its objects."""
    if not next(work_trees_above(root), None):
        return None
    git = Git(root)
    try:
        answer = git("rev-parse", "--show-toplevel", "--absolute-git-dir", "--git-path", "objects")
    except GitError as error:
        if "not a git repository" in str(error):
            return None
        raise
    top, git_folder, borrowed = os.fsdecode(answer).removesuffix("\n").split("\n")
    # A repository that ignores the whole project, as one of dotfiles does, would show no change in it.
    if top != root and git.using(GIT_LITERAL_PATHSPECS="0")("check-ignore", root, check=False):
        return None
    return top, git_folder, os.path.join(root, borrowed)


def _escaped(path: str) -> str:
    return "".join(f"\\{character}" if character in "*?[\\ " else character for character in path)
