"""Plans the steps that undo an agent's changes to one work tree, and lose nothing that was not its own."""

import os
from collections.abc import Iterable
from pathlib import Path

from verifier.model.snapshot import Snapshot
from verifier.model.verdict import StoredRestore, StoredTree
from verifier.workspace.git import fields, records
from verifier.workspace.ignored import IgnoredFiles
from verifier.workspace.restoring import FileStep, steps_to_ignored, steps_to_snapshot
from verifier.workspace.trees import Workspace

MAY_BE_ONLY_COPY = "it is older than the agent's start and in no snapshot, so this may be its only copy"


def steps_to_start(
    workspace: Workspace, start: Snapshot, tree: StoredTree, facts: StoredRestore, paths: Iterable[str], staging: Path
) -> list[FileStep]:
    """Return the steps for these paths. A moved file is put back whichever of its two paths is given."""
    ignored = workspace.ignored_files(start)
    wanted = set(paths)
    moved = {path: origin for path, origin in facts.get("moved", {}).items() if path in wanted or origin in wanted}
    wanted.update(moved, moved.values())
    in_start = workspace.entries(tree["start_tree"])
    ignored_paths = {path for path in wanted if path in ignored.files and path not in in_start}
    steps = steps_to_snapshot(workspace, tree["start_tree"], tree["tree"], wanted - ignored_paths, staging / "tree")

    removals = {step.path: step for step in steps if not step.source and step.path not in moved}
    # Such a file is new to the snapshots, but perhaps not to the workspace.
    were_ignored = _ignored_at_start(workspace, tree["start_tree"], set(removals), staging / "rules")
    were_ignored.update(filter(ignored.covers, removals))
    steps = [step for step in steps if step.path not in were_ignored]
    older = [step for step in removals.values() if _is_older(step.place, start["time"])]
    if older:
        contents = {name for _, name in in_start.values()}
        now = workspace.entries(workspace.snapshot()["tree"])
        for step in older:
            if step.path not in now or now[step.path][1] not in contents:
                step.doubt = MAY_BE_ONLY_COPY

    at_end = IgnoredFiles(workspace.root, workspace.store, facts.get("ignored_files"))
    changed_since = set(at_end.changed())
    # A folder that stands for its files comes back with them.
    refilled: set[str] = set()
    for origin in moved.values():
        refilled.update(map(str, Path(origin).parents))
    for step in steps_to_ignored(workspace, start, ignored_paths - refilled, staging / "ignored"):
        is_as_left = step.path in at_end.files and step.path not in changed_since
        step.has_changed = os.path.lexists(step.place) and not is_as_left
        steps.append(step)

    by_path = {step.path: step for step in steps}
    for path, origin in moved.items():
        _add_move(by_path, workspace.root, path, origin, has_copy=ignored.copy_of(origin) is not None)
    for path, reason in facts.get("shared", {}).items():
        if path in by_path:
            by_path[path].doubt = reason
    return list(by_path.values())


def _add_move(steps: dict[str, FileStep], root: str, path: str, origin: str, *, has_copy: bool) -> None:
    """Adjust the steps for a moved file. With a copy of it as it was, they are there. Without one, it moves back."""
    leaving = steps.get(path)
    if has_copy:
        if leaving:
            leaving.needs = steps.get(origin)
    elif os.path.lexists(f"{root}/{path}"):
        steps[origin] = FileStep(root, origin, Path(root, path), is_move=True)
        steps[origin].has_changed = leaving is not None and leaving.has_changed
        if leaving and leaving.source:  # It was moved over another file.
            leaving.needs = steps[origin]
        elif leaving:
            del steps[path]


def _ignored_at_start(workspace: Workspace, start_tree: str, paths: set[str], folder: Path) -> set[str]:
    """Return those of the paths that the `.gitignore` files of the start leave out."""
    if not paths:
        return set()
    rules = [path for path in workspace.paths(start_tree) if os.path.basename(path) == ".gitignore"]
    empty = workspace.git("mktree").decode().strip()
    workspace.export(workspace.overlay(empty, start_tree, rules), folder)
    # With the leading folder, git takes no name for a pattern of its own.
    query = records(f"./{path}" for path in paths)
    command = ("-C", str(folder), "check-ignore", "--no-index", "-z", "--stdin")
    found = workspace.git(*command, stdin=query, check=False, GIT_WORK_TREE=str(folder), GIT_LITERAL_PATHSPECS="0")
    return {path.removeprefix("./") for path in fields(found)}


def _is_older(place: Path, moment: float) -> bool:
    """Tell whether the file was last written before `moment`. Moving it, or ceasing to ignore it, is no write."""
    return os.path.lexists(place) and place.lstat().st_mtime < moment
