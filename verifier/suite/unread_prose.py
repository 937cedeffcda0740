"""Lets a run stand after a change to prose that its program does not read."""

from functools import cached_property

from verifier.execution.model import Program
from verifier.model.changes import paths_of
from verifier.suite.prose import ChangedProse
from verifier.workspace import Workspace


class UnreadProse:
    def __init__(self, workspace: Workspace, start: str, end: str) -> None:
        self._workspace, self._start, self._end = workspace, start, end

    def tree_read_by(self, program: Program) -> str:
        """Return the final tree, with the starting prose if the program cannot tell the difference."""
        prose = self._prose
        if not prose.paths or prose.is_read_by(program) or prose.readers:
            return self._end
        return self._with_starting_prose

    @cached_property
    def _prose(self) -> ChangedProse:
        changed = paths_of(self._workspace.diff(self._start, self._end))
        return ChangedProse(self._workspace, self._end, changed, ["."])

    @cached_property
    def _with_starting_prose(self) -> str:
        return self._workspace.overlay(self._end, self._start, self._prose.paths)
