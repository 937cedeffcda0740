import shutil
import sys
import time

import click

from verifier.cli.common import current_project, json_option, print_json, say
from verifier.views.overview import AgentStatus, list_agents
from verifier.views.terminal import OUTCOME_COLOURS
from verifier.views.wording.outcomes import reason_suffix
from verifier.views.wording.plain import ago, printable

DEFAULT_LIMIT = 50
COLOURS = {**OUTCOME_COLOURS, "invalid": "magenta", "paused": "yellow", "finished": None}
HEADINGS = ("ID", "TYPE", "STATUS", "STARTED", "")


@click.command()
@click.option("--session", metavar="ID", help="Only the agents of this session.")
@click.option(
    "-n", "--limit", type=click.IntRange(1), help=f"The latest N. On a terminal the default is {DEFAULT_LIMIT}."
)
@click.option("-a", "--all", "everything", is_flag=True, help="Set no limit.")
@json_option
def ls(session: str | None, limit: int | None, everything: bool, as_json: bool) -> None:
    """List agents and their verdicts, oldest first."""
    project = current_project()
    if limit is None and sys.stdout.isatty() and not (everything or as_json):
        limit = DEFAULT_LIMIT
    found = list_agents(project, session=session, limit=limit)
    if as_json:
        print_json([standing.as_json() for standing in found])
    elif found:
        click.echo("\n".join(_table(found)))
        if limit and len(found) >= limit:
            say(f"These are the latest {limit}; --all lists the rest.")
    elif session:
        say(f"No agent has run in session {session} yet.")
    else:
        say(f"No agent has run in {project.root} yet.")


def _table(found: list[AgentStatus]) -> list[str]:
    rows = [HEADINGS, *map(_cells, found)]
    widths = [max(len(row[column]) for row in rows) for column in range(4)]
    room = 300
    if sys.stdout.isatty():
        room = max(shutil.get_terminal_size().columns - sum(widths) - 8, 20)
    lines = []
    for standing, row in zip([None, *found], rows, strict=True):
        cells = [cell.ljust(width) for cell, width in zip(row, widths, strict=False)]
        if standing and (colour := COLOURS.get(standing.outcome, "cyan")):
            cells[2] = click.style(cells[2], fg=colour)
        detail = row[4]
        if len(detail) > room:
            detail = f"{detail[: room - 1]}…"
        lines.append("  ".join([*cells, detail]).rstrip())
    return lines


def _cells(standing: AgentStatus) -> tuple[str, ...]:
    status = standing.outcome + reason_suffix(standing.reason)
    if standing.verdict and standing.verdict.get("unfinished"):
        status = "unfinished"
    started = ago(time.time() - standing.started_at) if standing.started_at else ""
    cells = (standing.agent_id, standing.agent_type, status, started, standing.detail)
    return tuple(printable(" ".join(cell.split())) for cell in cells)
