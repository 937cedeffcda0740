"""The whole examination, in the order that a user can act on."""

import os
import shutil
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from verifier.cli.diagnosis import agents, contracts, pool
from verifier.contract.catalog import load_contracts, problems
from verifier.contract.loading import build_contract
from verifier.errors import CannotJudge
from verifier.hosts.claude_code import diagnosis as hooks
from verifier.model.diagnosis import Finding
from verifier.store.project import Project, user_folder
from verifier.worker import telemetry
from verifier.workspace import Workspace


def examine(project: Project) -> Iterator[Finding]:
    host_folder = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    compiled = load_contracts(project)
    yield from _machine(project)
    yield from pool.examine(project)
    yield from hooks.examine(project, host_folder, max((contract["budget"] for contract in compiled), default=0))
    for problem in problems(compiled):
        yield Finding("failed", problem, "Mend the file. Until then, its agents are rejected.")
    if not compiled:
        where = f"{project.settings['contracts']}/"
        yield Finding("failed", f"There is no contract in {where}, so no agent is verified.", "Run `verifier init`.")
    definitions, unreadable = agents.definitions(Path(project.root), host_folder)
    yield from unreadable
    for each in (each for each in compiled if not each["problem"]):
        contract = build_contract(each["source"], each["file"])
        found = [*contracts.examine(contract, project), *agents.examine(each, contract, compiled, definitions, project)]
        yield from (Finding(one.status, f"{each['file']}: {one.message}", one.fix) for one in found)
        if not found and contract.mode == "enforce":
            yield Finding("passed", f"{each['file']} is enforced on {', '.join(contract.agents)}.")
        if contract.mode == "observe":
            message = f"{each['file']} only observes: lies are recorded, and reach the parent."
            yield Finding("warned", message, 'When `verifier report` looks right, remove its "mode".')


def _machine(project: Project) -> Iterator[Finding]:
    if not shutil.which("git"):
        yield Finding("failed", "git is not on PATH, and snapshots need it.", "Install git.")
    else:
        yield from _snapshot(project)
    for folder in (project.state, project.verified, project.rejected, user_folder(os.environ)):
        nearest = next(path for path in (Path(folder), *Path(folder).parents) if path.exists())
        if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
            yield Finding("failed", f"{folder} cannot be written.", f"Make {nearest} a folder that you can write to.")
    if problem := project.folder_in_the_way():
        yield Finding("failed", f"{problem}.", "Name another folder there.")
    traces = telemetry.settings_in(os.environ)
    if traces and not (find_spec("opentelemetry") and find_spec("opentelemetry.sdk")):
        yield Finding("warned", "OTEL_* asks for traces, but none can be sent.", "Install verifier's `otel` extra.")
    elif traces and not telemetry.settings_in({k: v for k, v in os.environ.items() if k.startswith(telemetry.PREFIX)}):
        fix = f"For verifier's traces, set them again as {telemetry.PREFIX}OTEL_*. SDK programs need not."
        yield Finding("warned", "Claude Code keeps the OTEL_* variables from its hooks.", fix)


def _snapshot(project: Project) -> Iterator[Finding]:
    """The false claim goes through a scratch project, so it would not show that git refuses this one."""
    with TemporaryDirectory(prefix="verifier-") as store:
        try:
            Workspace(project.root, store, project.generated).snapshot()
        except CannotJudge as error:
            fix = "Make `git status` work here. Until then, every verdict is an error."
            yield Finding("failed", f"The project cannot be recorded: {error}", fix)
