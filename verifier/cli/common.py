"""Holds the arguments, options and helpers that the commands share."""

import json
import os
from collections.abc import Callable
from typing import NoReturn

import click

from verifier import hosts
from verifier.contract.projects import find_root, open_project
from verifier.errors import ConfigError
from verifier.model.host import HostAdapter
from verifier.model.project import Project
from verifier.model.verdict import StoredVerdict
from verifier.store.files import names_in
from verifier.store.steering import steer
from verifier.views.wording.activity import steered
from verifier.views.wording.outcomes import outcome_of
from verifier.views.wording.plain import printable

REJECTED = 1
BAD_USAGE = 2
CANNOT_JUDGE = 3
# Unproven work shares the status of a fault: in both cases nothing is known for or against it.
EXIT_STATUSES = {"verified": 0, "rejected": REJECTED, "unproven": CANNOT_JUDGE}


def current_project(*, strict: bool = True) -> Project:
    project = open_project(find_root(os.getcwd()))
    if strict and project.problem:
        raise ConfigError(project.problem)
    return project


def _complete_id(_context: click.Context, _parameter: click.Parameter, start: str) -> list[str]:
    return [name for name in names_in(current_project(strict=False).runs) if name.startswith(start)]


agent_argument = click.argument("agent", metavar="ID", shell_complete=_complete_id)
optional_agent_argument = click.argument("agent", metavar="[ID]", required=False, shell_complete=_complete_id)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def host_option(text: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    choices = click.Choice([host.option for host in hosts.ALL])
    return click.option("--host", "options", multiple=True, type=choices, help=text)


def chosen_hosts(options: tuple[str, ...]) -> list[HostAdapter]:
    return [host for host in hosts.ALL if host.option in options]


def say(text: str) -> None:
    click.echo(printable(text))


def print_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2))


def order(agent: str, action: str, text: str = "") -> None:
    """Give a running agent a steering order, and confirm it."""
    say(steered(steer(current_project(strict=False), agent, action, text).id, action))


def exit_with(verdict: StoredVerdict) -> NoReturn:
    if verdict["reason"] == "error":
        raise click.exceptions.Exit(CANNOT_JUDGE)
    raise click.exceptions.Exit(EXIT_STATUSES[outcome_of(verdict)])
