import click

from verifier.cli.common import agent_argument, order


@click.command()
@agent_argument
@click.argument("text", nargs=-1, required=True)
def redirect(agent: str, text: tuple[str, ...]) -> None:
    """Give a running agent new instructions at its next tool call."""
    order(agent, "redirect", " ".join(text))
