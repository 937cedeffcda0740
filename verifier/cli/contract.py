from pathlib import Path

import click

from verifier import hosts
from verifier.cli.common import current_project, print_json
from verifier.contract.catalog import bound_agents, choose, load_contracts
from verifier.errors import ConfigError
from verifier.model.contract import CompiledContract


@click.command()
@click.argument("name", required=False)
@click.option("--json", is_flag=True, expose_value=False, help="It is always JSON.")
def contract(name: str | None) -> None:
    """Print a contract as it resolves here.

    NAME is a contract's name or an agent type. The default is the contract of the default agent.
    """
    from verifier.contract.starter import expand
    from verifier.runners.survey import survey_folder

    project = current_project()
    catalog = load_contracts(project)
    chosen = _find(catalog, name)
    if chosen.problem:
        raise ConfigError(chosen.problem)
    source = chosen.source
    if chosen.extension:
        agents = chosen.agents
        if chosen.binds_writers:
            # Saved beside the others, it must not tie with one that it now yields to.
            agents = bound_agents(catalog, chosen) or agents
        source = expand(chosen.extension, survey_folder(Path(project.root)))
        if agents:
            source["agents"] = agents
    print_json(source)


def _find(catalog: list[CompiledContract], name: str | None) -> CompiledContract:
    if not catalog:
        raise ConfigError("there is no contract here; run `verifier init`")
    for candidate in catalog:
        if candidate.name == name:
            return candidate
    agent_type = name or hosts.DEFAULT.default_agent_type
    if chosen := choose(catalog, agent_type):
        return chosen
    names = {candidate.name for candidate in catalog}
    for candidate in catalog:
        names.update(candidate.agents)
    raise ConfigError(
        f"no contract is called {agent_type!r}, or binds such an agent; choose from {', '.join(sorted(names))}"
    )
