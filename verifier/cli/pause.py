import click

from verifier.cli.common import agent_argument, order


@click.command()
@agent_argument
def pause(agent: str) -> None:
    """Hold a running agent at its next tool call."""
    order(agent, "pause")
