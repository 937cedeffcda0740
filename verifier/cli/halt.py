import click

from verifier.cli.common import agent_argument, order


@click.command()
@agent_argument
@click.argument("why", nargs=-1)
def halt(agent: str, why: tuple[str, ...]) -> None:
    """End a running agent at its next tool call, as incomplete. A running check is stopped."""
    order(agent, "halt", " ".join(why))
