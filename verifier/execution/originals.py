"""Records the user's files before a program runs in the workspace, so that they can be put back afterwards.

The record is on disk while the program runs. If this process is killed, a later one finds it.
"""

import dataclasses
import os
import pickle
import shutil
import stat
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from zlib import crc32

from verifier.errors import CannotJudge
from verifier.execution.ignored_data import IgnoredData, mirror_ignored_data
from verifier.execution.model import Program
from verifier.model.snapshot import Snapshot
from verifier.store.files import names_in, read_bytes, remove, try_lock, write_bytes
from verifier.workspace import Workspace
from verifier.workspace.git import fields
from verifier.workspace.large_files import LARGE_BYTES
from verifier.workspace.objects import draft

_MAX_CONVERTED_BYTES = 50_000_000
_COARSEST_CLOCK_SECONDS = 2
_USUAL_MODES = (stat.S_IFREG | 0o644, stat.S_IFREG | 0o755)

IndexEntries = dict[str, list[str]]
"""This maps each path, from the top of the repository, to the mode, object and stage of its entries."""


@dataclass
class FilesBeforeRun:
    program: Program
    snapshot: Snapshot
    began: float = 0
    modes: dict[str, int] = field(default_factory=dict)
    """These are the permissions that a snapshot does not hold."""
    folder_modes: dict[str, int] = field(default_factory=dict)
    converted: dict[str, str] = field(default_factory=dict)
    """This maps each file that git converts, by its line ends or a filter, to the object with its exact bytes."""
    data: IgnoredData = field(default_factory=IgnoredData)
    index_file: str = ""
    index: bytes = b""

    def stage(self, workspace: Workspace, paths: Collection[str], folder: Path) -> set[str]:
        """Write the paths that existed into `folder` as they were, and return those of which no copy was kept."""
        tree = self.snapshot["tree"]
        recorded = set(workspace.paths(tree))
        attributes = {path for path in recorded if os.path.basename(path) == ".gitattributes"}
        empty = workspace.git("mktree").decode().strip()
        lost = set(workspace.export(workspace.overlay(empty, tree, {*paths, *attributes}), folder))
        for path in recorded.intersection(paths) - lost:
            file = folder / path
            if path in self.converted:
                file.write_bytes(workspace.git("cat-file", "blob", self.converted[path]))
            if not file.is_symlink():
                usual = 0o755 if file.stat().st_mode & stat.S_IXUSR else 0o644
                file.chmod(self.modes.get(path, usual))
        ignored = workspace.ignored_files(self.snapshot)
        for path in (ignored.files.keys() | self.data.stamps.keys()) & set(paths):
            file = folder / path
            if path in self.data.stamps:
                copy, mode = self.data.copy_of(path), self.data.stamps[path][1]
            else:
                copy, mode = ignored.copy_of(path), ignored.files[path].mode
            if copy is None:
                lost.add(path)
                continue
            file.parent.mkdir(parents=True, exist_ok=True)
            if stat.S_ISLNK(mode):
                file.symlink_to(os.fsdecode(Path(copy).read_bytes()))
            else:
                shutil.copyfile(copy, file)
                file.chmod(stat.S_IMODE(mode))
        return lost

    def touched(self, workspace: Workspace, now: Snapshot) -> set[str]:
        """Return the paths that anyone has written since, even if the content is the same again."""
        before, ignored = self.snapshot["tree"], workspace.ignored_files(self.snapshot)
        existed = {*workspace.paths(before), *ignored.files}
        differing: set[str] = set()
        for change in workspace.diff(before, now["tree"]):
            differing.update(change.paths)
        touched = set()
        for path in existed | differing:
            try:
                status = os.lstat(f"{workspace.root}/{path}")
            except OSError:
                # A sparse checkout lacks files of the snapshot.
                if path in differing or path in ignored.files:
                    touched.add(path)
                continue
            if path in differing:
                # An older file is new to the snapshot only by an edit of .gitignore.
                if path in existed or status.st_ctime > self.began - _COARSEST_CLOCK_SECONDS:
                    touched.add(path)
            elif status.st_ctime > self.began and not stat.S_ISDIR(status.st_mode):
                touched.add(path)
        return touched.union(ignored.changed(), self.data.changed()) - self.data.whole_folders

    def index_entries(self, workspace: Workspace) -> IndexEntries:
        if not self.index:
            return {}
        with draft(workspace.store) as file:
            Path(file).write_bytes(self.index)
            return parse_index(workspace.git("ls-files", "-z", "--stage", GIT_INDEX_FILE=file))

    def restaged(self, workspace: Workspace) -> set[str]:
        """Return the paths whose entries in git's index have changed."""
        if not self.index_file or (read_bytes(self.index_file) or b"") == self.index:
            return set()
        return differing_entries(self.index_entries(workspace), parse_index(workspace.git("ls-files", "-z", "--stage")))


def record_originals(workspace: Workspace, program: Program, snapshot: Snapshot) -> FilesBeforeRun:
    """Record the workspace's files before a run. `snapshot` must have just been taken, with `keep`."""
    originals = FilesBeforeRun(program, snapshot)
    converted = {}
    for line in fields(workspace.git("ls-tree", "-r", "-t", "-z", "--long", snapshot["tree"])):
        about, _, path = line.partition("\t")
        try:
            status = os.lstat(f"{workspace.root}/{path}")
        except OSError:
            continue
        if stat.S_ISDIR(status.st_mode):
            originals.folder_modes[path] = stat.S_IMODE(status.st_mode)
        if not stat.S_ISREG(status.st_mode):
            continue
        if status.st_mode not in _USUAL_MODES:
            originals.modes[path] = stat.S_IMODE(status.st_mode)
        if about.split()[-1] != str(status.st_size) and status.st_size <= LARGE_BYTES and "\n" not in path:
            converted[path] = status.st_size
    originals.data = mirror_ignored_data(workspace, snapshot)
    originals.converted = _store_exactly(workspace, converted)
    if workspace.is_repository:
        index_file = os.fsdecode(workspace.git("rev-parse", "--git-path", "index")).removesuffix("\n")
        originals.index_file = os.path.join(workspace.top, index_file)
        originals.index = read_bytes(originals.index_file) or b""
    originals.began = time.time()
    return originals


@contextmanager
def on_record(workspace: Workspace, originals: FilesBeforeRun) -> Iterator[None]:
    """Keep the record on disk, and locked, until the block ends. An interrupt leaves it there."""
    folder = _folder(workspace)
    name = os.urandom(8).hex()
    try:
        os.makedirs(folder, 0o700, exist_ok=True)
        # It is locked before it has the name by which others find it.
        write_bytes(f"{folder}/.{name}", pickle.dumps(originals))
        lock = try_lock(f"{folder}/.{name}")
        os.rename(f"{folder}/.{name}", f"{folder}/{name}")
    except OSError as error:
        raise CannotJudge(f"cannot record the files before {originals.program.name} runs: {error}") from None
    assert lock is not None
    with _settling(f"{folder}/{name}", lock):
        yield


@contextmanager
def sole_run(workspace: Workspace) -> Iterator[bool]:
    """Hold the workspace for one run, or give False if any process has it."""
    try:
        os.makedirs(_folder(workspace), 0o700, exist_ok=True)
        lock = try_lock(f"{_folder(workspace)}/.lock")
    except OSError as error:
        raise CannotJudge(f"cannot record the files of {workspace.root}: {error}") from None
    try:
        yield lock is not None
    finally:
        if lock is not None:
            os.close(lock)


def interrupted_runs(workspace: Workspace) -> Iterator[FilesBeforeRun]:
    """Yield the record of each run whose process died. It is removed when the next one is asked for."""
    folder = _folder(workspace)
    for name in names_in(folder):
        try:
            lock = try_lock(f"{folder}/{name}", flags=0)
        except FileNotFoundError:
            continue
        if lock is None:
            continue
        with _settling(f"{folder}/{name}", lock):
            originals = None
            # Its owner may have just removed it, and another release may have written it.
            with suppress(Exception):
                originals = pickle.loads(Path(folder, name).read_bytes())
                originals.program = _with_defaults(originals.program)
            if originals:
                yield originals


def _with_defaults(program: Program) -> Program:
    """Return a stored program with the fields that were not there when it was stored."""
    names = (known.name for known in dataclasses.fields(Program))
    return Program(**{name: getattr(program, name) for name in names if hasattr(program, name)})


def parse_index(listing: bytes) -> IndexEntries:
    entries: IndexEntries = {}
    for line in fields(listing):
        about, _, path = line.partition("\t")
        entries.setdefault(path, []).append(about)
    return entries


def differing_entries(one: IndexEntries, other: IndexEntries) -> set[str]:
    return {path for path in one.keys() | other.keys() if one.get(path) != other.get(path)}


@contextmanager
def _settling(record: str, lock: int) -> Iterator[None]:
    try:
        yield
        remove(record)
    except CannotJudge:
        remove(record)
        raise
    finally:
        os.close(lock)


def _folder(workspace: Workspace) -> str:
    return f"{workspace.store}/running/{crc32(os.fsencode(workspace.root)):08x}"


def _store_exactly(workspace: Workspace, sizes: dict[str, int]) -> dict[str, str]:
    paths, room = [], _MAX_CONVERTED_BYTES
    for path in sorted(sizes, key=sizes.__getitem__):
        room -= sizes[path]
        if room >= 0:
            paths.append(path)
    if not paths:
        return {}
    listing = os.fsencode("".join(f"{workspace.root}/{path}\n" for path in paths))
    # Git stops at a file that has just gone, and the snapshot's version then has to do.
    names = workspace.git("hash-object", "-w", "--no-filters", "--stdin-paths", stdin=listing, check=False)
    return dict(zip(paths, names.decode().split(), strict=False))
