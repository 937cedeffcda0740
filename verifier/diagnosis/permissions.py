"""Finds out whether the hosts' settings let checks run, as far as files show.

A session's own options may restrict more.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from verifier import hosts
from verifier.contract.catalog import bound_agents
from verifier.engine.permissions import program_limit
from verifier.errors import CannotJudge
from verifier.execution.execute import execute
from verifier.execution.model import Confinement, Program
from verifier.lifecycle.permissions import read_permissions
from verifier.model.contract import CompiledContract
from verifier.model.diagnosis import Diagnosis
from verifier.model.host import HostAdapter
from verifier.model.permissions import EVERY_COMMAND, Permissions, Sandbox
from verifier.model.project import Project
from verifier.model.run import RunRecord

_TRIAL_SECONDS = 30


def sandboxes(project: Project, contracts: list[CompiledContract]) -> Iterator[Diagnosis]:
    if not any(contract.budget and program_limit(contract) != "unsandboxed" for contract in contracts):
        return
    for host in hosts.in_use(Path(project.root)):
        found = _read(project, host, host.default_agent_type, None)
        if not found.sandbox:
            continue
        sandbox = Sandbox.from_json(found.sandbox)
        if problem := sandbox.problem or _trial(project, sandbox):
            message = f"Checks must run in a sandbox equal to that of {host.title}, and cannot. {problem}."
            fix = 'Until then, no work that needs a run is verified. "run_programs": "unsandboxed" lifts the rule.'
            yield Diagnosis("failed", message, fix)
        else:
            yield Diagnosis("passed", f"Checks can run in the sandbox of {host.title}.")


def denials(project: Project, compiled: CompiledContract, catalog: list[CompiledContract]) -> Iterator[Diagnosis]:
    if not compiled.budget or program_limit(compiled) != "if_permitted":
        return
    agents_by_setting: dict[str, dict[str, None]] = {}
    for host in hosts.in_use(Path(project.root)):
        for agent in bound_agents(catalog, compiled):
            found = _read(project, host, agent, compiled)
            if setting := found.denied.get(EVERY_COMMAND, found.unapproved):
                agents_by_setting.setdefault(setting, {})[agent] = None
    for setting, agents in agents_by_setting.items():
        message = f"{setting} denies the shell to {', '.join(agents)}, so no change of theirs is run or verified."
        yield Diagnosis("warned", message, 'To run the checks all the same, add "run_programs": "always".')


def _read(project: Project, host: HostAdapter, agent: str, contract: CompiledContract | None) -> Permissions:
    run = RunRecord(host=host.name, agent_type=agent, workspace=project.root)
    return read_permissions(project, run, contract, os.environ)


def _trial(project: Project, sandbox: Sandbox) -> str | None:
    """Return why the sandbox tool does not work here."""
    with TemporaryDirectory(prefix="verifier-") as cache:
        program = Program(("true",), _TRIAL_SECONDS, confinement=Confinement(sandbox, (), cache))
        try:
            execute(program, project.root, os.environ)
        except CannotJudge as error:
            return f"In a trial, {error}"
    return None
