import os
from pathlib import Path

import click

from verifier import hosts
from verifier.cli.common import chosen_hosts, host_option, say
from verifier.contract import library
from verifier.contract.catalog import bound_agents, choose, contract_files, load_contracts, problems
from verifier.contract.projects import find_root, has_state, open_project, remember_settings
from verifier.contract.starter_files import add_checks, has_check, write_main_starter, write_starter
from verifier.diagnosis.agents import known_types, uncovered
from verifier.diagnosis.starter import StarterHere
from verifier.errors import ConfigError
from verifier.model.contract import MAIN
from verifier.model.project import SETTINGS, Project
from verifier.store.files import names_in
from verifier.store.folders import folder_in_the_way
from verifier.store.ignore_files import keep_out_of_packages
from verifier.store.setuptools_discovery import pin_discovery


@click.command()
@click.option(
    "--contract", "names", multiple=True, type=click.Choice(library.names()), help="Add one from the library."
)
@host_option("Register with this host, and not with the default, claude. May be repeated.")
@click.option("--main", "gates_main", is_flag=True, help="Also judge each turn of the main agent.")
@click.option("--examiner", is_flag=True, help="Have a model write tests from each task. This spends your quota.")
@click.option("--reviewer", is_flag=True, help="Have a model review work that has passed. This spends your quota.")
@click.option(
    "--refresh", is_flag=True, help="Rewrite an earlier release's unedited starter as one that extends today's."
)
@click.option("--observe", is_flag=True, help="New contracts record verdicts, but enforce nothing.")
@click.option("--shared", is_flag=True, help="Write portable hooks to the project's shared settings, to be committed.")
@click.option("--mcp", is_flag=True, help="Register the MCP server, by which a parent watches and steers.")
@click.option(
    "--fail-closed/--fail-open",
    default=None,
    help="Block every tool call, the main thread's too, while the hook cannot start.",
)
def init(
    names: tuple[str, ...],
    options: tuple[str, ...],
    gates_main: bool,
    examiner: bool,
    reviewer: bool,
    refresh: bool,
    observe: bool,
    shared: bool,
    mcp: bool,
    fail_closed: bool | None,
) -> None:
    """Register the hooks, and write a starter contract if there is none."""
    project = open_project(_root())
    root = Path(project.root)
    added = [name for name, wanted in (("examiner", examiner), ("reviewer", reviewer)) if wanted]
    if options:
        used = chosen_hosts(options)
    elif gates_main or refresh or names or added:
        # A change to the contracts is no reason to register with a further host.
        used = hosts.in_use(root)
    else:
        used = [hosts.DEFAULT]
    if problem := project.problem or folder_in_the_way(project):
        raise ConfigError(problem)
    for host in used:
        for line in host.install(project, shared=shared, mcp=mcp, fail_closed=fail_closed):
            say(line)
    for name in names:
        _add_from_library(project, name, observe=observe)
    if refresh or not contract_files(project):
        for line in write_starter(project, observe=observe):
            say(line)
    main = choose(load_contracts(project), MAIN)
    if gates_main or (refresh and main and not main.team and (main.extension or main.source.get("starter"))):
        for line in write_main_starter(project, observe=observe):
            say(line)
    if added:
        for line in add_checks(project, added, to_main=gates_main):
            say(line)
    remember_settings(project)
    private_files = [file for host in used for file in host.self_written_files]
    for line in (*keep_out_of_packages(project, private_files), *pin_discovery(root)):
        say(line)
    _describe_contracts(project, observe=observe)
    for host in hosts.ALL:
        sign = next((sign for sign in host.signs if (root / sign).is_file() or names_in(str(root / sign))), None)
        if sign and host not in hosts.registered(root):
            say(f"{sign} suggests {host.title}. To verify its agents, run `verifier init --host {host.option}`.")
    titles = " or ".join(host.title for host in used)
    say(f"Start a new {titles} session here. `verifier doctor` proves that the gate works.")


def _root() -> str:
    """Return the current folder, unless it only lies inside a project that is set up already."""
    here, found = os.path.realpath("."), find_root(".")
    is_own_project = any(os.path.exists(name) for name in (*hosts.CONFIG_FOLDERS, SETTINGS))
    is_set_up = has_state(found) or any(os.path.exists(f"{found}/{name}") for name in (SETTINGS, *hosts.CONFIG_FOLDERS))
    if is_set_up and not is_own_project and found != os.path.expanduser("~"):
        return found
    return here


def _add_from_library(project: Project, name: str, *, observe: bool) -> None:
    for path in library.add(name, Path(project.root), Path(project.contracts), observe=observe):
        say(f"Wrote {os.path.relpath(path)}")


def _describe_contracts(project: Project, *, observe: bool) -> None:
    contracts = load_contracts(project)
    if found := problems(contracts):
        raise ConfigError("\n".join([*found, "The hooks are on, and reject agents until this is mended."]))
    for line in StarterHere(project, contracts).lines():
        say(line)
    for contract in contracts:
        agents = ", ".join(bound_agents(contracts, contract)) or "no agent"
        if contract.mode != "enforce":
            say(f"{contract.file} observes {agents}")
        elif observe:
            say(f'{contract.file} is enforced on {agents}; to observe instead, add "mode": "observe" to it')
        else:
            say(f"{contract.file} is enforced on {agents}")
    for unreadable in known_types(project)[1]:
        say(f"{unreadable.message} {unreadable.fix}")
    for gap in uncovered(project, contracts):
        say(f"{gap.message} {gap.fix}")
    if choose(contracts, MAIN) is None:
        say("The main agent is not checked. `verifier init --main` judges its turns too.")
    if not any(has_check(contract.source, "examiner") for contract in contracts):
        say("`verifier init --examiner` has a model write tests from each task, and spends your model quota.")
