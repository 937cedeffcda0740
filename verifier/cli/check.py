import os
from pathlib import Path

import click
from rich.text import Text

from verifier.checks.base import Check
from verifier.cli.common import current_project, exit_with, json_option, print_json
from verifier.contract.projects import open_project
from verifier.contract.tasks import find_task
from verifier.errors import ConfigError
from verifier.model.project import Project
from verifier.model.task import Task
from verifier.model.verdict import StoredVerdict
from verifier.redaction.redactor import Redactor
from verifier.store.user_files import as_text
from verifier.views import explanation
from verifier.views.ci import FORMATS, render
from verifier.views.terminal import console, progress
from verifier.workspace.location import work_trees_above

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
PATH = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.option("--base", metavar="REF", help="The branch to compare with. For a transcript, the agent's start (HEAD).")
@click.option("--merge", "merges", metavar="REF", multiple=True, help="Judge these merged into the base, on a copy.")
@click.option("--claims", type=FILE, help="Words to check, such as the text of a pull request.")
@click.option("--task", type=FILE, help="What was asked for, such as the text of an issue, with any done-when blocks.")
@click.option("--contract", type=PATH, help="The contract to judge by. For a branch, it is read from the base.")
@click.option("--transcript", type=FILE, help="Judge this agent's transcript, in JSON Lines, and not a branch.")
@click.option(
    "--workspace", type=click.Path(exists=True, file_okay=False, path_type=Path), help="Defaults to the project."
)
@click.option("--format", "style", type=click.Choice(FORMATS), help="Print findings with their file and line, for CI.")
@click.option("--save", type=(click.Choice(FORMATS), PATH), multiple=True, help="Also write this format to this file.")
@json_option
def check(
    base: str | None,
    merges: tuple[str, ...],
    claims: Path | None,
    task: Path | None,
    contract: Path | None,
    transcript: Path | None,
    workspace: Path | None,
    style: str | None,
    save: tuple[tuple[str, Path], ...],
    as_json: bool,
) -> None:
    """Judge a branch or one transcript, with no host. It stores no verdict."""
    from verifier.standalone.branch import BranchTexts, judge_branch
    from verifier.standalone.transcript import judge_transcript

    if style and as_json:
        raise click.UsageError("Give --format or --json, not both.")
    if missing := [file for _, file in save if not file.parent.is_dir()]:
        raise ConfigError(f"cannot save {missing[0]}: there is no folder {missing[0].parent}")
    project = _project(workspace, is_branch=transcript is None)
    words, task_words = _words(claims), _words(task)
    texts = BranchTexts(words, task_words, _task_in(task_words, task, project))
    with progress("Reading the work") as show:

        def report(running: Check) -> None:
            show(f"Checking {running.label}")

        if transcript:
            if merges or claims or task:
                raise click.UsageError("--merge, --claims and --task are for a branch, not for a transcript.")
            if contract is None or not contract.is_file():
                raise click.UsageError("With --transcript, --contract must name a file.")
            verdict = judge_transcript(project, contract, transcript, base, report)
        elif base:
            verdict = judge_branch(project.root, base, merges, contract, texts, report)
        else:
            raise click.UsageError("Give --base REF to judge a branch, or --contract and --transcript for an agent.")
    verdict = Redactor(os.environ, project.root).knowing(f"{words}\n{task_words}").verdict(verdict)
    folder = os.path.relpath(project.root, next(work_trees_above(project.root), project.root))
    _print(verdict, style, folder, as_json=as_json)
    for saved_style, file in save:
        file.write_text(render(verdict, saved_style, folder) + "\n", encoding="utf-8")
    exit_with(verdict)


def _project(workspace: Path | None, *, is_branch: bool) -> Project:
    if workspace:
        return open_project(str(workspace.resolve()))
    # A branch is judged by its base's settings, so its own may be broken.
    return current_project(strict=not is_branch)


def _words(file: Path | None) -> str:
    if file is None:
        return ""
    try:
        return as_text(file.read_bytes(), str(file))
    except OSError as error:
        raise ConfigError(f"cannot read {file}: {error.strerror}") from None


def _task_in(words: str, file: Path | None, project: Project) -> Task | None:
    try:
        return find_task(words, project.root)
    except ConfigError as error:
        raise ConfigError(f"{file}: {error}") from None


def _print(verdict: StoredVerdict, style: str | None, folder: str, *, as_json: bool) -> None:
    if as_json:
        print_json(verdict)
    elif style:
        click.echo(render(verdict, style, folder))
    else:
        console().print(Text("\n").join([explanation.headline(verdict), *explanation.findings(verdict)]))
        click.echo(explanation.model_tests(verdict), nl=False)
