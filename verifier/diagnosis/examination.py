"""Examines the set-up for `verifier doctor`, in the order that a user can act on."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from verifier import hosts
from verifier.contract.catalog import bound_agents, problems, vanished_notice
from verifier.contract.loading import build_contract
from verifier.contract.projects import contracts_left_behind
from verifier.diagnosis import agents, contracts, models, permissions, pool
from verifier.diagnosis.starter import StarterHere
from verifier.errors import CannotJudge, ConfigError
from verifier.model.contract import MAIN, CompiledContract
from verifier.model.diagnosis import Diagnosis
from verifier.model.project import Project
from verifier.store import telemetry
from verifier.store.folders import folder_in_the_way, write_fault
from verifier.workspace import Workspace


def diagnose(project: Project, start: Path, starter: StarterHere) -> Iterator[Diagnosis]:
    catalog = starter.catalog
    yield from _git(project)
    yield from _folders(project)
    yield from _telemetry()
    yield from pool.diagnose(project)
    yield from _hooks(project, max((contract.budget for contract in catalog), default=0), start)
    if left_behind := contracts_left_behind(project):
        yield Diagnosis("warned", left_behind, "Commit them, and merge them into this worktree.")
    for problem in problems(catalog):
        yield Diagnosis("failed", problem, "Mend the file. Until then, its agents are rejected.")
    if catalog and catalog[0].has_vanished:
        yield Diagnosis("warned", f"{vanished_notice(catalog[0])}.")
    if not catalog:
        where = f"{project.settings.contracts}/"
        yield Diagnosis("failed", f"There is no contract in {where}, so no agent is verified.", "Run `verifier init`.")
    known, unreadable = agents.known_types(project)
    yield from unreadable
    if catalog:
        yield from agents.uncovered(project, catalog)
    usable = [compiled for compiled in catalog if not compiled.problem]
    yield from permissions.sandboxes(project, usable)
    for compiled in usable:
        if compiled.is_resolved:
            yield from _contract(compiled, catalog, known, project)
    yield from models.diagnose(project, usable)
    yield from starter.diagnose()


def _hooks(project: Project, budget: float, start: Path) -> Iterator[Diagnosis]:
    used = hosts.in_use(Path(project.root))
    for host in used:
        prefix = f"{host.title}: " if used != [hosts.DEFAULT] else ""
        try:
            for diagnosis in host.diagnose_hooks(project, budget, start):
                yield replace(diagnosis, message=prefix + diagnosis.message)
        except ConfigError as error:
            yield Diagnosis("failed", f"{prefix}{error}", "Mend the file.")


def _contract(
    compiled: CompiledContract, catalog: list[CompiledContract], known: set[str], project: Project
) -> Iterator[Diagnosis]:
    contract = build_contract(compiled.source, compiled.file)
    found = [*contracts.diagnose(contract, project), *agents.diagnose(compiled, contract, catalog, known, project)]
    found += permissions.denials(project, compiled, catalog)
    needs_run = any(check.type == "exercised" and check.severity != "warn" for check in contract.checks)
    if needs_run and not compiled.runs_suite:
        fix = 'Write a test, or add a `tests` check. In a project with no code, put "exercised" in "without".'
        found.append(Diagnosis("failed", "no tests are run, so changes to code will end unproven.", fix))
    for diagnosis in found:
        yield replace(diagnosis, message=f"{compiled.file}: {diagnosis.message}")
    if contract.agents == [MAIN] and not (
        contract.judges_turns or contract.policy or contract.team or compiled.task_required
    ):
        message = f"{compiled.file} does nothing: the main agent owes no report, and there are no checks."
        yield Diagnosis("warned", message, 'Add "checks". `verifier init --main` shows some.')
    elif not compiled.enforced:
        message = f"{compiled.file} only observes: lies are recorded, and reach the parent."
        yield Diagnosis("warned", message, 'When `verifier report` looks right, remove its "mode".')
    elif not found:
        bound = ", ".join(bound_agents(catalog, compiled)) or "no agent"
        yield Diagnosis("passed", f"{compiled.file} is enforced on {bound}.")


def _git(project: Project) -> Iterator[Diagnosis]:
    """Yield a failure if git is missing or cannot record the project.

    The false claim goes through a scratch project, so it would not show that git refuses this one.
    """
    if not shutil.which("git"):
        yield Diagnosis("failed", "git is not on PATH, and snapshots need it.", "Install git.")
        return
    with TemporaryDirectory(prefix="verifier-") as store:
        try:
            Workspace(project.root, store, project.generated).snapshot()
        except CannotJudge as error:
            fix = "Make `git status` work here. Until then, every verdict is an error."
            yield Diagnosis("failed", f"The project cannot be recorded: {error}", fix)


def _folders(project: Project) -> Iterator[Diagnosis]:
    for folder in (project.state, project.verified, project.rejected, project.user_folder):
        nearest = next(path for path in (Path(folder), *Path(folder).parents) if path.exists())
        if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
            yield Diagnosis("failed", f"{folder} cannot be written.", f"Make {nearest} a folder that you can write to.")
    if os.path.isdir(project.runs) and (fault := write_fault(project)):
        yield Diagnosis("failed", f"{fault}.", "Make room on that disk. Until then, every verdict is an error.")
    if problem := folder_in_the_way(project):
        yield Diagnosis("failed", f"{problem}.", "Name another folder there.")


def _telemetry() -> Iterator[Diagnosis]:
    if not telemetry.settings_in(os.environ):
        return
    prefixed = {name: value for name, value in os.environ.items() if name.startswith(telemetry.PREFIX)}
    if not (find_spec("opentelemetry") and find_spec("opentelemetry.sdk")):
        yield Diagnosis("warned", "OTEL_* asks for traces, but none can be sent.", "Install verifier's `otel` extra.")
    elif hosts.DEFAULT.strips_otel_variables and not telemetry.settings_in(prefixed):
        fix = f"For verifier's traces, set them again as {telemetry.PREFIX}OTEL_*. SDK programs need not."
        yield Diagnosis("warned", f"{hosts.DEFAULT.title} keeps the OTEL_* variables from its hooks.", fix)
