"""Tells whether the work between two trees is still there in a third."""

from collections import Counter
from collections.abc import Iterable

from verifier.model.changes import paths_of
from verifier.workspace.trees import Workspace

Lines = Counter[bytes]


def missing_from(workspace: Workspace, base: str, work: str, later: str, paths: Iterable[str]) -> set[str]:
    """Return the paths of `work` of which `later` holds less than half of what was done since `base`, in any file."""
    before, done, after = (workspace.entries(tree) for tree in (base, work, later))
    objects = {name for path, (_, name) in after.items() if before.get(path) != after[path]}
    doubtful = {path for path in paths if path in done and done[path][1] not in objects}
    if not doubtful:
        return set()
    changes = workspace.diff(work, later)
    changed = set(paths_of(changes))
    old = _lines(workspace, base, doubtful)
    new = _lines(workspace, work, doubtful | changed)
    now = _lines(workspace, later, doubtful | changed)
    gains = {path: lines - new.get(path, Lines()) for path, lines in now.items()}
    gained: Lines = Counter()
    for lines in gains.values():
        gained.update(lines)
    renamed = {change.old_path: change.path for change in changes if change.old_path}

    def is_kept(path: str) -> bool:
        if path not in new:  # A large file of which only the hash is left.
            return False
        committed, present = old.get(path, Lines()), now.get(renamed.get(path, path), Lines())
        if added := new[path] - committed:
            if path in renamed and path not in before:
                return True
            elsewhere = (added & gained) - gains.get(path, Lines())
            return (added & (present - committed + elsewhere)).total() * 2 >= added.total()
        removed = committed - new[path]
        return (removed & (present - new[path])).total() * 2 <= removed.total()

    return {path for path in doubtful if not is_kept(path)}


def _lines(workspace: Workspace, tree: str, paths: set[str]) -> dict[str, Lines]:
    contents = workspace.read_many(tree, paths)
    return {path: Counter(filter(None, map(bytes.strip, text.splitlines()))) for path, text in contents.items()}
