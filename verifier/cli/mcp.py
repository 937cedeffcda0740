import os

import click

from verifier import hosts
from verifier.contract.projects import find_root


@click.command()
def mcp() -> None:
    """Serve a parent the same view and controls over MCP, on stdio."""
    from verifier.views.mcp_server import build_server

    build_server(os.path.realpath(os.environ.get(hosts.DEFAULT.project_variable) or find_root(os.getcwd()))).run()
