"""Runs a program in a folder and reads its results. Local and remote executors both end here."""

import os
import time
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from verifier.errors import CannotJudge
from verifier.execution.bytecode import drop_stale_bytecode
from verifier.execution.lint_output import read_lint_file
from verifier.execution.model import Execution, Program
from verifier.execution.output import MAX_TAIL_CHARACTERS, Output
from verifier.execution.process import run_process
from verifier.execution.sandboxing import SandboxedLaunch
from verifier.execution.scratch import scratch_folder
from verifier.redaction.patterns import redact
from verifier.redaction.values import SecretValues
from verifier.runners.model import CaseResult
from verifier.runners.registry import read_errors, source_for
from verifier.runners.results.sources import ResultSource

MAX_CASE_MESSAGE = 300
_TIMEOUT_TAIL_CHARACTERS = 500
_SANDBOX_GRACE = 2
"""Seconds in which a sandbox tool can remove its placeholders and sockets before it is killed."""


def execute(program: Program, root: Path | str, environment: Mapping[str, str], log: Path | None = None) -> Execution:
    """Run a program. Raises CannotJudge if it cannot start, runs out of time, or leaves unreadable results."""
    root = Path(os.path.realpath(root))
    cwd = _folder(root, program.cwd)
    try:
        with scratch_folder("verifier-run-") as scratch, ExitStack() as cleanup:
            source = None
            if program.runs_tests:
                source = source_for(program.argv, program.junit, program.runner, program.options)
            if source:
                cleanup.callback(source.close)
            return _execute(program, source, root, _environment(environment, program, cwd), scratch, log)
    except OSError as error:
        raise CannotJudge(f"cannot run {program.name}: {error}") from error


def _execute(
    program: Program, source: ResultSource | None, root: Path, env: dict[str, str], scratch: Path, log: Path | None
) -> Execution:
    cwd, argv = _folder(root, program.cwd), list(program.argv)
    if source:
        argv = source.prepare(root, cwd, scratch)
        env = env | source.variables(env, scratch)
    drop_stale_bytecode(root)
    secrets = SecretValues(env, root)
    launch = None
    if program.confinement:
        launch = SandboxedLaunch(program.confinement, argv, root=root, cwd=cwd, env=env, scratch=scratch)
    started = time.monotonic()
    with open(scratch / ResultSource.OUTPUT, "wb") as spool:
        output = Output(spool if program.lints or (source and source.reads_output) else None, log, secrets)
        if launch:
            status = run_process(
                launch.argv, launch.cwd, launch.env, program.stdin, program.timeout, output.add, grace=_SANDBOX_GRACE
            )
        else:
            status = run_process(argv, cwd, env, program.stdin, program.timeout, output.add)
    seconds = time.monotonic() - started
    text = output.finish()
    tail = text[-MAX_TAIL_CHARACTERS:]
    if status is None:
        output_note = f" Its output ends: {tail[-_TIMEOUT_TAIL_CHARACTERS:].strip()}" if tail.strip() else ""
        raise CannotJudge(f"{program.name} timed out after {program.timeout:g} s and was killed.{output_note}")
    if launch:
        status = launch.exit_status(tail)
    execution = Execution(status, tail, seconds, log=str(log) if log else None)
    if program.lints:
        return replace(execution, lint=read_lint_file(scratch / ResultSource.OUTPUT, root, cwd, secrets))
    if source is None:
        return execution
    cases = tuple(_portable(case, root, secrets) for case in source.read(root, cwd, scratch))
    errors = read_errors(text.replace(f"{root}/", "")) if status else []
    return replace(execution, cases=cases, errors=[error[:MAX_CASE_MESSAGE] for error in errors])


def _folder(root: Path, cwd: str) -> Path:
    folder = Path(os.path.realpath(root / cwd))
    if not folder.is_relative_to(root):
        raise CannotJudge(f"cwd {cwd!r} is outside the workspace")
    if not folder.is_dir():
        raise CannotJudge(f"cwd {cwd!r} is not a folder in the workspace")
    return folder


def _environment(inherited: Mapping[str, str], program: Program, cwd: Path) -> dict[str, str]:
    # Bytecode kept elsewhere would escape the search for stale files.
    kept = {name: value for name, value in inherited.items() if name != "PYTHONPYCACHEPREFIX"}
    return kept | {"PYTHONDONTWRITEBYTECODE": "1", "PWD": str(cwd)} | program.env


def _portable(case: CaseResult, root: Path, secrets: SecretValues) -> CaseResult:
    """Make paths relative, so that results compare across copies, and shorten the message."""
    prefix = f"{root}/"
    message = case.message[: MAX_CASE_MESSAGE * 10].replace(prefix, "")
    if message:
        message = " ".join(redact(secrets.hide(message)).split())
    identity = secrets.hide(case.id.replace(prefix, ""))
    return replace(case, id=identity, title=secrets.hide(case.title), message=message[:MAX_CASE_MESSAGE])
