"""Runs a program in a folder and reads its results. Local and remote executors both end here."""

import os
import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from signal import SIGTERM

from verifier.errors import CannotJudge, NotInstalled
from verifier.execution.bytecode import drop_stale_bytecode
from verifier.execution.lint_output import read_lint_file
from verifier.execution.measuring import Measurement
from verifier.execution.model import TIMED_OUT, Execution, Program
from verifier.execution.output import MAX_TAIL_CHARACTERS, Output
from verifier.execution.process import run_process
from verifier.execution.sandboxing import SandboxedLaunch
from verifier.execution.scratch import scratch_folder
from verifier.redaction.patterns import redact
from verifier.redaction.values import SecretValues
from verifier.runners.look_up import Lookup, said_to_be_missing
from verifier.runners.model import CaseResult
from verifier.runners.ordering import FilePlan
from verifier.runners.registry import MISSED_THRESHOLD, UNKNOWN, read_errors, runner_of, source_for
from verifier.runners.results.sources import ResultSource
from verifier.workspace.folders import is_environment

MAX_CASE_MESSAGE = 300
_TIMEOUT_TAIL_CHARACTERS = 500
_WHICH_ENVIRONMENT = {"poetry": ("env", "info", "--path"), "pipenv": ("--venv",)}
_QUESTION_SECONDS = 30


def execute(program: Program, root: Path | str, environment: Mapping[str, str], log: Path | None = None) -> Execution:
    """Run a program after its builds.

    Raises CannotJudge if it cannot start, runs out of time, or leaves unreadable results.
    """
    root = Path(os.path.realpath(root))
    spent = 0.0
    for build in program.before:
        step = replace(build, env=program.env | build.env, confinement=program.confinement, lints=program.lints)
        built = _execute_alone(replace(step, timeout=program.timeout, probes=()), root, environment, log, spent)
        spent += built.seconds
        if built.exit_status:
            cases = () if program.runs_tests else None
            lint = built.lint and replace(built.lint, stopped_early=True)
            return replace(built, seconds=spent, cases=cases, lint=lint, failed_build=build.name)
    execution = _execute_alone(program, root, environment, log, spent)
    return replace(execution, seconds=spent + execution.seconds)


def require_installed(program: Program, root: Path, environment: Mapping[str, str]) -> None:
    """Raise NotInstalled if a program with `look_up`, or one of its builds, cannot be found."""
    root = Path(os.path.realpath(root))
    for step in (*program.before, program):
        env = _environment(environment, program, _folder(root, step.cwd))
        _look_up(replace(step, lints=program.lints), root, env)[0].command(step.argv)


def managed_environment(program: Program, root: Path, env: Mapping[str, str]) -> dict[str, str]:
    """Return VIRTUAL_ENV for the environment that Poetry or Pipenv keeps for the checkout at `root`, if it has one."""
    if "VIRTUAL_ENV" in env:
        return {}
    managers = [program.argv[0]]
    if program.look_up:
        lookup = Lookup(root, root / program.cwd, env, partial(_probe, program, root, env), may_install=False)
        if not lookup.has_environment:
            managers += lookup.managers()
    for manager in dict.fromkeys(managers):
        if question := _WHICH_ENVIRONMENT.get(os.path.basename(manager)):
            with suppress(CannotJudge):
                asked = _ask(program, root, env, [manager, *question])
                folder = asked.output.strip().rpartition("\n")[2]
                if asked.succeeded and is_environment(Path(folder)):
                    return {"VIRTUAL_ENV": folder}
    return {}


def _look_up(program: Program, root: Path, env: dict[str, str]) -> tuple[Lookup, dict[str, str]]:
    env = env | managed_environment(program, root, env)
    probe = partial(_probe, program, root, env)
    return Lookup(root, _folder(root, program.cwd), env, probe, may_install=not program.lints), env


def _probe(program: Program, root: Path, env: Mapping[str, str], argv: list[str]) -> int:
    return _ask(program, root, env, argv).exit_status


def _ask(program: Program, root: Path, env: Mapping[str, str], argv: list[str]) -> Execution:
    return execute(Program(tuple(argv), _QUESTION_SECONDS, program.cwd, confinement=program.confinement), root, env)


def _execute_alone(
    program: Program, root: Path, environment: Mapping[str, str], log: Path | None, spent: float
) -> Execution:
    """Run a program without its builds, which have `spent` some of its seconds."""
    env = _environment(environment, program, _folder(root, program.cwd))
    try:
        with scratch_folder("verifier-run-") as scratch, ExitStack() as cleanup:
            source = None
            if program.runs_tests:
                source = source_for(program.argv, program.junit, program.runner, program.options)
            if source:
                cleanup.callback(source.close)
            measurement = Measurement(program, root, scratch)
            execution = _execute(program, source, measurement, root, env, scratch, log, spent)
            execution = replace(execution, coverage=measurement.read(execution, source))
            is_in_doubt = measurement.may_have_broken(execution)
    except OSError as error:
        raise CannotJudge(f"cannot run {program.name}: {error}") from error
    if execution.order == "stopped" and all(case.status != "failed" for case in execution.cases or ()):
        return _execute_alone(replace(program, first=None), root, environment, log, spent)
    if is_in_doubt:
        plain = _execute_alone(replace(program, probes=()), root, environment, log, spent)
        # What a broken run missed says nothing of one that is whole.
        if plain.exit_status != execution.exit_status or _outcomes(plain) != _outcomes(execution):
            return replace(plain, coverage=replace(execution.coverage, missed=frozenset()))
        return replace(plain, coverage=execution.coverage)
    has_results = execution.cases or (execution.lint and execution.lint.findings)
    has_stopped = program.look_up and execution.exit_status and not has_results
    # A script or a rule looks up its own programs.
    if has_stopped and (missing := said_to_be_missing(execution.output)):
        raise NotInstalled(f"{missing} is not installed")
    return execution


def _execute(
    program: Program,
    source: ResultSource | None,
    measurement: Measurement,
    root: Path,
    env: dict[str, str],
    scratch: Path,
    log: Path | None,
    spent: float,
) -> Execution:
    cwd, argv = _folder(root, program.cwd), list(program.argv)
    if source:
        argv = source.prepare(root, cwd, scratch)
    outer_path = env.get("PATH", os.defpath)
    if program.look_up:
        lookup, env = _look_up(program, root, env)
        argv = lookup.command(argv)
        env = env | lookup.variables(scratch) | {"PATH": lookup.path}
    if source:
        env = env | source.variables(env, scratch)
    argv, env = measurement.prepare(argv, cwd, env)
    plan = FilePlan(scratch)
    if source:
        first = [likely._replace(file=str(root / likely.file)) for likely in program.first or ()]
        # A script's runner is given the plan by the relay.
        argv, env = plan.prepare(UNKNOWN if program.runner else runner_of(program.argv), argv, env, first)
    drop_stale_bytecode(root)
    secrets = SecretValues(env, root)
    launch = None
    if program.confinement:
        launch = SandboxedLaunch(
            program.confinement, argv, root=root, cwd=cwd, env=env, scratch=scratch, outer_path=outer_path
        )
    seconds_left = program.timeout - spent
    started = time.monotonic()
    with open(scratch / ResultSource.OUTPUT, "wb") as spool:
        output = Output(spool if program.lints or (source and source.reads_output) else None, log, secrets)
        if launch:
            # On SIGTERM, a sandbox tool removes its placeholders and sockets.
            status = run_process(
                launch.argv, launch.cwd, launch.env, program.stdin, seconds_left, output.add, stop_signal=SIGTERM
            )
        else:
            status = run_process(argv, cwd, env, program.stdin, seconds_left, output.add)
    seconds = time.monotonic() - started
    text = output.finish()
    tail = text[-MAX_TAIL_CHARACTERS:]
    if status is None:
        output_note = f" Its output ends: {tail[-_TIMEOUT_TAIL_CHARACTERS:].strip()}" if tail.strip() else ""
        raise CannotJudge(f"{program.name} {TIMED_OUT} {program.timeout:g} s and was killed.{output_note}")
    if launch:
        status = launch.exit_status(tail)
    execution = Execution(status, tail, seconds, log=str(log) if log else None)
    if program.lints:
        return replace(execution, lint=read_lint_file(scratch / ResultSource.OUTPUT, root, cwd, secrets))
    if source is None:
        return execution
    cases = tuple(_portable(case, root, secrets) for case in source.read(root, cwd, scratch))
    errors = read_errors(text.replace(f"{root}/", "")) if status else []
    order = plan.order()
    if order == "stopped":
        errors = [error for error in errors if not MISSED_THRESHOLD.search(error)]
    return replace(execution, cases=cases, errors=[error[:MAX_CASE_MESSAGE] for error in errors], order=order)


def _outcomes(execution: Execution) -> set[tuple[str, str]]:
    return {(case.id, case.status) for case in execution.cases or ()}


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
