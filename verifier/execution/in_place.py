"""Runs a program in the workspace, and leaves the user's files as it found them."""

import os
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic, sleep
from typing import Protocol

from verifier.analysis.globs import path_matcher
from verifier.errors import CannotJudge
from verifier.execution.cancelling import not_cancelled_before, raise_if_cancelled
from verifier.execution.copies import Copy
from verifier.execution.empty_folders import birth_times
from verifier.execution.ignored_files import UNUSED_FOLDERS
from verifier.execution.model import Execution, Program, UnfaithfulCopy
from verifier.execution.notes import FilesNote
from verifier.execution.originals import FilesBeforeRun, on_record, parse_index, record_originals, sole_run
from verifier.execution.undoing import Undoing
from verifier.execution.watched_copy import Outcome, WatchedCopy, attempt, folders_made_since, rewind, watch
from verifier.execution.writers import WriterMemory
from verifier.model.snapshot import Snapshot
from verifier.runners.toolchains import GENERATED_LOCK_FILES
from verifier.workspace import Workspace
from verifier.workspace.folders import is_by_product


class Places(Protocol):
    """Gives the places in which a program can run."""

    def execute_in_place(self, program: Program) -> Execution: ...

    def open_copy(self, program: Program, tree: str, copies: ExitStack) -> Copy: ...

    def execute_on(self, copy: Copy, program: Program, tree: str) -> Execution: ...


class InPlaceRuns:
    """`notes` gathers what the user is to be told."""

    def __init__(self, workspace: Workspace, start: Snapshot, places: Places, notes: list[FilesNote]) -> None:
        self._workspace, self._start, self._places, self._notes = workspace, start, places, notes

    def recover(self, originals: FilesBeforeRun) -> None:
        """Undo what was written by a run whose process was killed."""
        with ExitStack() as copies:
            try:
                self._settle(originals, None, None, copies)
            except CannotJudge as error:
                text = f"An earlier run of {originals.program.name} was interrupted, and cannot be undone: {error}"
                self._notes.append(FilesNote(text, is_warning=True))

    def run(self, program: Program, tree: str) -> Execution | None:
        """Return the program's result on `tree`, or None if the workspace is busy or no longer holds that tree."""
        workspace, memory = self._workspace, WriterMemory(self._workspace.store, program)
        with ExitStack() as copies:
            copy = None
            if memory.writes:
                with suppress(UnfaithfulCopy):
                    copy = self._watch(program, tree, copies)
            if copy and isinstance(copy.outcome, Execution) and memory.vouches_for(copy.outcome):
                memory.forget_if_harmless(copy)
                return copy.outcome
            raise_if_cancelled()
            # A second run would take the first one's writes for the user's files.
            is_alone = copies.enter_context(sole_run(workspace))
            snapshot = workspace.snapshot(keep=True) if is_alone else None
            if snapshot is None or self._has_moved_on(program, tree, snapshot["tree"]):
                return _result(copy.outcome) if copy else None
            originals = record_originals(workspace, program, snapshot)
            with on_record(workspace, originals):
                in_place = attempt(partial(self._places.execute_in_place, program))
                return _result(self._settle(originals, in_place, copy, copies) or in_place)

    def _has_moved_on(self, program: Program, handed_in: str, present: str) -> bool:
        for change in self._workspace.diff(handed_in, present):
            if not all(is_output(path, program, is_new=change.kind == "added") for path in change.paths):
                return True
        return False

    def _settle(
        self, originals: FilesBeforeRun, in_place: Outcome | None, copy: WatchedCopy | None, copies: ExitStack
    ) -> Outcome | None:
        """Undo the program's writes. Return the outcome that counts if it is not that of the run in the workspace."""
        workspace, program = self._workspace, originals.program
        now = workspace.snapshot()
        touched, restaged = self._touched(originals, now), originals.restaged(workspace)
        if not touched and not restaged:
            return None
        in_tree = touched - workspace.ignored_files(originals.snapshot).files.keys() - originals.data.stamps.keys()
        if copy is None:
            # What a database keeps beside its file must go when the file is put back.
            touched |= self._new_ignored_files(originals)
        try:
            staged = Path(copies.enter_context(TemporaryDirectory(prefix="verifier-originals-")), "files")
            undoing = Undoing(workspace, originals, touched, staged, originals.stage(workspace, touched, staged))
            has_head_moved = now["head"] != originals.snapshot["head"]
            if in_place is None and has_head_moved:
                # Whoever has committed since the run was killed may have meant to keep what it wrote.
                undoing.doubt(touched)
                self._finish(undoing)
                return None
            rerun = partial(self._watch, program, originals.snapshot["tree"], copies, undoing)
            try:
                copy = copy or rerun()
                if _stopped_sooner(copy.outcome, in_place):
                    rerun = partial(self._watch, replace(program, first=None), *rerun.args[1:])
                    copy = rerun()
            except UnfaithfulCopy as error:
                undoing.doubt(touched)
                self._finish(undoing)
                return error if in_tree else None
            undoing.plan(copy, partial(_once_more, rerun, copy.outcome, program))
            if _got_less_far(copy.outcome, in_place):
                undoing.doubt(undoing.unexplained)
            undoing.reset_index(restaged, copy, has_head_moved=has_head_moved)
            self._finish(undoing)
        except OSError as error:
            raise CannotJudge(f"cannot undo what {program.name} changed in the workspace: {error}") from error
        foreign = sorted(undoing.foreign & in_tree)
        if undoing.own or restaged & copy.restaged:
            # Another's edit may explain a result that differs, which must not be held against the copy.
            comparable = None if foreign else in_place
            WriterMemory(workspace.store, program).learn(undoing.own, comparable, copy.outcome)
        if not foreign or not isinstance(in_place, Execution):
            return None
        return _after_foreign_edit(program, foreign[0], in_place, copy.outcome)

    def _touched(self, originals: FilesBeforeRun, now: Snapshot) -> set[str]:
        """Return the paths that were written during the run, but for reports and logs that the user never had."""
        touched = originals.touched(self._workspace, now)
        ignored = self._workspace.ignored_files(originals.snapshot).files
        in_use = (path for path in ignored if path.startswith(UNUSED_FOLDERS))
        touched -= {path for path in in_use if os.path.lexists(f"{self._workspace.root}/{path}")}
        outputs = {path for path in touched if is_output(path, originals.program, is_new=True)}
        if not outputs:
            return touched
        users = set(self._workspace.paths(self._start["tree"]))
        if locks := outputs & GENERATED_LOCK_FILES:
            users.update(locks.intersection(self._workspace.paths(originals.snapshot["tree"])))
        return touched - (outputs - users)

    def _new_ignored_files(self, originals: FilesBeforeRun) -> set[str]:
        workspace = self._workspace
        known = workspace.ignored_files(originals.snapshot).files
        listed = workspace.ignored_files(workspace.snapshot(keep=True)).files
        unknown = [path for path, file in listed.items() if path not in known and not file.is_folder]
        births = birth_times([f"{workspace.root}/{path}" for path in unknown])
        return {place.removeprefix(f"{workspace.root}/") for place, birth in births.items() if birth > originals.began}

    def _watch(self, program: Program, tree: str, copies: ExitStack, undoing: Undoing | None = None) -> WatchedCopy:
        """Run on a copy of `tree`. With `undoing`, the copy is first made as the workspace was before that run."""
        workspace = self._workspace
        copy = self._places.open_copy(program, tree, copies)
        root = copy.relocation.target
        if undoing:
            index = undoing.originals.index_entries(workspace)
            new_folders = folders_made_since(workspace.root, undoing.touched, undoing.originals.began)
            rewind(root, undoing.staged, undoing.touched - undoing.lost, new_folders)
        else:
            index = parse_index(workspace.git("ls-files", "-z", "--stage")) if workspace.is_repository else {}
        run = partial(self._places.execute_on, copy, program, tree)
        if undoing:
            run = partial(_as_far_as_in_place, run, undoing, root)
        return watch(root, copy.top, index, run)

    def _finish(self, undoing: Undoing) -> None:
        if text := undoing.finish():
            self._notes.append(FilesNote(text, is_warning=not undoing.is_complete))


def is_output(path: str, program: Program, *, is_new: bool = False) -> bool:
    """Return whether runs leave this behind, and nothing that is tested depends on it."""
    if is_by_product(path) or (is_new and path in GENERATED_LOCK_FILES):
        return True
    return program.junit is not None and path_matcher([f"**/{program.junit.removeprefix('./')}"])(path)


def _as_far_as_in_place(run: Callable[[], Execution], undoing: Undoing, copy: Path) -> Execution:
    """Run on the copy. If that is cancelled, it goes on until it has shown which of the writes are the program's."""
    deadline = monotonic() + undoing.seconds_to_write_again()
    # The files do not show whether it has got as far as changing the index.
    has_restaged = bool(undoing.originals.restaged(undoing.workspace))
    with not_cancelled_before(lambda: monotonic() > deadline or (not has_restaged and undoing.is_repeated_in(copy))):
        return run()


def _result(outcome: Outcome) -> Execution:
    if isinstance(outcome, CannotJudge):
        raise outcome
    return outcome


def _after_foreign_edit(program: Program, path: str, in_place: Execution, on_copy: Outcome) -> Outcome:
    """Return the outcome on the copy, which had the tree that was handed in, unless copying may have spoilt it."""
    if isinstance(on_copy, Execution) and on_copy.approximate and in_place.succeeded and not on_copy.succeeded:
        return UnfaithfulCopy(
            f"{path} changed while {program.name} ran, and it fails on a copy that lacks {on_copy.lacks}"
        )
    return on_copy


def _once_more(rerun: Callable[[], WatchedCopy], first: Outcome, program: Program) -> WatchedCopy | None:
    """Return a second run on a copy, if both fit in the time that one may take."""
    if not isinstance(first, Execution) or first.seconds > program.timeout / 2:
        return None
    # A time in whole seconds must differ too.
    sleep(max(0, 1 - first.seconds))
    try:
        return rerun()
    except UnfaithfulCopy:
        return None


def _stopped_sooner(on_copy: Outcome, in_place: Outcome | None) -> bool:
    """Return whether the copy's run stopped at a failure before it had run each test that ran in the workspace."""
    if not isinstance(on_copy, Execution) or not isinstance(in_place, Execution) or on_copy.order != "stopped":
        return False
    return not {case.id for case in in_place.cases or ()} <= {case.id for case in on_copy.cases or ()}


def _got_less_far(on_copy: Outcome, in_place: Outcome | None) -> bool:
    """Return whether the run on the copy may have stopped before it wrote all that it wrote in the workspace."""
    if not isinstance(on_copy, Execution):
        return True
    if not isinstance(in_place, Execution):
        return not on_copy.succeeded
    return (in_place.succeeded and not on_copy.succeeded) or _passes(on_copy) < _passes(in_place)


def _passes(execution: Execution) -> int:
    return sum(case.status == "passed" for case in execution.cases or ())
