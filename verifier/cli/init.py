import json
import os
from pathlib import Path

import click

from verifier import hosts
from verifier.cli.common import say
from verifier.contract import library
from verifier.contract.catalog import contract_files, load_contracts, problems
from verifier.contract.projects import find_root, note_contracts_folder, open_project
from verifier.contract.starter import starter_contract
from verifier.errors import ConfigError
from verifier.model.project import SETTINGS, STATE, Project
from verifier.store.folders import folder_in_the_way


@click.command()
@click.option(
    "--contract", "names", multiple=True, type=click.Choice(library.names()), help="Add one from the library."
)
@click.option("--observe", is_flag=True, help="New contracts record verdicts, but enforce nothing.")
@click.option("--shared", is_flag=True, help="Write portable hooks to the project's shared settings, to be committed.")
@click.option("--mcp", is_flag=True, help="Register the MCP server, by which a parent watches and steers.")
@click.option(
    "--fail-closed/--fail-open",
    default=None,
    help="Block every tool call, the main thread's too, while the hook cannot start.",
)
def init(names: tuple[str, ...], observe: bool, shared: bool, mcp: bool, fail_closed: bool | None) -> None:
    """Register the hooks, and write a starter contract if there is none."""
    project = open_project(_root())
    host = hosts.DEFAULT
    if problem := project.problem or folder_in_the_way(project):
        raise ConfigError(problem)
    for line in host.install(project, shared=shared, mcp=mcp, fail_closed=fail_closed):
        say(line)
    _write_contracts(project, names, observe=observe)
    note_contracts_folder(project)
    _describe_contracts(project, observe=observe)
    say(f"Start a new {host.title} session here. `verifier doctor` proves that the gate works.")


def _root() -> str:
    """The current folder, unless it only lies inside a project that is set up already."""
    here, found = os.path.realpath("."), find_root(".")
    is_own_project = any(os.path.exists(name) for name in (*hosts.CONFIG_FOLDERS, SETTINGS))
    is_set_up = any(os.path.exists(f"{found}/{name}") for name in (STATE, SETTINGS, *hosts.CONFIG_FOLDERS))
    return found if is_set_up and not is_own_project and found != os.path.expanduser("~") else here


def _write_contracts(project: Project, names: tuple[str, ...], *, observe: bool) -> None:
    root, folder = Path(project.root), Path(project.contracts)
    written = [path for name in names for path in library.add(name, root, folder)]
    if not names and not contract_files(project):
        contract, recognised = starter_contract(root)
        folder.mkdir(parents=True, exist_ok=True)
        written = [folder / f"{hosts.DEFAULT.default_agent_type}.json"]
        _save(written[0], contract)
        say(recognised)
    for path in written:
        if observe and path.suffix == ".json":
            _save(path, {"mode": "observe"} | json.loads(path.read_bytes()))
        say(f"Wrote {os.path.relpath(path)}")


def _save(path: Path, contract: dict[str, object]) -> None:
    path.write_text(json.dumps(contract, indent=2) + "\n", encoding="utf-8")


def _describe_contracts(project: Project, *, observe: bool) -> None:
    contracts = load_contracts(project)
    if found := problems(contracts):
        elsewhere = f'If {project.settings.contracts}/ holds other things, set contracts = "FOLDER" in {SETTINGS}.'
        raise ConfigError("\n".join([*found, "The hooks are on, and reject agents until this is mended.", elsewhere]))
    for contract in contracts:
        verb = "is enforced on" if contract.mode == "enforce" else "observes"
        hint = '; to observe instead, add "mode": "observe" to it' if observe and contract.mode == "enforce" else ""
        say(f"{contract.file} {verb} {', '.join(contract.agents)}{hint}")
