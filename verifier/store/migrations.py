"""Brings what an earlier release stored to today's form when it is read."""

from __future__ import annotations

import os
import time

from verifier.model.project import STATE_NAME
from verifier.store.files import Lock, names_in, read_bytes, remove, write_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.model.aliases import Json
    from verifier.model.project import Project
    from verifier.model.verdict import StoredVerdict

OLD_WORKER_SECONDS = 86_400
"""For so long after the move, a worker of the old release may still be writing to the old folder."""
_NOT_MOVED = ("launcher", ".gitignore")
_SIGNS = {"runs", "queue"}
"""A folder with one of these is ours. They move last, so that a move which broke off is still noticed."""


def move_state(project: Project) -> None:
    """Move the state that release 0.1 kept in the work tree to the user's folder. A move that broke off goes on."""
    old = f"{project.root}/{STATE_NAME}"
    if _SIGNS.isdisjoint(_movable_names(old)) or _is_settled(project):
        return
    os.makedirs(project.user_folder, 0o700, exist_ok=True)
    os.makedirs(project.state, 0o700, exist_ok=True)
    with Lock(f"{project.state}/migration.lock"):
        _pin_alternates(f"{old}/snapshots/objects")
        for name in sorted(_movable_names(old), key=_SIGNS.__contains__):
            _merge(f"{old}/{name}", f"{project.state}/{name}")
        if not os.path.exists(f"{project.state}/migrated"):
            write_bytes(f"{project.state}/migrated", b"")
        for name in _NOT_MOVED:
            remove(f"{old}/{name}")
        try:
            os.rmdir(old)
        except OSError:  # It may be a link, or be gone already.
            return


def _is_settled(project: Project) -> bool:
    """Return whether the state is past taking in files from the work tree, which a sandboxed agent can write."""
    try:
        return time.time() - os.path.getmtime(f"{project.state}/migrated") > OLD_WORKER_SECONDS
    except FileNotFoundError:
        has_begun = os.path.exists(f"{project.state}/migration.lock")
        return not has_begun and bool(names_in(project.runs))


def upgrade_job(stored: Json) -> Json:
    if stored.get("kind") == "gate":
        return stored | {"kind": "team_check"}
    return stored


def upgrade_contract(stored: Json) -> Json:
    """Add to a pinned contract's policy the compiled globs that it lacks."""
    policy = stored.get("policy")
    if not policy or "write_globs" in policy:
        return stored
    from verifier.analysis.globs import compile_write_globs

    return stored | {"policy": policy | {"write_globs": compile_write_globs(policy["write"] or ())}}


def upgrade_verdict(project: Project, verdict: StoredVerdict) -> bool:
    """Point the verdict at its logs and last words where they are now, and return whether that changed it."""
    has_changed = False
    for check in verdict["checks"]:
        if (log := _present_path(project, check.get("log"))) != check.get("log"):
            check["log"], has_changed = log, True
    evidence = verdict["evidence"]
    if (words := _present_path(project, evidence["message"])) != evidence["message"]:
        evidence["message"], has_changed = words, True
    return has_changed


def _present_path(project: Project, path: str | None) -> str | None:
    _, is_in_state, inside = (path or "").rpartition(f"/{STATE_NAME}/runs/")
    if not is_in_state:
        return path
    return f"{project.runs}/{inside}"


def _movable_names(folder: str) -> list[str]:
    try:
        return [name for name in os.listdir(folder) if name not in _NOT_MOVED]
    except (FileNotFoundError, NotADirectoryError):
        return []


def _pin_alternates(objects: str) -> None:
    """Make the paths of borrowed repositories absolute. Each is in quotes, and may be relative to `objects`."""
    lines = (read_bytes(f"{objects}/info/alternates") or b"").splitlines(keepends=True)
    if not lines:
        return
    pinned = []
    for line in lines:
        base, rest = os.path.realpath(objects), line[1:]
        if rest.startswith(b"/"):
            pinned.append(line)
            continue
        while rest.startswith(b"../"):
            base, rest = os.path.dirname(base), rest.removeprefix(b"../")
        quoted = base.rstrip("/").replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
        pinned.append(b'"' + os.fsencode(quoted) + b"/" + rest)
    write_bytes(f"{objects}/info/alternates", b"".join(pinned))


def _merge(source: str, target: str) -> None:
    """Move a file or folder. Of two files with one name, the newer stays."""
    if not os.path.lexists(target):
        _move(source, target)
    elif os.path.isdir(source) and not os.path.islink(source):
        for name in os.listdir(source):
            _merge(f"{source}/{name}", f"{target}/{name}")
        os.rmdir(source)
    elif os.path.getmtime(source) > os.path.getmtime(target):
        _move(source, target)
    else:
        remove(source)


def _move(source: str, target: str) -> None:
    import shutil

    # Between disks a move is a copy, and half of a file must not pass for the whole.
    shutil.move(source, target, copy_function=_copy_whole)


def _copy_whole(source: str, target: str) -> None:
    import shutil

    draft = f"{os.path.dirname(target)}/.{os.path.basename(target)}.tmp"
    shutil.copy2(source, draft)
    os.replace(draft, target)
