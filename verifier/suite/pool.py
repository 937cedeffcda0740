"""Sends programs to the pool."""

import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from verifier.errors import Cancelled, CannotJudge, NotInstalled, RemoteError
from verifier.execution.model import Execution, Executor, Program
from verifier.execution.remote.job import WORKSPACE, RemoteJob, RemoteResult
from verifier.execution.remote.missing_files import require_no_missing_files, require_same_packages
from verifier.execution.remote.object_source import GitObjectSource
from verifier.execution.remote.settings import Pool, open_pool
from verifier.model.project import Settings
from verifier.suite.sharing import SharedRuns
from verifier.suite.time_limits import TimeLimits
from verifier.workspace import Workspace
from verifier.workspace.folders import is_by_product


@dataclass
class RemoteExecutor:
    """Serves one hand-in. Equal runs of several hand-ins are made once, and none waits for a slot on this machine."""

    settings: Settings
    environment: Mapping[str, str]
    workspace: Workspace
    start: str
    tree: str
    """This is what was handed in."""
    build_job: Callable[[Program, str], RemoteJob]
    local: Executor
    logs: Path
    last_action: float
    last_repair: float
    queued_at: float

    def __post_init__(self) -> None:
        self._fell_back = False
        self._places: dict[tuple[str, tuple[str, ...]], str] = {}
        self._runs: dict[tuple[str, str], Execution] = {}

    def run(self, program: Program, tree: str | None = None) -> Execution:
        # A member cannot make the sandbox of a session on this machine.
        if self._fell_back or program.confinement:
            return self.local.run(program, tree)
        pool = open_pool(self.settings.remote, self.environment)
        job = self.build_job(program, tree or self.tree)
        shared = _shared(self.settings.reuse_seconds).executor(
            lambda _: TimeLimits(_Calling(partial(self._run, pool)), self.workspace.store, self.start),
            workspace=self.workspace.root,
            tree=job.tree,
            environment={"job": ascii(job), "pool": ascii((pool.address, pool.settings))},
            last_action=self.last_action,
            last_repair=self.last_repair,
            queued_at=self.queued_at,
        )
        try:
            # With a tree named, the run does not take its turn in the workspace.
            execution = shared.run(program, job.tree)
            # The start may be run for some of a suite's tests only, which is another command.
            suite = f"tests in {program.cwd}" if program.runs_tests else ascii(program)
            self._runs[suite, job.tree] = execution
            at_start, now = self._runs.get((suite, self.start)), self._runs.get((suite, self.tree))
            if at_start and now and job.setup is None and execution.ran_on != "local":
                require_same_packages(program, at_start, now)
        except (NotInstalled, Cancelled):
            raise
        except CannotJudge as error:
            place = self._places.get((program.cwd, program.argv), "pool")
            raise RemoteError(str(error).replace(WORKSPACE, self.workspace.root), place) from None
        return execution

    def _run(self, pool: Pool, program: Program, tree: str | None) -> Execution:
        job = self.build_job(program, tree or self.tree)
        # Members have neither this machine's git filters nor its large files.
        with self.workspace.scratch() as scratch:
            files, lost = self.workspace.materialize(job.tree, scratch)
            base = job.base and self.workspace.materialize(job.base, scratch)[0]
            execution = self._dispatch(pool, replace(job, tree=files, base=base), program, scratch)
        if execution is None:
            return self.local.run(program, tree)
        return replace(execution, lacks=next((path for path in lost if not is_by_product(path)), None))

    def _dispatch(self, pool: Pool, job: RemoteJob, program: Program, objects: Workspace) -> Execution | None:
        """Return the result from the pool, or None if the program is to run here instead."""
        from verifier.execution.remote.dispatch import Dispatch, Unavailable

        dispatch = Dispatch(pool, job, GitObjectSource(objects, job.trees, pool.settings.max_megabytes))
        try:
            result = dispatch.result()
        except Unavailable as error:
            if not pool.settings.fallback:
                raise
            print(f"{program.name} runs here, because {error}", file=sys.stderr, flush=True)
            self._fell_back = True
        else:
            execution = self._arrived(result)
            require_no_missing_files(program, execution, self.workspace, has_setup=job.setup is not None)
            return execution
        finally:
            self._places[program.cwd, program.argv] = "local" if self._fell_back else dispatch.member or "pool"
        return None

    def _arrived(self, result: RemoteResult) -> Execution:
        log = self.logs / f"{time.time_ns():x}.log"
        self.logs.mkdir(mode=0o700, parents=True, exist_ok=True)
        log.touch(mode=0o600)
        log.write_text(result.log.replace(WORKSPACE, self.workspace.root), encoding="utf-8", errors="replace")
        output = result.execution.output.replace(WORKSPACE, self.workspace.root)
        return replace(result.execution, output=output, log=str(log))


@dataclass(frozen=True)
class _Calling:
    perform: Callable[[Program, str | None], Execution]

    def run(self, program: Program, tree: str | None = None) -> Execution:
        return self.perform(program, tree)


@cache
def _shared(reuse_seconds: float) -> SharedRuns:
    return SharedRuns(sys.maxsize, reuse_seconds)
