"""Lets the jobs of one worker share runs, and keeps their runs out of each other's way."""

import hashlib
import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from zlib import crc32

from verifier import hosts
from verifier.errors import CannotJudge
from verifier.execution.cancelling import raise_if_cancelled
from verifier.execution.ignored_files import UNUSED_FOLDERS
from verifier.execution.in_place import is_output
from verifier.execution.model import TIMED_OUT, Execution, Executor, Program, UnfaithfulCopy, same_kind
from verifier.store.files import try_lock
from verifier.suite.cache import run_key
from verifier.suite.lanes import LANE, POLL_SECONDS, CheckLane, in_lane, wait_until
from verifier.workspace import Workspace
from verifier.workspace.ignored import is_env_file
from verifier.workspace.installed import package_folders, packages_in

MAX_RUNS_KEPT = 64
MAX_CASES_KEPT = 200_000

# These differ between hooks without changing what a suite does.
_INCIDENTAL = {"_", "PWD", "OLDPWD", "SHLVL", "TRACEPARENT", "TRACESTATE"}
_INCIDENTAL_PREFIX = tuple(host.variable_prefix for host in hosts.ALL)

IgnoredState = dict[str, object]


def ignored_state(workspace: Workspace, ignored: list[str]) -> IgnoredState:
    """Return what stands for the installed packages, and for each ignored file that no tool makes again.

    Packages are looked for in the usual places and in the folders `ignored`.
    """
    folders = package_folders(workspace.root, ignored, workspace.session or os.environ)
    state: IgnoredState = {folder: crc32(ascii(sorted(packages_in(folder).items())).encode()) for folder in folders}
    for path, file in workspace.keep_ignored_files().files.items():
        place = f"{workspace.root}/{path}"
        if not path.startswith(UNUSED_FOLDERS):
            state[path] = file.digest or (file.size, file.modified_ns)
        if os.path.islink(place) and os.path.isfile(place):
            state[path] = (file.digest, os.path.getmtime(place))
    return state


@dataclass
class _SharedRun:
    workspace: str
    ignored: IgnoredState | None = None
    """The outcome holds while the ignored files are so."""
    started: float | None = None
    ended: float | None = None
    outcome: Execution | CannotJudge | None = None
    noted: float = 0
    """`ignored` was last set at this time."""


@dataclass
class _JobExecutor:
    shared: "SharedRuns"
    make: Callable[[bool], Executor]
    workspace: str
    tree: str
    environment: list[tuple[str, str]]
    last_action: float
    last_repair: float
    queued_at: float
    read_ignored: Callable[[], IgnoredState]
    tree_read_by: Callable[[Program], str]
    _ignored: IgnoredState | None = None

    def finds(self, ignored: IgnoredState | None) -> bool:
        """Tell whether the ignored files are so. They are read again only if they were not so at the last look."""
        if self._ignored is None or self._ignored != ignored:
            self._ignored = self.read_ignored()
        return self._ignored == ignored

    def run(self, program: Program, tree: str | None = None) -> Execution:
        return self.shared.run(self, program, tree)


class SharedRuns:
    def __init__(self, concurrency: int, reuse_seconds: float, turns: str | None = None) -> None:
        """`turns` is a folder for locks that other processes honour: an old worker, or one for a suspect job."""
        self._turns = turns
        self._reuse_seconds = reuse_seconds
        self._slots = threading.Semaphore(concurrency)
        self._changed = threading.Condition()
        self._runs: dict[bytes, _SharedRun] = {}
        self._occupants: dict[str, Program] = {}

    def executor(
        self,
        make: Callable[[bool], Executor],
        *,
        workspace: str,
        tree: str,
        environment: Mapping[str, str],
        last_action: float,
        last_repair: float = 0,
        queued_at: float,
        read_ignored: Callable[[], IgnoredState] = dict,
        tree_read_by: Callable[[Program], str] | None = None,
    ) -> Executor:
        """Return the executor for one job. `make(pinned)` gives the one that does the work.

        No run from before `last_action` serves it, and no confirmed failure from before `last_repair`.
        `tree_read_by` gives `tree` without the changes that a program cannot see.
        """
        relevant = sorted(
            (name, value)
            for name, value in environment.items()
            if name not in _INCIDENTAL and not name.startswith(_INCIDENTAL_PREFIX)
        )
        tree_read_by = tree_read_by or (lambda _: tree)
        return _JobExecutor(
            self, make, workspace, tree, relevant, last_action, last_repair, queued_at, read_ignored, tree_read_by
        )

    def run(self, job: _JobExecutor, program: Program, tree: str | None) -> Execution:
        identity = (run_key(program, tree), job.workspace, tree or job.tree_read_by(program), job.environment)
        key = hashlib.sha256(ascii(identity).encode()).digest()
        lane = LANE.get() or CheckLane()
        with self._changed:
            while (run := self._runs.get(key)) and run.ended is None:
                lane.admit(program, tree)
                self._changed.wait(POLL_SECONDS)
            reused = run is not None and self._serves(run, job, program)
            if run is None or not reused:
                lane.admit(program, tree)
                self._runs.pop(key, None)
                run = self._runs[key] = _SharedRun(job.workspace)
        if not reused:
            self._perform(run, job, program, tree, lane)
        if isinstance(run.outcome, CannotJudge):
            raise same_kind(run.outcome, str(run.outcome))
        assert run.outcome
        return replace(run.outcome, reused=reused)

    def _serves(self, run: _SharedRun, job: _JobExecutor, program: Program) -> bool:
        if run.outcome is None or run.started is None or run.ended is None:
            return False
        # The agent may have changed what we cannot compare, such as a service, since an earlier run began.
        current = run.started >= job.last_action
        is_unrepaired = current and run.started >= job.last_repair
        if isinstance(run.outcome, CannotJudge):
            if run.ended >= job.queued_at:
                return current
            # Any other error is quick to meet again.
            return TIMED_OUT in str(run.outcome) and is_unrepaired and job.finds(run.ignored)
        # A suite's new failure is always run again, so only that rerun need follow a repair. An old one costs nothing.
        is_command = not (program.runs_tests or program.lints)
        if is_command or (program.attempt and not run.outcome.succeeded):
            current = is_unrepaired
        is_recent = self._reuse_seconds > 0 and time.time() - run.ended <= self._reuse_seconds
        return (current or (run.outcome.succeeded and is_recent)) and job.finds(run.ignored)

    def _perform(self, run: _SharedRun, job: _JobExecutor, program: Program, tree: str | None, lane: CheckLane) -> None:
        def start(*, pinned: bool) -> Execution:
            while not self._slots.acquire(timeout=POLL_SECONDS):
                raise_if_cancelled()
            try:
                raise_if_cancelled()
                run.started = time.time()
                # The pool may hand the run back to this machine, and it has its turn already.
                with in_lane(None):
                    return job.make(pinned).run(program, tree)
            finally:
                self._slots.release()

        def place(aside: bool) -> Execution:
            if tree:
                return start(pinned=False)
            return self._in_workspace(job.workspace, program, start, aside=aside)

        try:
            began, before = time.time(), job.read_ignored()
            outcome: Execution | CannotJudge
            try:
                outcome = lane.perform(program, place, is_first=tree in (None, job.tree) and not program.attempt)
            except CannotJudge as error:
                # A stopped run may come back as another error, and no other job may get it.
                raise_if_cancelled()
                outcome = same_kind(error, str(error))
            finally:
                self._note_ignored(run, program, began, before, job.read_ignored())
            run.outcome = outcome
        finally:
            with self._changed:
                run.ended = time.time()
                self._forget_oldest()
                self._changed.notify_all()

    def _note_ignored(
        self, run: _SharedRun, program: Program, began: float, before: IgnoredState, after: IgnoredState
    ) -> None:
        """Take reports and new files for the run's own writing, which outdates no run.

        Its writes to other files were undone, so a change to one is someone else's.
        """
        changed = (path for path in before | after if before.get(path) != after.get(path))
        if any(is_env_file(path) or (path in before and not is_output(path, program)) for path in changed):
            return
        with self._changed:
            for other in self._runs.values():
                was_current = other.ignored == before or other.noted >= began
                if other is run or (other.workspace == run.workspace and was_current):
                    other.ignored, other.noted = after, time.time()

    def _in_workspace(
        self, workspace: str, program: Program, start: Callable[..., Execution], *, aside: bool
    ) -> Execution:
        def prefers_copy(occupant: Program) -> bool:
            return occupant.argv != program.argv and not (program.runs_tests and occupant.lints)

        # Two runs of one command take turns, since even on copies they would want the same ports and databases.
        with self._occupying(ascii((workspace, program.cwd, program.argv)), program, unless=lambda _: False):
            needs_copy = program.lints and program.may_write
            if not (aside or needs_copy):
                with self._holding(workspace, program, unless=prefers_copy) as free:
                    if free:
                        return start(pinned=False)
            with suppress(UnfaithfulCopy):
                execution = start(pinned=True)
                # The lane makes a suite's failed run again.
                is_made_again = aside and program.runs_tests and not execution.succeeded
                # A test may skip itself for want of a file that the copy lacks.
                has_skips = any(case.status == "skipped" for case in execution.cases or ())
                if not execution.approximate or needs_copy or is_made_again or (execution.succeeded and not has_skips):
                    return execution
            with self._holding(workspace, program, unless=lambda _: False):
                return start(pinned=False)

    @contextmanager
    def _holding(self, workspace: str, program: Program, unless: Callable[[Program], bool]) -> Iterator[bool]:
        """Occupy the workspace, and keep other processes out of it too."""
        with self._occupying(workspace, program, unless) as free, _turn(self._turns if free else None, workspace):
            yield free

    @contextmanager
    def _occupying(self, place: str, program: Program, unless: Callable[[Program], bool]) -> Iterator[bool]:
        """Wait for a workspace or a command's turn, and hold it. Gives False if `unless` is true of its occupant."""
        with self._changed:
            wait_until(self._changed, lambda: place not in self._occupants or unless(self._occupants[place]))
            if free := place not in self._occupants:
                self._occupants[place] = program
        if not free:
            yield False
            return
        try:
            yield True
        finally:
            with self._changed:
                del self._occupants[place]
                self._changed.notify_all()

    def _forget_oldest(self) -> None:
        ended = [(key, run) for key, run in reversed(self._runs.items()) if run.ended is not None]
        cases = 0
        for age, (key, run) in enumerate(ended):
            cases += len(run.outcome.cases or ()) if isinstance(run.outcome, Execution) else 0
            if age >= MAX_RUNS_KEPT or (age and cases > MAX_CASES_KEPT):
                del self._runs[key]


@contextmanager
def _turn(folder: str | None, workspace: str) -> Iterator[None]:
    if folder is None:
        yield
        return
    while (lock := try_lock(f"{folder}/{crc32(os.fsencode(workspace)):08x}")) is None:
        raise_if_cancelled()
        time.sleep(POLL_SECONDS)
    try:
        yield
    finally:
        os.close(lock)
