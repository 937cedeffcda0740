import click

from verifier.cli.common import agent_argument, order


@click.command()
@agent_argument
def resume(agent: str) -> None:
    """Let a paused agent go on."""
    order(agent, "resume")
