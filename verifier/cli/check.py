import os
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from rich.text import Text

from verifier import hosts
from verifier.cli.common import current_project, exit_with, json_option, print_json
from verifier.contract.projects import find_root, open_project
from verifier.errors import CannotJudge, ConfigError
from verifier.model.project import Project
from verifier.model.snapshot import Snapshot
from verifier.model.verdict import StoredVerdict
from verifier.views import explanation
from verifier.views.terminal import console, progress
from verifier.workspace import Workspace

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.option("--contract", type=FILE, required=True, help="The contract to judge by.")
@click.option("--transcript", type=FILE, required=True, help="The agent's transcript, in JSON Lines.")
@click.option(
    "--workspace", type=click.Path(exists=True, file_okay=False, path_type=Path), help="Defaults to the project."
)
@click.option("--base", metavar="REF", help="The commit that the agent started from. Defaults to HEAD.")
@json_option
def check(contract: Path, transcript: Path, workspace: Path | None, base: str | None, as_json: bool) -> None:
    """Judge one transcript, with no host. Writes nothing."""
    project = open_project(str(workspace.resolve())) if workspace else current_project()
    verdict = _judge(project, contract, transcript, base)
    if as_json:
        print_json(verdict)
    else:
        console().print(Text("\n").join([explanation.headline(verdict), *explanation.findings(verdict)]))
    exit_with(verdict)


def _judge(project: Project, contract_file: Path, transcript_file: Path, base: str | None) -> StoredVerdict:
    """Every difference between `base`, by default HEAD, and the workspace counts as the agent's."""
    from verifier.contract.compiling import compile_contract
    from verifier.contract.tasks import find_task
    from verifier.engine import HandIn, Work, judge

    code_root = _code_root(contract_file, project)
    contract = compile_contract(contract_file.read_bytes(), str(contract_file), code_root)
    contract.file = os.path.relpath(contract_file.resolve(), project.root)
    host = hosts.DEFAULT
    agent_id = host.agent_id_of(transcript_file)
    with TemporaryDirectory(prefix="verifier-") as scratch, progress("Reading the transcript") as show:
        transcript = host.follow_transcript(str(transcript_file), agent_id).catch_up()
        workspace = Workspace(project.root, f"{scratch}/snapshots", project.generated)
        end = workspace.snapshot()
        work = Work(
            project=project,
            workspace=workspace,
            start=_snapshot_at(workspace, base or "HEAD") if base or end["head"] else None,
            end=end,
            environment=dict(os.environ),
            task=find_task(transcript.prompt),
            others=host.other_agents(str(transcript_file), agent_id, None),
            owns_every_change=True,
            code_root=code_root,
        )
        hand_in = HandIn(None if transcript.api_error else transcript.handed_back)
        verdict = judge(contract, work, hand_in, transcript, lambda each: show(f"Checking {each.label}"))
    verdict["agent_id"], verdict["agent_type"] = agent_id, contract.agents[0]
    return verdict


def _code_root(contract_file: Path, project: Project) -> Path:
    """The files of `python` checks are named from the project that the contract belongs to."""
    home = Path(find_root(str(contract_file.parent)))
    return Path(project.root) if home == contract_file.resolve().parent else home


def _snapshot_at(workspace: Workspace, ref: str) -> Snapshot:
    try:
        return workspace.snapshot_at(ref)
    except CannotJudge as error:
        raise ConfigError(f"cannot start from {ref!r}: {error}") from None
