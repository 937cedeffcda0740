"""Runs programs on this machine: in the workspace while it is as it was handed in, and otherwise on a copy."""

import math
import os
import time
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from verifier.errors import CannotJudge
from verifier.execution.changed_packages import ChangedPackages
from verifier.execution.copies import Copy, copy_of
from verifier.execution.execute import execute
from verifier.execution.ignored_files import UNUSED_FOLDERS, needed_in_any_checkout
from verifier.execution.in_place import InPlaceRuns, is_output
from verifier.execution.model import Execution, Program
from verifier.execution.notes import FilesNote, with_notes
from verifier.execution.originals import interrupted_runs
from verifier.execution.relocated_run import execute_relocated
from verifier.execution.relocation import Relocation
from verifier.execution.starting_files import StartingFiles
from verifier.execution.switches import switches_anywhere
from verifier.model.lists import listed
from verifier.model.snapshot import Snapshot
from verifier.runners.model import CaseResult
from verifier.workspace import Workspace
from verifier.workspace.folders import is_dependency

_UNLIKE_START = (
    "No failure counts as old, because the starting code cannot be run as it was: {changes}."
    " Mend the failures or undo that change. If they are older than the change, make it in a task of its own"
)


class LocalExecutor:
    """Runs programs for one agent's work on this machine.

    With `pinned`, even the tree that was handed in is run on a copy. The folder `logs` gets a file for each run.
    """

    def __init__(
        self,
        workspace: Workspace,
        start: Snapshot,
        end: Snapshot,
        environment: Mapping[str, str],
        logs: Path | None,
        *,
        project: Path,
        pinned: bool = False,
    ) -> None:
        self._workspace, self._start, self._end = workspace, start, end
        self._environment, self._logs, self._pinned = environment, logs, pinned
        self._root = Path(workspace.root)
        project = Path(project).resolve()
        is_worktree = Path(workspace.top, ".git").is_file() and not project.is_relative_to(workspace.top)
        self._project = project if is_worktree else self._root

    def run(self, program: Program, tree: str | None = None) -> Execution:
        if tree == self._start["tree"]:
            return self._at_start(program)
        if tree:
            return self._on_named_tree(program, tree)
        notes = recover_workspace(self._workspace, self._environment, self._project)
        execution = None
        try:
            if not (self._pinned or program.may_write or program.before or self._lacks_dependencies):
                execution = InPlaceRuns(self._workspace, self._start, self, notes).run(program, self._end["tree"])
            if execution is None:
                with ExitStack() as copies:
                    copy = self.open_copy(program, self._end["tree"], copies)
                    execution = self.execute_on(copy, program, self._end["tree"])
        except CannotJudge as error:
            if notes:
                error.args = ("\n".join([str(error), *(note.text for note in notes)]),)
            raise
        return with_notes(execution, notes)

    def execute_in_place(self, program: Program) -> Execution:
        if self._project == self._root:
            environment = {**self._environment, **switches_anywhere(self._root / program.cwd)}
            return execute(program, self._root, environment, self._log())
        relocation = Relocation(self._root, self._root, self._project)
        return execute_relocated(program, relocation, self._environment, self._log(), paths=self._paths)

    def open_copy(self, program: Program, tree: str, copies: ExitStack, written_before: float = math.inf) -> Copy:
        copy = copy_of(
            self._workspace,
            tree,
            program,
            project=self._project,
            from_project=self._lent,
            written_before=written_before,
            started=self._start["time"],
        )
        return copies.enter_context(copy)

    def execute_on(self, copy: Copy, program: Program, tree: str, loaded: set[str] | None = None) -> Execution:
        paths = self._paths.union(self._workspace.paths(tree))
        execution = execute_relocated(
            program, copy.relocation, self._environment, self._log(), paths=paths, loaded=loaded
        )
        lacking = [path for path in copy.left_out if not (path.startswith(UNUSED_FOLDERS) or is_output(path, program))]
        first_lacking = lacking[0] if lacking else None
        return replace(execution, lacks=first_lacking)

    def _on_named_tree(self, program: Program, tree: str) -> Execution:
        with ExitStack() as copies:
            # What was built since the agent started was built from its code, and not from that tree's.
            copy = self.open_copy(program, tree, copies, self._start["time"])
            if tree == self._end["tree"]:
                copy = StartingFiles(self._workspace, self._start).bring_up_to_date(copy)
            return self.execute_on(copy, program, tree)

    def _at_start(self, program: Program) -> Execution:
        tree, files = self._start["tree"], StartingFiles(self._workspace, self._start)
        loaded: set[str] = set()
        with ExitStack() as copies:
            copy = files.put_back(self.open_copy(program, tree, copies, self._start["time"]))
            execution = self.execute_on(copy, program, tree, loaded)
        if program.runs_tests and not execution.succeeded and files.has_other_settings:
            # A test that only lacked a setting must not excuse a failure now that it has one.
            execution = _better_of(execution, self._on_named_tree(program, tree))
        execution = replace(execution, put_back=files.differing)
        if execution.succeeded:
            return execution
        packages = ChangedPackages(self._workspace, self._start, self._end, self._environment, self._project)
        if changes := [*packages.find(program, execution, loaded), *files.lost(execution)]:
            return replace(execution, unlike_start=_UNLIKE_START.format(changes=listed(changes, ", ")))
        return execution

    @cached_property
    def _paths(self) -> set[str]:
        return {*self._workspace.paths(self._start["tree"]), *self._workspace.paths(self._end["tree"])}

    @cached_property
    def _lent(self) -> list[str]:
        """Return the project's ignored entries that the agent's worktree lacks."""
        if self._project == self._root:
            return []
        own = self._workspace
        ignored = Workspace(str(self._project), own.store, own.excluded, own.session).ignored()
        return [entry for entry in needed_in_any_checkout(self._project, ignored) if not _is_own(self._root / entry)]

    @property
    def _lacks_dependencies(self) -> bool:
        return any(is_dependency(self._project / entry) for entry in self._lent)

    def _log(self) -> Path | None:
        return self._logs / f"{time.time_ns():x}.log" if self._logs else None


def recover_workspace(workspace: Workspace, environment: Mapping[str, str], project: Path) -> list[FilesNote]:
    """Undo what killed runs wrote. Call it before a snapshot is taken, which would blame the agent for those writes."""
    notes: list[FilesNote] = []
    for originals in interrupted_runs(workspace):
        runner = LocalExecutor(workspace, originals.snapshot, originals.snapshot, environment, None, project=project)
        InPlaceRuns(workspace, originals.snapshot, runner, notes).recover(originals)
    return notes


def _better_of(one: Execution, other: Execution) -> Execution:
    """Return the run that got further, in which each test passes that passed in either."""

    def passes(execution: Execution) -> dict[str, CaseResult]:
        return {case.id: case for case in execution.cases or () if case.status == "passed"}

    better = max(other, one, key=lambda execution: (execution.succeeded, len(passes(execution))))
    if not better.cases:
        return better
    passed = passes(other if better is one else one)
    return replace(better, cases=tuple(passed.get(case.id, case) for case in better.cases))


def _is_own(path: Path) -> bool:
    """Tell whether the worktree has an entry of its own at this path.

    A link to the project's packages does not count, nor does a `node_modules` that holds only a runner's cache.
    """
    if path.is_symlink() and is_dependency(path):
        return False
    if path.name == "node_modules" and path.is_dir():
        return any(not name.startswith(".") for name in os.listdir(path))
    return path.exists()
