"""Puts files back. What is replaced is first copied as it is, so an undo depends on no snapshot and no filter."""

import hashlib
import os
import shutil
import stat
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from verifier.errors import CannotJudge
from verifier.model.snapshot import Snapshot
from verifier.store.files import read_json, write_json
from verifier.workspace.trees import Workspace

CHANGED_SINCE = "it has changed since"


@dataclass
class FileStep:
    root: str
    path: str
    source: Path | None
    """This is what is to be there. None removes the file."""
    has_changed: bool = False
    refusal: str | None = None
    doubt: str | None = None
    """This is a reason to refuse the step, unless it is forced."""
    is_move: bool = False
    """The source is a file of the workspace, which is renamed."""
    needs: "FileStep | None" = None
    """This is the step that saves the file which this one removes."""

    @property
    def place(self) -> Path:
        return Path(self.root, self.path)


def steps_to_snapshot(
    workspace: Workspace, start_tree: str, end_tree: str | None, paths: Iterable[str], staging: Path
) -> list[FileStep]:
    """Return the steps from the present files to `start_tree`. With no `end_tree`, any file may hold later work."""
    start, now = workspace.entries(start_tree), workspace.entries(workspace.snapshot()["tree"])
    end = workspace.entries(end_tree) if end_tree else {}
    files = set(workspace.paths(start_tree))
    wanted = {path for path in paths if start.get(path) != now.get(path) and (path in files or path not in start)}
    attributes = {path for path in start if os.path.basename(path) == ".gitattributes"}
    empty = workspace.git("mktree").decode().strip()
    lost = workspace.export(workspace.overlay(empty, start_tree, wanted | attributes), staging)
    steps = []
    for path in sorted(wanted):
        source = staging / path if path in start else None
        step = FileStep(workspace.root, path, source)
        is_ignored_now = path not in now and _fingerprint(step) is not None
        step.has_changed = now.get(path) != end.get(path) or is_ignored_now
        if path in lost:
            step.refusal = "it is a large file, and no copy of that version is left"
        elif step.source:
            _keep_permissions(step.place, step.source)
            if is_ignored_now and _fingerprint(step) == _fingerprint_of(step.source):
                continue
        steps.append(step)
    return steps


def steps_to_ignored(workspace: Workspace, snapshot: Snapshot, paths: Iterable[str], staging: Path) -> list[FileStep]:
    """Return the steps that put these ignored files back as the snapshot has them, with their permissions."""
    ignored = workspace.ignored_files(snapshot)
    staging.mkdir(0o700, parents=True, exist_ok=True)
    steps = []
    for path in sorted(set(paths).intersection(ignored.changed())):
        source = staging / f"ignored-{os.urandom(8).hex()}"
        step = FileStep(workspace.root, path, source)
        copy, mode = ignored.copy_of(path), ignored.files[path].mode
        if copy is None:
            step.refusal = "git ignores it, and no copy of it was kept"
        elif stat.S_ISLNK(mode):
            source.symlink_to(os.fsdecode(Path(copy).read_bytes()))
        else:
            shutil.copyfile(copy, source)
            source.chmod(stat.S_IMODE(mode))
        steps.append(step)
    return steps


def steps_to_undo(saved: Path) -> list[FileStep]:
    record = read_json(f"{saved}/files.json")
    if record is None:
        raise CannotJudge(f"{saved}/files.json is gone")
    steps = []
    for number, file in enumerate(record["files"]):
        copy = saved / str(number) if file["before"] else None
        step = FileStep(file["root"], file["path"], copy)
        present = _fingerprint(step)
        step.has_changed = present != file["after"]
        if present != file["before"]:
            steps.append(step)
    for move in record.get("moves", ()):
        source = Path(move["root"], move["to"])
        if os.path.lexists(source):
            steps.append(FileStep(move["root"], move["from"], source, is_move=True))
    return steps


def refuse_unsafe(steps: list[FileStep], *, force: bool) -> None:
    for step in steps:
        doubt = CHANGED_SINCE if step.has_changed else step.doubt
        if doubt and not force:
            verb = "replaces" if step.source else "removes"
            step.refusal = step.refusal or f"{doubt}; --force {verb} it"
    # A refusal may keep a file in the way of another step, so this goes on until there is no new one.
    while refusals := _new_refusals(steps):
        for step, refusal in refusals:
            step.refusal = refusal


def carry_out(steps: list[FileStep], saved: Path, *, kept_folders: Collection[Path] = ()) -> None:
    """Copy the present files into the new folder `saved`, and only then change them.

    A folder goes with its last file, unless it is one of `kept_folders`.
    """
    saved.mkdir(0o700, parents=True)
    moves = [(step, step.source) for step in steps if step.is_move and step.source]
    vacated = {source for _, source in moves}
    steps = [step for step in steps if not step.is_move]
    files = []
    for number, step in enumerate(steps):
        before = None if step.place in vacated else _fingerprint(step)
        if before:
            shutil.copy2(step.place, saved / str(number), follow_symlinks=False)
        after = _fingerprint_of(step.source) if step.source else None
        files.append({"root": step.root, "path": step.path, "before": before, "after": after})
    moved = [{"root": step.root, "from": str(source.relative_to(step.root)), "to": step.path} for step, source in moves]
    write_json(f"{saved}/files.json", {"files": files, "moves": moved}, durable=True)
    for step in steps:
        if not step.source:
            _remove(step.root, step.place, kept_folders)
    for step, source in moves:
        _make_way(step.place)
        shutil.move(source, step.place)
        _remove(step.root, source, kept_folders)
    for step in steps:
        if step.source:
            _put(step.source, step.place)


def _new_refusals(steps: list[FileStep]) -> list[tuple[FileStep, str]]:
    accepted = [step for step in steps if not step.refusal]
    removed = {step.place for step in accepted if not step.source}
    refusals = []
    for step in accepted:
        if step.needs and step.needs.refusal:
            refusals.append((step, f"it was moved from {step.needs.path}, which cannot be put back"))
        elif step.is_move and os.path.lexists(step.place) and step.place not in removed:
            refusals.append((step, f"something else is in its place, so it stays at {step.source}"))
        elif obstacle := _obstacle(step, removed):
            refusals.append((step, obstacle))
    return refusals


def _obstacle(step: FileStep, removed: set[Path]) -> str | None:
    if blocker := _blocker(step):
        if blocker in removed:
            return None
        return f"{blocker} is a link or a file, not a folder"
    if step.place.is_dir() and not step.place.is_symlink():
        inside = (path for path in step.place.rglob("*") if path.is_symlink() or not path.is_dir())
        if step.source and removed.issuperset(inside):
            return None
        return "a folder with other files is in its place"
    if os.path.lexists(step.place) and _fingerprint(step) is None:
        return "something that is not a file is in its place"
    return None


def _blocker(step: FileStep) -> Path | None:
    """Return the first link or file on the way to the path."""
    for folder in reversed(Path(step.path).parents):
        place = step.root / folder
        if place.is_symlink() or (place.exists() and not place.is_dir()):
            return place
    return None


def _fingerprint(step: FileStep) -> str | None:
    if _blocker(step):
        return None
    return _fingerprint_of(step.place)


def _fingerprint_of(place: Path) -> str | None:
    if place.is_symlink():
        return f"link {os.readlink(place)}"
    if not place.is_file():
        return None
    with place.open("rb") as file:
        return f"{place.stat().st_mode:o} {hashlib.file_digest(file, 'sha256').hexdigest()}"


def _keep_permissions(place: Path, source: Path) -> None:
    """Give the source the file's present permissions, since a private file must stay private.

    A snapshot knows only whether a file is executable.
    """
    if all(path.is_file() and not path.is_symlink() for path in (place, source)):
        mode = stat.S_IMODE(place.stat().st_mode) & 0o666
        if source.stat().st_mode & stat.S_IXUSR:
            mode |= (mode & 0o444) >> 2  # Whoever may read it may run it.
        source.chmod(mode)


def _remove(root: str, place: Path, kept_folders: Collection[Path]) -> None:
    place.unlink(missing_ok=True)
    with suppress(OSError):
        for folder in place.relative_to(root).parents[:-1]:
            if root / folder in kept_folders:
                break
            (root / folder).rmdir()


def _make_way(place: Path) -> None:
    if place.is_dir() and not place.is_symlink():
        for folder, _, _ in os.walk(place, topdown=False):
            os.rmdir(folder)
    place.parent.mkdir(parents=True, exist_ok=True)


def _put(source: Path, place: Path) -> None:
    _make_way(place)
    draft = place.with_name(f".verifier-{os.urandom(4).hex()}.tmp")
    try:
        if not source.is_symlink():
            draft.touch(0o600)  # Nobody else may read a private file while it is written.
        shutil.copy(source, draft, follow_symlinks=False)
        draft.replace(place)
    finally:
        draft.unlink(missing_ok=True)
