import click

from verifier.hooks.command import main


@click.command()
def hook() -> None:
    """Answer one host event, from stdin to stdout.

    The host runs this for you once `verifier init` has registered it.
    """
    main()
