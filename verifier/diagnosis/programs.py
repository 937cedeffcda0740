"""Runs the checks' programs as the worker would, once each."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from verifier.checks.context import Context
from verifier.checks.support.programs import ProgramCheck
from verifier.contract.loading import build_contract
from verifier.diagnosis.contracts import missing_program
from verifier.diagnosis.outcomes import diagnose_run, diagnose_suite
from verifier.errors import CannotJudge
from verifier.execution.local import LocalExecutor, recover_workspace
from verifier.execution.model import Execution, Program
from verifier.execution.notes import FilesNote, notes_of
from verifier.model.contract import CompiledContract
from verifier.model.diagnosis import Diagnosis
from verifier.model.project import Project
from verifier.model.transcript import Transcript
from verifier.standalone.stores import store_for_runs
from verifier.suite.time_limits import TimeLimits
from verifier.views.terminal import progress
from verifier.workspace import Workspace


@dataclass(frozen=True)
class ProgramUse:
    name: str
    """The name is made of the contract's file and the check's label."""
    check: ProgramCheck
    program: Program


def diagnose(project: Project, catalog: list[CompiledContract], *, quick: bool) -> Iterator[Diagnosis]:
    checks = list(_program_checks(project, catalog))
    if not checks:
        return
    if quick:
        yield Diagnosis("skipped", "The checks' programs were not run, so they may not start or find tests.")
        return
    with store_for_runs(project) as store:
        workspace = Workspace(project.root, store, project.generated)
        try:
            yield from map(_diagnose_note, recover_workspace(workspace, os.environ, Path(project.root)))
            context = _context(project, workspace)
        except CannotJudge:
            yield Diagnosis("skipped", "The checks' programs were not run, since the project cannot be recorded.")
            return
        groups = _group_by_program(checks)
        for number, uses in enumerate(groups, 1):
            waiting = f"Running {uses[0].check.label} ({number} of {len(groups)}). --quick skips these runs"
            with progress(waiting):
                found = _run(uses, context)
            yield from found


def _program_checks(project: Project, catalog: list[CompiledContract]) -> Iterator[tuple[str, ProgramCheck]]:
    """Yield each check that runs a program, with its name.

    Broken contracts and missing programs are left out, since they have been reported already.
    """
    for compiled in catalog:
        if compiled.problem:
            continue
        for check in build_contract(compiled.source, compiled.file).checks:
            if isinstance(check, ProgramCheck) and not missing_program(check, Path(project.root)):
                yield f"{compiled.file}: {check.label}", check


def _context(project: Project, workspace: Workspace) -> Context:
    """Return the context of an agent that changed nothing, and handed in an empty report."""
    now, environment = workspace.snapshot(), dict(os.environ)
    local = LocalExecutor(workspace, now, now, environment, None, project=Path(project.root))
    return Context(
        report={},
        transcript=Transcript(""),
        workspace=workspace,
        start=now,
        end=now,
        executor=TimeLimits(local, workspace.store, now["tree"]),
        environment=environment,
    )


def _group_by_program(checks: list[tuple[str, ProgramCheck]]) -> list[list[ProgramUse]]:
    groups: list[list[ProgramUse]] = []
    for name, check in checks:
        program = check.program_for({})
        if program is None:
            continue
        use = ProgramUse(name, check, program)
        for group in groups:
            limited_alike = replace(group[0].program, timeout=program.timeout, whole_suite=program.whole_suite)
            if replace(limited_alike, label=program.label) == program:
                group.append(use)
                break
        else:
            groups.append([use])
    return groups


def _run(uses: list[ProgramUse], context: Context) -> list[Diagnosis]:
    patient = max(uses, key=lambda use: use.program.timeout)
    try:
        outcome, execution = _outcome(patient.program, context)
    except CannotJudge as error:
        fix = "Make that command work here, or change `run`, `cwd` or `timeout`. Until then, the check is an error."
        return [Diagnosis("failed", f"{patient.name}: {error}", fix)]
    first = uses[0]
    notes = map(_diagnose_note, notes_of(execution))
    return [replace(outcome, message=f"{first.name} {outcome.message}"), *notes, *_tight_timeouts(uses, execution)]


def _outcome(program: Program, context: Context) -> tuple[Diagnosis, Execution]:
    if program.runs_tests:
        run = context.suites.of(program).run_once()
        return diagnose_suite(run), run.execution
    execution = context.run(program)
    return diagnose_run(program, execution), execution


def _diagnose_note(note: FilesNote) -> Diagnosis:
    return Diagnosis("warned", note.text, "Have the program write to a temporary folder, and it will run sooner.")


def _tight_timeouts(uses: list[ProgramUse], execution: Execution) -> Iterator[Diagnosis]:
    for use in uses:
        timeout = use.program.timeout
        message = f"{use.name} took {execution.seconds:.1f} s, and is killed after {timeout:g} s."
        if execution.seconds > timeout:
            yield Diagnosis("failed", message, "Raise its `timeout`. Until then, the check is an error.")
        elif execution.seconds > timeout / 2:
            yield Diagnosis("warned", message, "Raise its `timeout`: runs are slower while agents work.")
