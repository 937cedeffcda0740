"""Runs jobs on a member, one at a time, always at the same path: what `setup` installs has that path written in it."""

import json
import logging
import os
import signal
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import count
from pathlib import Path

from verifier.errors import CannotJudge
from verifier.execution.execute import execute
from verifier.execution.model import Execution, Program, describe_exit, same_kind
from verifier.execution.remote.job import WORKSPACE, RemoteJob, RemoteResult
from verifier.execution.remote.object_cache import ObjectCache
from verifier.execution.remote.signing import Message
from verifier.execution.remote.workdir import WorkDir, remove
from verifier.store.files import try_lock

SETUPS_KEPT = 4
_KILLED = {status for number in (signal.SIGKILL, signal.SIGTERM) for status in (-number, 128 + number)}
_SHUTDOWN_WAIT_SECONDS = 2
# These find their toolchains under the home folder, which jobs do not share with the member.
_TOOLCHAINS = {"RUSTUP_HOME": ".rustup", "ASDF_DATA_DIR": ".asdf"}

logger = logging.getLogger(__name__)


class Slot:
    """Locks the first free numbered folder, and holds it until the process exits."""

    def __init__(self, folder: Path, member: str, environment: Mapping[str, str]) -> None:
        self._member, self._objects = member, folder / "objects"
        (folder / "slots").mkdir(parents=True, exist_ok=True)
        number = next(number for number in count() if try_lock(f"{folder}/slots/{number}.lock") is not None)
        self._folder = folder / f"slots/{number}"
        self._workdir = WorkDir(self._folder / "area")
        home = Path(environment.get("HOME") or Path.home())
        toolchains = {name: str(home / place) for name, place in _TOOLCHAINS.items() if (home / place).is_dir()}
        inherited = {name: value for name, value in environment.items() if not name.startswith("XDG_")}
        own = {"HOME": str(self._workdir.home), "GIT_CEILING_DIRECTORIES": str(self._workdir.folder)}
        self._environment = toolchains | inherited | own

    def run(self, job: RemoteJob, fetch: Callable[[list[str]], Message]) -> RemoteResult:
        objects = ObjectCache(self._objects, job.tree)
        try:
            with objects.in_use():
                fetched = objects.fetch_missing(job.trees, fetch)
                logger.info("fetched %d objects for %s", fetched, job.program.name)
                setup_output = None
                if job.setup:
                    setup_output = self._setup_output(job, job.setup, objects)
                self._check_out(job, objects, setup_output)
                log = self._folder / "log"
                execution = self._execute(job.program, job, log)
        except (CannotJudge, OSError) as error:
            raise same_kind(error, self._portable(str(error))) from None
        execution = replace(execution, output=self._portable(execution.output), ran_on=self._member, log=None)
        return RemoteResult(execution, self._portable(log.read_text(encoding="utf-8")))

    def _check_out(self, job: RemoteJob, objects: ObjectCache, prepared: Path | None) -> None:
        self._workdir.reset(prepared)
        objects.check_out(job.tree, job.base, self._workdir.workspace)
        if not job.base:
            remove(self._workdir.workspace / ".git")

    def _setup_output(self, job: RemoteJob, setup: Program, objects: ObjectCache) -> Path:
        """Return the folder with the output of `setup`, which is run unless it is cached."""
        setups = self._folder / "setups"
        for_any_tree, for_this_tree = setups / job.setup_key, setups / f"{job.setup_key}-{job.tree}"
        for cached in (for_any_tree, for_this_tree):
            if cached.is_dir():
                os.utime(cached)
                return cached
        logger.info("running the setup %s", setup.name)
        self._check_out(job, objects, None)
        snapshot = self._workdir.names()
        try:
            execution = self._execute(setup, job, None)
        except CannotJudge as error:
            raise CannotJudge(f"the setup failed: {error}") from None
        if execution.exit_status:
            raise CannotJudge(f"the setup failed: {describe_exit(setup, execution)}")
        draft = self._folder / "draft"
        remove(draft)
        self._workdir.save(draft, without=snapshot)
        setups.mkdir(exist_ok=True)
        for old in sorted(setups.iterdir(), key=os.path.getmtime, reverse=True)[SETUPS_KEPT - 1 :]:
            # Rename first, so that a partly deleted folder is never used as a cached setup.
            remove(self._folder / "old")
            remove(old.rename(self._folder / "old"))
        if _has_non_editable_install(draft, self._workdir.workspace):
            return draft.rename(for_this_tree)
        return draft.rename(for_any_tree)

    def _execute(self, program: Program, job: RemoteJob, log: Path | None) -> Execution:
        root = str(self._workdir.workspace)
        moved = program.with_words(lambda word: word.replace(WORKSPACE, root))
        argv = moved.argv
        if program.argv[0] == argv[0] and os.path.isabs(argv[0]) and not os.path.exists(argv[0]):
            raise CannotJudge(
                f"there is no {argv[0]} on this member; in `run`, name a program on the member's PATH,"
                " or one in the workspace that `setup` installs"
            )
        variables = {name: value.replace(WORKSPACE, root) for name, value in (job.variables | program.env).items()}
        stdin = program.stdin.replace(WORKSPACE, json.dumps(root)[1:-1])
        # Not in the work folder, whose path may be too long for a socket.
        with tempfile.TemporaryDirectory(prefix="verifier-", ignore_cleanup_errors=True) as scratch:
            program = replace(moved, env=variables, stdin=stdin)
            execution = execute(program, root, self._environment | {"TMPDIR": scratch}, log)
        if execution.exit_status in _KILLED:
            # At shutdown the program may be killed before this process. Wait, so that the job is retried, not failed.
            time.sleep(_SHUTDOWN_WAIT_SECONDS)
        return execution

    def _portable(self, text: str) -> str:
        return text.replace(str(self._workdir.workspace), WORKSPACE)


def _has_non_editable_install(made: Path, workspace: Path) -> bool:
    """Tell whether the project was installed by copying, as by `pip install .`.

    Such a copy must not test another tree.
    """
    records = (file.read_text(errors="replace") for file in made.rglob("*.dist-info/direct_url.json"))
    return any(workspace.as_uri() in record and '"editable":true' not in record.replace(" ", "") for record in records)
