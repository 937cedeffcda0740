"""Names the git trees that one piece of work is run on."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Final

from verifier.model.changes import Changes, paths_of
from verifier.suite.overlay import with_files
from verifier.workspace import Workspace

WORKSPACE: Final = None
"""In place of a tree, this asks for a run in the workspace. A run on any named tree is made on a copy."""


class Trees:
    """`changes` and `doubtful` are called only when a tree needs them, since attribution takes time."""

    def __init__(
        self,
        workspace: Workspace,
        start: str,
        handed_in: str,
        changes: Callable[[], Changes] = Changes,
        doubtful: Callable[[], set[str]] = set,
    ) -> None:
        self.workspace, self.start, self.handed_in = workspace, start, handed_in
        self._changes, self._doubtful = changes, doubtful

    @property
    def changes(self) -> Changes:
        return self._changes()

    @cached_property
    def own_changes(self) -> str:
        """Return the start with every change that may be the agent's."""
        return self._with_own_versions(self.start_with(self._kept))

    @cached_property
    def sure_changes(self) -> str:
        """Return the start with the changes that nobody else may have made."""
        return self._with_own_versions(self.start_with(self._kept - self.doubtful_paths))

    @property
    def others_paths(self) -> list[str]:
        """Return the paths with a change by someone else that `own_changes` leaves out."""
        return sorted({*paths_of(self.changes.others), *self._own_versions})

    @property
    def doubtful_paths(self) -> set[str]:
        """Return the paths whose change may be someone else's, in whole or in part. `sure_changes` leaves them out."""
        return self._doubtful().union(self.changes.edited_later).difference(self._own_versions)

    def start_with(self, paths: Iterable[str]) -> str:
        """Return the start with these paths as they were handed in."""
        return self.workspace.overlay(self.start, self.handed_in, list(paths))

    def holds_own_work(self, tree: str | None) -> bool:
        """Tell whether the agent may be blamed for a failure on this tree."""
        if tree == self.start:
            return False
        return tree in (WORKSPACE, self.handed_in) or tree in self.without_others

    @property
    def without_others(self) -> list[str]:
        """Return the trees on which a failure must recur to be the agent's, if others may have changed files too."""
        found = []
        if self.others_paths:
            found.append(self.own_changes)
        if self.doubtful_paths:
            found.append(self.sure_changes)
        return found

    def _with_own_versions(self, tree: str) -> str:
        return with_files(self.workspace, tree, self._own_versions)

    @property
    def _own_versions(self) -> dict[str, bytes]:
        return {path: version for path, version in self.changes.edited_later.items() if version is not None}

    @property
    def _kept(self) -> set[str]:
        return set(paths_of(self.changes.own + self.changes.unclear))
