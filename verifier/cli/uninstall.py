from pathlib import Path

import click

from verifier import hosts
from verifier.cli.common import chosen_hosts, current_project, host_option, say
from verifier.store import workers


@click.command()
@host_option("Only from this host. May be repeated.")
def uninstall(options: tuple[str, ...]) -> None:
    """Remove the hooks. Contracts and verdicts stay."""
    project = current_project(strict=False)
    root = Path(project.root)
    changed = [file for host in chosen_hosts(options) or hosts.ALL for file in host.uninstall(root)]
    workers.stop(project)
    say(f"Removed verifier from {' and '.join(changed)}" if changed else f"verifier is not registered in {root}")
    kept = [f"{name}/" for name in (project.settings.contracts, *project.generated) if (root / name).exists()]
    if kept:
        say(f"Kept {', '.join(kept)}")
