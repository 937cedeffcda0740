import os

import click

from verifier import hosts
from verifier.contract.projects import find_root, session_root


@click.command()
def mcp() -> None:
    """Serve a parent the same view and controls over MCP, on stdio."""
    from verifier.views.mcp_server import build_server

    started_in = os.environ.get(hosts.DEFAULT.project_variable)
    root = session_root(started_in) if started_in else find_root(os.getcwd())
    build_server(root).run()
