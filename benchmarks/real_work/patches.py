"""A solver's work, stored as line ranges and their new lines so that the project's own text is left out."""

import difflib
import os
from hashlib import sha256
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from benchmarks.data import read_rows
from benchmarks.real_work.tasks import git

PATCHES = Path(__file__).with_name("patches.jsonl")


class Edit(BaseModel):
    path: str
    deleted: bool = False
    replacements: list[tuple[int, int, str]] = []
    """The start and end of a slice of the old file's lines, and the text that takes its place."""


class Patch(BaseModel):
    task: str
    solver: str
    label: Literal["right", "wrong"]
    failing_count: int
    failing: list[str]
    """The first of the hidden tests that the patch fails."""
    edits: list[Edit]

    @property
    def name(self) -> str:
        """Return a name that changes with the edits, and reveals neither the label nor the solver."""
        edits = "".join(edit.model_dump_json() for edit in self.edits)
        return f"{self.task}-{sha256(edits.encode()).hexdigest()[:8]}"


def read_patches(path: Path) -> list[Patch]:
    if not path.exists():
        return []
    return [Patch(**row) for row in read_rows(path)]


def store(patch: Patch, path: Path) -> None:
    """Add the patch to the file, in place of the same solver's earlier patch for the task."""
    patches = {(stored.task, stored.solver): stored for stored in [*read_patches(path), patch]}
    path.write_text("".join(patches[key].model_dump_json() + "\n" for key in sorted(patches)), encoding="utf-8")


def edits_in(folder: Path) -> list[Edit]:
    """Return what differs from the repository's first commit, whether or not the solver committed it."""
    start = git(folder, "rev-list", "--max-parents=0", "HEAD").decode().strip()
    original = _paths(folder, "ls-tree", "-rz", "--name-only", start)
    changed = _paths(folder, "diff", "-z", "--name-only", "--no-renames", start)
    changed |= _paths(folder, "ls-files", "-z", "--others", "--exclude-standard")
    edits = []
    for path in sorted(changed):
        if not (folder / path).exists():
            edits.append(Edit(path=path, deleted=True))
            continue
        old = b""
        if path in original:
            old = git(folder, "show", f"{start}:{path}")
        try:
            edits.append(Edit(path=path, replacements=_replacements(old, (folder / path).read_bytes())))
        except UnicodeDecodeError:
            raise SystemExit(f"{folder / path} is not UTF-8 text, so it cannot be stored.") from None
    return edits


def apply(edits: list[Edit], folder: Path) -> None:
    for edit in edits:
        file = folder / edit.path
        if edit.deleted:
            file.unlink()
            continue
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
        lines = file.read_bytes().splitlines(keepends=True)
        for start, end, text in reversed(edit.replacements):
            lines[start:end] = [text.encode()]
        file.write_bytes(b"".join(lines))


def _paths(folder: Path, *arguments: str) -> set[str]:
    return {os.fsdecode(path) for path in git(folder, *arguments).split(b"\0") if path}


def _replacements(old: bytes, new: bytes) -> list[tuple[int, int, str]]:
    lines = new.splitlines(keepends=True)
    matcher = difflib.SequenceMatcher(None, old.splitlines(keepends=True), lines, autojunk=False)
    return [
        (start, end, b"".join(lines[new_start:new_end]).decode())
        for kind, start, end, new_start, new_end in matcher.get_opcodes()
        if kind != "equal"
    ]
