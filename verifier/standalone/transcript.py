"""Judges one agent from its transcript."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

from verifier import hosts
from verifier.contract.compiling import compile_contract
from verifier.contract.projects import find_root
from verifier.contract.tasks import find_task
from verifier.engine import HandIn, Work, judge
from verifier.engine.checking import Progress
from verifier.engine.models import HostModels
from verifier.errors import CannotJudge, ConfigError
from verifier.model.project import Project
from verifier.model.snapshot import Snapshot
from verifier.model.verdict import StoredVerdict
from verifier.standalone.stores import store_for_runs, undo_killed_runs
from verifier.workspace import Workspace


def judge_transcript(
    project: Project, contract_file: Path, transcript_file: Path, base: str | None, progress: Progress
) -> StoredVerdict:
    """Judge an agent's work. Every difference between `base`, by default HEAD, and the workspace counts as its own."""
    root = code_root(contract_file, project)
    contract = compile_contract(contract_file.read_bytes(), str(contract_file), root)
    contract.file = os.path.relpath(contract_file.resolve(), project.root)
    # The default host takes any file for its own, so it is asked last.
    found = ((host, host.agent_id_of(transcript_file)) for host in reversed(hosts.ALL))
    host, agent_id = next((host, agent_id) for host, agent_id in found if agent_id is not None)
    with TemporaryDirectory(prefix="verifier-") as replies, store_for_runs(project) as store:
        transcript = host.follow_transcript(str(transcript_file), agent_id).catch_up()
        workspace = Workspace(project.root, store, project.generated)
        undo_killed_runs(workspace, project.root)
        end = workspace.snapshot()
        start = None
        if base or end["head"]:
            start = _snapshot_at(workspace, base or "HEAD")
        work = Work(
            project=project,
            workspace=workspace,
            start=start,
            end=end,
            environment=dict(os.environ),
            task=find_task(transcript.prompt, project.root),
            task_words=transcript.prompt,
            models=HostModels(hosts.in_use(Path(project.root))[0], os.environ, None, replies),
            others=host.other_agents(str(transcript_file), agent_id, None),
            owns_every_change=True,
            code_root=root,
        )
        message = None if transcript.api_error else transcript.handed_back
        verdict = judge(contract, work, HandIn(message), transcript, progress)
    verdict["agent_id"], verdict["agent_type"], verdict["host"] = agent_id, contract.agents[0], host.name
    return verdict


def code_root(contract_file: Path, project: Project) -> Path:
    """Return the folder that the files of `python` checks are named from: the project that holds the contract."""
    home = Path(find_root(str(contract_file.parent)))
    if home == contract_file.resolve().parent:
        return Path(project.root)
    return home


def _snapshot_at(workspace: Workspace, ref: str) -> Snapshot:
    try:
        return workspace.snapshot_at(ref)
    except CannotJudge as error:
        raise ConfigError(f"cannot start from {ref!r}: {error}") from None
