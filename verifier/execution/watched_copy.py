"""Runs a program on a copy and sees what it writes there. Nobody else writes to a copy, so the writes are its own."""

import os
import shutil
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from verifier.errors import CannotJudge
from verifier.execution.empty_folders import birth_times
from verifier.execution.model import Execution
from verifier.execution.originals import IndexEntries, differing_entries, parse_index
from verifier.workspace.folders import is_dependency
from verifier.workspace.git import Git, records

Outcome = Execution | CannotJudge
"""An outcome is a result or an error. A program that ran out of time has no result, but may have written files."""


@dataclass(frozen=True, slots=True)
class WatchedCopy:
    root: Path
    outcome: Outcome
    written: set[str]
    """The program added, changed or removed these files and links."""
    added: set[str]
    restaged: set[str]
    """The program changed the entries of these paths in git's index."""
    moved_head: bool


def attempt(run: Callable[[], Execution]) -> Outcome:
    try:
        return run()
    except CannotJudge as error:
        return error


def watch(root: Path, top: Path, index: IndexEntries, run: Callable[[], Execution]) -> WatchedCopy:
    """Call `run` on the copy at `root`, whose repository at `top` is first given the entries `index`."""
    git = Git(str(top), {"GIT_DIR": str(top / ".git")})
    if index:
        git("read-tree", "--empty", check=False)
        git("update-index", "-z", "--index-info", stdin=index_lines(index, index), check=False)

    def entries() -> IndexEntries:
        return parse_index(git("ls-files", "-z", "--stage", check=False))

    def head() -> bytes:
        return git("rev-parse", "HEAD", "--symbolic-full-name", "HEAD", check=False)

    files_before, entries_before, head_before = _survey(root), entries(), head()
    outcome = attempt(run)
    files = _survey(root)
    written = {path for path in files.keys() | files_before.keys() if files.get(path) != files_before.get(path)}
    restaged = differing_entries(entries_before, entries())
    return WatchedCopy(root, outcome, written, files.keys() - files_before.keys(), restaged, head() != head_before)


def index_lines(entries: IndexEntries, paths: Iterable[str]) -> bytes:
    lines = []
    for path in paths:
        lines += [f"{entry}\t{path}" for entry in entries.get(path, ())]
    return records(lines)


def rewind(copy: Path, staged: Path, paths: Collection[str], new_folders: Collection[str]) -> None:
    """Make the paths in a copy as they are in `staged`, since it was made from a workspace that a run had changed."""
    # A link in the copy may lead out of it.
    inside = [path for path in paths if (copy / path).parent.resolve().is_relative_to(copy)]
    for path in inside:
        file, original = copy / path, staged / path
        if (file.is_symlink() and not original.is_symlink()) or (file.is_file() and not file.is_symlink()):
            file.unlink()
    for folder in sorted(new_folders, reverse=True):
        if (copy / folder).resolve() == copy / folder and (copy / folder).is_dir() and not os.listdir(copy / folder):
            (copy / folder).rmdir()
    for path in inside:
        file, original = copy / path, staged / path
        if os.path.lexists(file) or not (original.is_symlink() or original.is_file()):
            continue
        file.parent.mkdir(parents=True, exist_ok=True)
        if original.is_symlink():
            file.touch()  # An ignored link that the run removed. The link itself could be written through.
        else:
            shutil.copy(original, file)


def folders_made_since(root: str, paths: Iterable[str], moment: float) -> set[str]:
    """Return the folders on the way to the paths that are known to be newer than `moment`."""
    folders: set[str] = set()
    for path in paths:
        folders.update(f"{root}/{folder}" for folder in Path(path).parents[:-1])
    births = birth_times(sorted(folders))
    return {folder.removeprefix(f"{root}/") for folder, birth in births.items() if birth > moment}


def _survey(root: Path) -> dict[str, tuple[int, int, int]]:
    found = {}
    for folder, subfolders, files in os.walk(root):
        links = [name for name in subfolders if os.path.islink(f"{folder}/{name}")]
        subfolders[:] = [name for name in subfolders if name != ".git" and not is_dependency(Path(folder, name))]
        for name in files + links:
            status = os.lstat(f"{folder}/{name}")
            found[f"{folder}/{name}".removeprefix(f"{root}/")] = (status.st_ino, status.st_size, status.st_ctime_ns)
    return found
