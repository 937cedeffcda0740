"""Lets the jobs of one worker share runs, and keeps their runs out of each other's way."""

import fcntl
import hashlib
import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from zlib import crc32

from verifier import hosts
from verifier.errors import CannotJudge
from verifier.execution.ignored_files import UNUSED_FOLDERS
from verifier.execution.model import Execution, Executor, Program, UnfaithfulCopy, same_kind
from verifier.suite.cache import run_key
from verifier.workspace import Workspace
from verifier.workspace.ignored import is_env_file

MAX_RUNS_KEPT = 64
MAX_CASES_KEPT = 200_000

# These differ between hooks without changing what a suite does.
_INCIDENTAL = {"_", "PWD", "OLDPWD", "SHLVL", "TRACEPARENT", "TRACESTATE"}
_INCIDENTAL_PREFIX = tuple(host.variable_prefix for host in hosts.ALL)

IgnoredState = dict[str, object]


def ignored_state(workspace: Workspace) -> IgnoredState:
    """Return what stands for the content of each ignored file that a run may read, and that no tool makes again."""
    state: IgnoredState = {}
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
    given_to: dict[str, float] = field(default_factory=dict)
    """These agents got this outcome, each in the job that was queued at that time."""


@dataclass(frozen=True)
class _JobExecutor:
    shared: "SharedRuns"
    make: Callable[[bool], Executor]
    workspace: str
    tree: str
    agent_id: str
    environment: list[tuple[str, str]]
    last_action: float
    queued_at: float
    read_ignored: Callable[[], IgnoredState]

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
        agent_id: str,
        environment: Mapping[str, str],
        last_action: float,
        queued_at: float,
        read_ignored: Callable[[], IgnoredState] = dict,
    ) -> Executor:
        """Return the executor for one job. `make(pinned)` gives the one that does the work."""
        relevant = sorted(
            (name, value)
            for name, value in environment.items()
            if name not in _INCIDENTAL and not name.startswith(_INCIDENTAL_PREFIX)
        )
        return _JobExecutor(self, make, workspace, tree, agent_id, relevant, last_action, queued_at, read_ignored)

    def run(self, job: _JobExecutor, program: Program, tree: str | None) -> Execution:
        identity = (run_key(program, tree), job.workspace, tree or job.tree, job.environment)
        key = hashlib.sha256(ascii(identity).encode()).digest()
        with self._changed:
            while (run := self._runs.get(key)) and run.ended is None:
                while run.ended is None:
                    self._changed.wait()
                if self._serves(run, job):
                    break
            reused = run is not None and self._serves(run, job)
            if run is None or not reused:
                self._runs.pop(key, None)
                run = self._runs[key] = _SharedRun(job.workspace)
            run.given_to[job.agent_id] = job.queued_at
        if not reused:
            self._perform(run, job, program, tree)
        if isinstance(run.outcome, CannotJudge):
            raise same_kind(run.outcome, str(run.outcome))
        assert run.outcome
        return replace(run.outcome, reused=reused)

    def _serves(self, run: _SharedRun, job: _JobExecutor) -> bool:
        if run.outcome is None or run.started is None or run.ended is None:
            return False
        if isinstance(run.outcome, Execution) and run.ignored != job.read_ignored():
            return False
        # The agent may have changed what no snapshot holds, such as packages, since an earlier run began.
        current = run.started >= job.last_action
        if isinstance(run.outcome, CannotJudge):
            return current and run.ended >= job.queued_at
        if run.outcome.succeeded:
            return current or (self._reuse_seconds > 0 and time.time() - run.ended <= self._reuse_seconds)
        # An agent that tries again gets a new run: the failure may have been a flake.
        return current and run.given_to.get(job.agent_id, job.queued_at) == job.queued_at

    def _perform(self, run: _SharedRun, job: _JobExecutor, program: Program, tree: str | None) -> None:
        def start(*, pinned: bool) -> Execution:
            with self._slots:
                run.started = time.time()
                return job.make(pinned).run(program, tree)

        try:
            before = job.read_ignored()
            run.outcome = start(pinned=False) if tree else self._in_workspace(job.workspace, program, start)
            self._note_ignored(run, before, job.read_ignored())
        except CannotJudge as error:
            run.outcome = same_kind(error, str(error))
        finally:
            with self._changed:
                run.ended = time.time()
                self._forget_oldest()
                self._changed.notify_all()

    def _note_ignored(self, run: _SharedRun, before: IgnoredState, after: IgnoredState) -> None:
        """Take what changed during a run for its own writing, which outdates no run. Settings are never that."""
        if any(before.get(path) != after.get(path) for path in filter(is_env_file, before | after)):
            return
        with self._changed:
            for other in self._runs.values():
                if other is run or (other.workspace, other.ignored) == (run.workspace, before):
                    other.ignored = after

    def _in_workspace(self, workspace: str, program: Program, start: Callable[..., Execution]) -> Execution:
        # Two runs of one command take turns, since even on copies they would want the same ports and databases.
        with self._occupying(workspace, program, unless=lambda occupant: occupant.argv != program.argv) as occupied:
            if occupied:
                return start(pinned=False)
        with suppress(UnfaithfulCopy):
            execution = start(pinned=True)
            if execution.succeeded or not execution.approximate:
                return execution
        with self._occupying(workspace, program, unless=lambda _: False):
            return start(pinned=False)

    @contextmanager
    def _occupying(self, workspace: str, program: Program, unless: Callable[[Program], bool]) -> Iterator[bool]:
        """Wait for the workspace and hold it. Gives False at once if `unless` is true of its occupant."""
        with self._changed:
            self._changed.wait_for(lambda: workspace not in self._occupants or unless(self._occupants[workspace]))
            if free := workspace not in self._occupants:
                self._occupants[workspace] = program
        if not free:
            yield False
            return
        try:
            with _turn(self._turns, workspace) if self._turns else nullcontext():
                yield True
        finally:
            with self._changed:
                del self._occupants[workspace]
                self._changed.notify_all()

    def _forget_oldest(self) -> None:
        ended = [(key, run) for key, run in reversed(self._runs.items()) if run.ended is not None]
        cases = 0
        for age, (key, run) in enumerate(ended):
            cases += len(run.outcome.cases or ()) if isinstance(run.outcome, Execution) else 0
            if age >= MAX_RUNS_KEPT or (age and cases > MAX_CASES_KEPT):
                del self._runs[key]


@contextmanager
def _turn(folder: str, workspace: str) -> Iterator[None]:
    with open(f"{folder}/{crc32(os.fsencode(workspace)):08x}", "wb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
