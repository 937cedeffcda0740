import os
from collections.abc import Iterator
from pathlib import Path

import click
from rich.console import Group
from rich.text import Text

from verifier.cli.common import agent_argument, current_project, exit_with, json_option, print_json, say
from verifier.errors import CannotJudge, ConfigError, VerifierError
from verifier.model.project import Project
from verifier.model.task import example_path
from verifier.model.verdict import StoredEvidence, StoredVerdict
from verifier.redaction.patterns import HIDDEN
from verifier.redaction.redactor import Redactor
from verifier.store import verdicts
from verifier.store.runs import resolve_id
from verifier.views import explanation
from verifier.views.explanation import labelled
from verifier.views.overview import agent_status, attempts_of, current_verdict, own_sealer
from verifier.views.terminal import console, plain
from verifier.workspace import Workspace

MAX_DIFF_LINES = 80
DIFF_STYLES = (("diff ", "bold"), ("+++", "dim"), ("---", "dim"), ("+", "green"), ("-", "red"), ("@@", "cyan"))


@click.command()
@agent_argument
@click.option("--full", is_flag=True, help=f"Show the whole diff, not its first {MAX_DIFF_LINES} lines.")
@click.option("--save-tests", is_flag=True, help="Write the verdict's examples into the project. Overwrites nothing.")
@json_option
def show(agent: str, full: bool, save_tests: bool, as_json: bool) -> None:
    """Explain a verdict: claim beside fact, each attempt, and the diff."""
    if save_tests and as_json:
        raise click.UsageError("Give --save-tests or --json, not both.")
    project = current_project()
    agent_id = resolve_id(project, agent)
    verdict = _verdict(project, agent_id)
    if save_tests:
        _save_tests(project, verdict)
        return
    if as_json:
        print_json(verdict)
    else:
        limit = None if full else MAX_DIFF_LINES
        sections = (
            [explanation.headline(verdict)],
            explanation.findings(verdict),
            explanation.attempts(attempts_of(project, agent_id), verdict),
            _diff(project, verdict["evidence"], limit),
            _whereabouts(project, verdict),
        )
        screen = console()
        for section in sections:
            for line in section:
                # A path stays whole, so that it can be copied or clicked.
                screen.print(Group(line), soft_wrap=screen.soft_wrap or explanation.is_path(line))
        if tests := explanation.model_tests(verdict):
            click.echo(f"{tests}`verifier show {agent_id} --save-tests` writes them into the project.")
    exit_with(verdict)


def _save_tests(project: Project, verdict: StoredVerdict) -> None:
    files = [file for check in verdict["checks"] for file in check.get("test_files", {}).items()]
    if not files:
        raise ConfigError(f"the verdict of {verdict['agent_id']} has no test files")
    refused = []
    for path, source in files:
        try:
            say(f"{path} {_save(Path(project.root).resolve(), path, source.encode(errors='replace'))}")
        except (OSError, ValueError) as error:
            refused.append(f"{path} was not saved: {error}")
            continue
        if HIDDEN in source:
            say(f"  It has {HIDDEN} in place of what looked like a secret, so it may need mending.")
    if refused:
        raise ConfigError("\n".join(refused))


def _save(root: Path, path: str, content: bytes) -> str:
    file = root / example_path(path)
    if Path(os.path.realpath(file)) != file:
        raise ValueError("its path goes through a link")
    if file.is_file() and file.read_bytes() == content:
        return "is already there"
    if file.exists():
        raise ValueError("another file has that name")
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("xb") as opened:
        opened.write(content)
    return "saved"


def _verdict(project: Project, agent_id: str) -> StoredVerdict:
    if verdict := current_verdict(project, agent_id, own_sealer()):
        return verdict
    standing = agent_status(project, agent_id, own_sealer())
    if standing is None:
        raise CannotJudge(f"{agent_id} has no verdict: it is not a subagent")
    if standing.is_active:
        raise CannotJudge(f"{agent_id} is still {standing.status}; `verifier wait {agent_id}` waits for its verdict")
    raise CannotJudge(f"{agent_id} has no verdict: {standing.detail}")


def _diff(project: Project, evidence: StoredEvidence, limit: int | None) -> Iterator[Text]:
    start, end, changed = evidence.get("start_tree"), evidence["tree"], evidence.get("changed")
    if not (start and end and changed):
        return
    yield Text("\nWhat the agent changed", "bold")
    try:
        # The project shares its objects with a worktree that may since have been removed.
        workspace = Workspace(project.root, project.snapshots, project.generated)
        patch = workspace.patch(start, end, changed)
    except VerifierError:
        yield plain(f"  {', '.join(changed)} (the snapshots are gone, so there is no diff)")
        return
    patch = Redactor(os.environ, project.root, evidence["workspace"] or "").text(patch)
    lines = [line.removesuffix("\r") for line in patch.rstrip("\n").split("\n") if not line.startswith("index ")]
    for line in lines[:limit]:
        yield plain(f"  {line}", next((style for start, style in DIFF_STYLES if line.startswith(start)), ""))
    if limit and len(lines) > limit:
        yield plain(f"  … and {len(lines) - limit} more lines; --full shows them", "dim")


def _whereabouts(project: Project, verdict: StoredVerdict) -> Iterator[Text]:
    contract, evidence = verdict["contract"], verdict["evidence"]
    yield Text()
    yield labelled("contract", f"{contract['name']}, version {contract['version']}, in {contract['mode']} mode")
    yield labelled("verdict", verdicts.path_of(project, verdict["agent_id"], verdict["status"]))
    paths = {
        "last words": evidence["message"],
        "transcript": evidence["transcript"],
        "workspace": evidence["workspace"],
    }
    yield from (labelled(label, path) for label, path in paths.items() if path)
