from pathlib import Path

import click
from rich.text import Text

from verifier.cli.common import current_project, exit_with, json_option, print_json
from verifier.contract.catalog import open_project
from verifier.store.project import find_root
from verifier.views import explanation
from verifier.views.terminal import console, progress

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
    from verifier.engine.standalone import judge_transcript

    project = open_project(str(workspace.resolve())) if workspace else current_project()
    # The files of `python` checks are named from the project that the contract belongs to.
    home = Path(find_root(str(contract.parent)))
    with progress("Reading the transcript") as show_progress:
        verdict = judge_transcript(
            contract,
            transcript,
            Path(project.root),
            base=base,
            code_root=home if home != contract.resolve().parent else Path(project.root),
            excluded=project.generated,
            progress=lambda each: show_progress(f"Checking {each.label}"),
        ).model_dump()
    if as_json:
        print_json(verdict)
    else:
        console().print(Text("\n").join([explanation.headline(verdict), *explanation.findings(verdict)]))
    exit_with(verdict)
